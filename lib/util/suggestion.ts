import { distance } from 'fastest-levenshtein';
import { quote } from './text';

/** The candidate that a word is likely a misspelling of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let limit = Math.min(3, Math.ceil(word.length / 2)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= limit) continue;
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < limit) [best, limit] = [candidate, edits];
  }
  return best;
}

/** The end of a sentence that says that something is not there. */
export function didYouMean(word: string, candidates: Iterable<string>, otherwise: string): string {
  const near = nearest(word, candidates);
  return near === undefined ? otherwise : `Did you mean ${quote(near)}?`;
}

export function suggestion(word: string, candidates: readonly string[]): string {
  const listed = candidates.slice(0, 20).map(quote).join(', ');
  return didYouMean(word, candidates, `Use one of ${listed}${candidates.length > 20 ? ', ...' : '.'}`);
}
