// People may type any name, but the protocol's ids hold no spaces, joiners, quotes or backslashes, and in a token's
// rooms `*` is a wildcard. So an id is a name with those percent-encoded. An app with accounts would use their ids.

const MAX_ID_BYTES = 128;

const escaped = (char: string): string => (char === '*' ? '%2A' : encodeURIComponent(char));
const RESERVED = [...'% *"\\\u200c\u200d'];
const ESCAPES = new RegExp(RESERVED.map(escaped).join('|'), 'g');

export const idOf = (name: string): string =>
  [...name].map((char) => (RESERVED.includes(char) ? escaped(char) : char)).join('');

export const nameOf = (user: `user:${string}`): string =>
  user.slice('user:'.length).replace(ESCAPES, decodeURIComponent);

/** What was typed as a name or a room, in one spelling. Throws if it cannot be one. */
export function readName(what: 'name' | 'room', typed: string): string {
  const name = typed.normalize().replace(/\s+/g, ' ').trim();
  if (/(?!\p{Join_Control})\p{C}/u.test(name)) throw new Error(`The ${what} cannot hold control characters.`);
  if (!/[\p{L}\p{N}\p{S}\p{P}]/u.test(name)) throw new Error(`The ${what} needs a letter, a digit or a symbol.`);
  if (new TextEncoder().encode(idOf(name)).length > MAX_ID_BYTES) throw new Error(`The ${what} is too long.`);
  return name;
}
