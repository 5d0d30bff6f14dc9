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

export function suggestion(word: string, candidates: readonly string[]): string {
  const near = nearest(word, candidates);
  if (near !== undefined) return `Did you mean ${quote(near)}?`;
  return `Use one of ${candidates.slice(0, 20).map(quote).join(', ')}${candidates.length > 20 ? ', ...' : '.'}`;
}
