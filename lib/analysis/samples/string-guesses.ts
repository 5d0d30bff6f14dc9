// Strings that may have a given prefix and constraints. They are guesses: the caller keeps those that do.

import { fromByteArray } from 'ipaddr.js';
import type { Constraint } from '../../compiler/pattern-levels';
import { isOpaque } from '../../compiler/string-patterns';
import { type AddressRange, FIRST_IPV6 } from '../../routes/address';
import type { Pattern } from '../../routes/table';
import { regexExamples } from './regex-examples';

const FILLERS = ['other', 'x', '', '0', 'Z', '-', '~'];

export class StringGuesses {
  private readonly examples = new Map<string, string[]>();

  *of(prefix: string, constraints: readonly NonNullable<Constraint>[]): Generator<string> {
    const patterns = constraints.filter((constraint) => 'op' in constraint);
    const textOf = (op: Pattern['op']): string | undefined => patterns.find((each) => each.op === op)?.text;
    const suffix = textOf('suffix') ?? '';
    const folded = textOf('equalsIgnoreCase');
    const range = constraints.find((constraint) => 'first' in constraint);
    if (folded !== undefined) return yield* spellings(folded, prefix, suffix);
    if (range) yield* addresses(range, prefix, suffix);

    const opaque = patterns.filter(isOpaque);
    const lists = opaque.map((pattern) => this.examplesOf(pattern));
    for (const list of lists) yield* list;
    const rounds = Math.max(1, ...lists.map((list) => list.length));
    for (let round = 0; round < rounds; round++) {
      const parts = lists.map((list) => list[round % list.length] ?? '');
      for (const filler of round < 2 ? FILLERS : ['']) {
        for (const order of parts.length > 1 ? [parts, parts.toReversed()] : [parts]) {
          const middle = order.length === 0 ? filler : order.join(filler);
          yield [prefix, middle, suffix].reduce(overlapped);
          yield prefix + middle + suffix;
          yield prefix + filler + middle + suffix;
          yield prefix + middle + filler + suffix;
        }
      }
    }
  }

  private examplesOf({ op, text }: Pattern): string[] {
    switch (op) {
      case 'wildcard':
        return FILLERS.map((filler) => text.replaceAll('*', filler));
      case 'regex': {
        const examples = this.examples.get(text) ?? regexExamples(text);
        this.examples.set(text, examples);
        return examples;
      }
      // These are not opaque, and `of` builds its guesses around them.
      case 'prefix':
      case 'suffix':
      case 'equalsIgnoreCase':
      case 'cidr':
        return [];
    }
  }
}

/** "ab" and "bc" give "abc". */
function overlapped(head: string, tail: string): string {
  let shared = Math.min(head.length, tail.length);
  while (!head.endsWith(tail.slice(0, shared))) shared--;
  return head + tail.slice(shared);
}

function spellings(folded: string, prefix: string, suffix: string): string[] {
  const oneUpper = Array.from(
    { length: Math.min(folded.length, 8) },
    (_, at) => folded.slice(0, at) + folded.charAt(at).toUpperCase() + folded.slice(at + 1),
  );
  return [folded, folded.toUpperCase(), ...oneUpper].map((text) => {
    const headed = prefix + text.slice(prefix.length);
    return headed.slice(0, Math.max(0, headed.length - suffix.length)) + suffix;
  });
}

function addresses({ first, last }: AddressRange, prefix: string, suffix: string): string[] {
  const near = [first + 1n, first, first + 2n, (first + last) / 2n, last]
    .filter((each) => each <= last)
    .map(addressText);
  const [text = ''] = near;
  const octets = text.split('.');
  const completed = [1, 2, 3].flatMap((kept) => [
    prefix + octets.slice(kept).join('.'),
    `${prefix}.${octets.slice(kept).join('.')}`,
    octets.slice(0, kept).join('.') + (suffix.startsWith('.') ? '' : '.') + suffix,
  ]);
  return [...near, ...completed];
}

function addressText(address: bigint): string {
  const [value, length] = address < FIRST_IPV6 ? [address, 4] : [address - FIRST_IPV6, 16];
  const bytes = Array.from({ length }, (_, at) => Number((value >> BigInt(8 * (length - 1 - at))) & 0xffn));
  return fromByteArray(bytes).toString();
}
