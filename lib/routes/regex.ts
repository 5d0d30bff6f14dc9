// RE2 runs in time linear in the value, so no header can stall the router Lambda. It gets its speed from a cache of
// states, which varied values can fill. Invariant: the caches of all patterns together stay within CACHE_BYTES.

import { re2js } from './re2js';
import { regexHints } from './regex-hints';

type Engine = (value: string) => boolean;

const CACHE_BYTES = 32 * 2 ** 20;
/** re2js's default matcher is its quickest, but its cache is always 8 MB. */
const MAX_DEFAULT_ENGINES = CACHE_BYTES / (8 * 2 ** 20);
/** A pattern's share of the cache goes by its weight: its length, and this. */
const BASE_WEIGHT = 32;
/** About 20,000 patterns. A process that goes through more starts afresh, so it keeps none for ever. */
const MAX_WEIGHT = 2 ** 20;

const engines = new Map<string, Engine>();
let totalWeight = 0;
/** The weight that the cache is divided by. It is 0 while default engines fit. */
let capacity = 0;

/** Throws on an invalid pattern. */
export function regexMatcher(pattern: string): (value: string) => boolean {
  if (!engines.has(pattern)) re2js().RE2JS.compile(pattern);
  const { anchored, plain, required } = regexHints(pattern);
  if (plain) return (value) => holdsAny(value, required);
  return (value) => holdsAny(value, required) && (engines.get(pattern) ?? addEngine(pattern, anchored))(value);
}

function holdsAny(value: string, texts: readonly string[]): boolean {
  for (const text of texts) if (value.includes(text)) return true;
  return false;
}

function addEngine(pattern: string, anchored: boolean): Engine {
  const weight = BASE_WEIGHT + pattern.length;
  if (capacity === 0 ? engines.size >= MAX_DEFAULT_ENGINES : totalWeight + weight > capacity) {
    // An engine's limit is fixed, so smaller shares take new engines.
    capacity = Math.min(MAX_WEIGHT, 2 * (totalWeight + weight));
    engines.clear();
    totalWeight = 0;
  }
  const engine =
    capacity === 0 ? defaultEngine(pattern) : limitedEngine(pattern, anchored, (CACHE_BYTES * weight) / capacity);
  engines.set(pattern, engine);
  totalWeight += weight;
  return engine;
}

function defaultEngine(pattern: string): Engine {
  const compiled = re2js().RE2JS.compile(pattern);
  return (value) => compiled.test(value);
}

/** A set of one pattern: only a set takes a limit. */
function limitedEngine(pattern: string, anchored: boolean, bytes: number): Engine {
  const { RE2Set } = re2js();
  const set = new RE2Set(anchored ? RE2Set.ANCHOR_START : RE2Set.UNANCHORED, 0, Math.floor(bytes));
  set.add(pattern);
  return (value) => set.match(value).length > 0;
}

/** The regex that matches just this text. */
export function escapeRegex(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&');
}

/** Text that every match starts with: "db-" for `^db-[0-9]+$`. Empty where the pattern does not make that plain. */
export function regexPrefix(pattern: string): string {
  if (/\||\(\?[^:]|\\Q/.test(pattern)) return '';
  const fixed = /^\^((?:(?:[\w:@/=, -]|\\[.+*?()[\]{}^$/-])(?![?*{]))*)/.exec(pattern)?.[1] ?? '';
  return fixed.replaceAll('\\', '');
}
