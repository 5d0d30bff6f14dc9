const UNPRINTABLE = /[\p{Cc}\p{Cs}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** Text that cannot move a terminal's cursor, start a line or change direction. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escapeUnit);
}

export function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** A user's value as it appears in a message to them: quoted, printable and short. */
export function quote(value: unknown): string {
  const plain = typeof value === 'string' || (typeof value === 'object' && value !== null);
  let text: string;
  try {
    text = plain ? JSON.stringify(value) : String(value);
  } catch {
    text = 'an object';
  }
  return printable(text.length > 120 ? `${text.slice(0, 117)}...` : text);
}

/** Anything can be thrown, and an error's message can have been overwritten. */
export function messageOf(error: unknown): string {
  const message: unknown = typeof error === 'string' ? error : Object(error).message;
  return typeof message === 'string' ? message : quote(error);
}

/** A list within one line. */
export function inLine(names: readonly string[], max = 10): string {
  const more = names.length > max ? ` and ${grouped(names.length - max)} more` : '';
  return names.slice(0, max).join(', ') + more;
}

/** One argument of a command that someone will paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** With its thousands set apart. */
export function grouped(number: number): string {
  return number.toLocaleString('en-US');
}

export function counted(count: number, noun = 'message'): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}
