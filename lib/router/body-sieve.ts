// Tells from a body's text that no filter can match it, so that it need not be parsed.

import { bodyBranches } from '../filter/leaves';
import type { FilterPolicy } from '../filter/match';

/** What follows a key's closing quote, where its value is one string. */
const STRING_VALUE = /\s*:\s*"([^"]*)"/y;

/** It gives false only where each branch needs one of some strings at a key, and the text has none of them there. */
export function bodySieve(policies: readonly FilterPolicy[]): (text: string) => boolean {
  // By how the key ends, whether it is nested or is spelt with dots.
  const needed = new Map<string, Set<unknown>>();
  for (const branch of policies.flatMap((policy) => bodyBranches(policy))) {
    const leaf = branch.find(({ entries }) => entries.every((entry) => typeof entry === 'string'));
    if (!leaf) return () => true;
    const end = `${leaf.path.join('.').split('.').at(-1)}"`;
    needed.set(end, new Set([...(needed.get(end) ?? []), ...leaf.entries]));
  }
  if (needed.size === 0) return () => false;

  return (text) => {
    // An escape can spell any key or value.
    if (text.includes('\\')) return true;
    for (const [end, values] of needed)
      for (let at = text.indexOf(end); at >= 0; at = text.indexOf(end, at + 1)) {
        STRING_VALUE.lastIndex = at + end.length;
        const value = STRING_VALUE.exec(text)?.[1];
        if (value === undefined || values.has(value)) return true;
      }
    return false;
  };
}
