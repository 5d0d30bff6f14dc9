// JSON that a person wrote. V8 gives an offset for some mistakes, and for others only a piece of the text.

import { messageOf, printable } from './text';

/** Bytes are UTF-8. A syntax error gives its line and column, counting from `firstLine`. */
export function parseJson(json: string | Uint8Array, firstLine = 1): unknown {
  // The decoder drops a byte order mark.
  const text = typeof json === 'string' ? json : new TextDecoder('utf-8', { fatal: true }).decode(json);
  try {
    return JSON.parse(text);
  } catch (cause) {
    const offset = offsetIn(cause, text) ?? unexpectedToken(text);
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    const what = messageOf(cause).replace(/(?: in JSON)? at position \d+.*$|, (?:\.\.\.)?".*is not valid JSON$/s, '');
    const where = `line ${firstLine + lines.length - 1}, column ${(lines.at(-1) ?? '').length + 1}`;
    throw new SyntaxError(`${printable(what)} at ${where}`, { cause });
  }
}

function offsetIn(error: unknown, text: string): number | undefined {
  const message = messageOf(error);
  if (message.endsWith('is not valid JSON')) return undefined;
  return Number(/ at position (\d+)/.exec(message)?.[1] ?? text.length);
}

/** By bisection: a prefix has the same mistake exactly when it reaches the token. */
function unexpectedToken(text: string): number {
  let [low, high] = [0, text.length];
  while (high - low > 1) {
    const middle = (low + high) >>> 1;
    if (hasUnexpectedToken(text.slice(0, middle))) high = middle;
    else low = middle;
  }
  return low;
}

function hasUnexpectedToken(text: string): boolean {
  try {
    JSON.parse(text);
    return false;
  } catch (error) {
    return offsetIn(error, text) === undefined;
  }
}
