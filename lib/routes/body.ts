// A message's body, as SNS's filters and a table's body headers look into it. Nothing here recurses on the body or
// visits a part of it twice, so a huge or deep body costs no more than its size.

import { isObject, tryParseJson } from '../util/json';

export type JsonObject = Readonly<Record<string, unknown>>;

/** It is parsed at most once, and only if someone looks into it. */
export class Body {
  private parsed: JsonObject | null | undefined;

  constructor(readonly text: string) {}

  /** `null` unless the text is a JSON object. */
  get json(): JsonObject | null {
    if (this.parsed === undefined) {
      const value = tryParseJson(this.text);
      this.parsed = isObject(value) ? value : null;
    }
    return this.parsed;
  }
}

/** What a body holds at a path. */
export interface Found {
  /** Everything but arrays, which are passed through: strings, numbers, booleans, `null` and objects. */
  readonly values: unknown[];
  /** The key is there, if only with an empty array. */
  present: boolean;
  /** How many objects could have held the path's last key. */
  parents: number;
  /** The path leads through an array with several elements. */
  branches: boolean;
}

/** `a.b`, `a` and `b` for the path `a.b`: every key by which a body can spell a part of it. */
export function spellingsOf(path: readonly string[]): string[][] {
  // Slices share their characters, so a deep path of long keys takes little memory.
  return path.map((_, from) => {
    const whole = path.slice(from).join('.');
    let end = -1;
    return path.slice(from).map((key) => {
      end += key.length + 1;
      return whole.slice(0, end);
    });
  });
}

/** As in SNS, arrays are passed through, and a key with dots equals nesting. */
export function pathFinder(path: readonly string[]): (json: JsonObject) => Found {
  const spellings = spellingsOf(path);
  const isPlain = !path.includes('__proto__');
  return (json) => {
    const only = isPlain ? onlyScalar(json, spellings) : undefined;
    if (only !== undefined) return { values: [only], present: true, parents: 1, branches: false };
    const found: Found = { values: [], present: false, parents: 0, branches: false };
    // Pairs of a value and the number of keys that led to it.
    const pending: unknown[] = [json, 0];
    while (pending.length > 0) {
      const depth = pending.pop() as number;
      const value = pending.pop();
      const keys = spellings[depth];
      found.present ||= !keys;
      if (Array.isArray(value)) {
        found.branches ||= keys !== undefined && value.length > 1;
        for (let at = value.length - 1; at >= 0; at--) pending.push(value[at], depth);
      } else if (!keys) found.values.push(value);
      else if (typeof value === 'object' && value !== null) {
        if (keys.length === 1) found.parents++;
        for (let at = 0; at < keys.length; at++) {
          const key = keys[at] as string;
          const child = (value as JsonObject)[key];
          // JSON holds no functions, so one is inherited, as `constructor` is.
          if (child !== undefined && typeof child !== 'function' && key !== '__proto__')
            pending.push(child, depth + at + 1);
        }
      }
    }
    return found;
  };
}

/** The quick way, for a body that leads to one string, number or boolean by plain keys and arrays of one element. */
function onlyScalar(json: JsonObject, spellings: readonly (readonly string[])[]): unknown {
  let value: unknown = json;
  for (let depth = 0; depth < spellings.length; depth++) {
    const keys = spellings[depth] as readonly string[];
    const parent: unknown = Array.isArray(value) && value.length === 1 ? value[0] : value;
    if (!isObject(parent)) return undefined;
    for (let at = 1; at < keys.length; at++) if (parent[keys[at] as string] !== undefined) return undefined;
    value = parent[keys[0] as string];
  }
  return typeof value === 'object' || typeof value === 'function' ? undefined : value;
}
