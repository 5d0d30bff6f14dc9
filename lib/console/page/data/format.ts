// Numbers, times and other people's text, for a person.

import { printable } from '../../../util/text';

/** How the commands name a message that has no type. */
export const NO_TYPE = '(none)';
const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
  ['second', 1],
] as const;

export function number(value: number): string {
  return value.toLocaleString('en-US');
}

export function count(value: number, noun = 'message', plural = `${noun}s`): string {
  return `${number(value)} ${value === 1 ? noun : plural}`;
}

export function duration(seconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? UNITS[3];
  return count(Math.max(0, Math.floor(seconds / size)), unit);
}

/** In UTC, as the commands and AWS's logs have it. */
export function time(iso: string): string {
  return `${iso.slice(0, 19).replace('T', ' ')} UTC`;
}

export function typeName(type: string | null): string {
  return printable(type ?? NO_TYPE);
}

export function includes(text: string, search = ''): boolean {
  return text.toLowerCase().includes(search.trim().toLowerCase());
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
