// Strings that a regex is likely to match. The generator reads JavaScript's syntax and ignores anchors and word
// boundaries, so these are guesses: the sampler keeps those that the real matcher takes.

import { escapeRegex, regexMatcher } from '../../routes/regex';

const READABLE = 'xabcdefghijklmnopqrstuvwyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.:/@+=, ';
const EXAMPLES = 24;
/** Quoted text, or else whatever stands for one character, or else a group's name or flags. */
const TOKEN =
  /\\Q(.*?)(?:\\E|$)|(\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\\[pPx]\{.*?\}|\\[pP].|\\x..|\\[0-7]+|\\[^AzbB]|\.|[^ -~])|\\.|\(\?[^:>)]*[:>)]/gsu;

/** The same ones on every run, the plain and short ones first. */
export function regexExamples(pattern: string): string[] {
  // Loaded on first use, as most tables have no regex.
  const RandExp = require('randexp') as typeof import('randexp');
  let state = 1;
  const examples = (choices: number): string[] => {
    const generator = new RandExp(toJavaScript(pattern, choices));
    generator.max = 2;
    generator.randInt = (from, to) => {
      state = (state * 48_271) % 0x7fffffff;
      return from + ((state >> 8) % (to - from + 1));
    };
    return Array.from({ length: EXAMPLES }, () => generator.gen()).sort((a, b) => a.length - b.length);
  };
  return [...new Set([...examples(1), ...examples(READABLE.length)])];
}

/** RE2 and JavaScript differ on character classes, so each becomes a choice of characters that RE2 says it matches. */
function toJavaScript(pattern: string, choices: number): string {
  return pattern.replace(TOKEN, (token, quoted?: string, single?: string) => {
    if (single) return `(?:${charactersOf(single).slice(0, choices).map(escapeRegex).join('|')})`;
    return quoted === undefined ? (/^\(.*[:>]$/.test(token) ? '(?:' : '') : escapeRegex(quoted);
  });
}

function charactersOf(characterClass: string): string[] {
  const matches = regexMatcher(characterClass);
  const found = [...READABLE].filter(matches);
  if (found.length === 0) found.push(...[...characterClass].filter(matches));
  for (let code = 9; found.length === 0 && code < 0x20000; code++)
    found.push(...[String.fromCodePoint(code)].filter(matches));
  return found;
}
