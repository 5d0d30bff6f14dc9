// Parsers of flags' values.

import { InvalidArgumentError } from 'commander';

/** Parses a flag that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function numberParser(min: number, max: number, hint?: string, form = /^\d+$/): (text: string) => number {
  return (text) => {
    if (form.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(hint ?? `Give a number from ${min} to ${max}.`);
  };
}
