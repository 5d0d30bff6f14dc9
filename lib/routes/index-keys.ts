// What a condition can be filed under. Every value that satisfies the condition finds one of its keys; a value that
// finds a key may still fail the condition.

import { parseCidr } from './address';
import { regexPrefix } from './regex';
import { foldCase } from './strings';
import type { Condition, Value } from './table';

export type IndexKey =
  | { readonly kind: 'value' | 'folded' | 'prefix' | 'suffix'; readonly id: Value }
  | { readonly kind: 'range' | 'address'; readonly id: string; readonly from: number; readonly to: number };

export function indexKeys(condition: Condition): IndexKey[] | undefined {
  switch (condition.op) {
    case 'in':
      return condition.values.map((id) => ({ kind: 'value', id }));
    case 'equalsIgnoreCase':
      return [{ kind: 'folded', id: foldCase(condition.text) }];
    case 'prefix':
    case 'suffix':
      return affix(condition.op, condition.text);
    case 'regex':
      return affix('prefix', regexPrefix(condition.text));
    case 'wildcard': {
      const parts = condition.text.split('*');
      const [head = '', tail = ''] = [parts[0], parts.at(-1)];
      return head.length >= tail.length ? affix('prefix', head) : affix('suffix', tail);
    }
    case 'cidr': {
      const range = parseCidr(condition.text);
      return range && [interval('address', Number(range.first), Number(range.last))];
    }
    case 'gt':
      return [interval('range', neighbour(condition.bound, 1), Number.POSITIVE_INFINITY)];
    case 'gte':
      return [interval('range', condition.bound, Number.POSITIVE_INFINITY)];
    case 'lt':
      return [interval('range', Number.NEGATIVE_INFINITY, neighbour(condition.bound, -1))];
    case 'lte':
      return [interval('range', Number.NEGATIVE_INFINITY, condition.bound)];
    case 'any': {
      const parts = condition.of.map(indexKeys);
      return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
    }
    case 'all':
      return narrowest(condition.of.map(indexKeys).filter((part) => part !== undefined));
    case 'exists':
    case 'not':
      return undefined;
    default:
      return condition satisfies never;
  }
}

/** Whether every value that finds one of a condition's keys satisfies it. */
export function keysProve(condition: Condition): boolean {
  switch (condition.op) {
    case 'in':
    case 'prefix':
    case 'suffix':
    case 'gt':
    case 'gte':
    case 'lt':
    case 'lte':
      return true;
    case 'any':
      return condition.of.every(keysProve);
    case 'all':
      return condition.of.every((part) => 'bound' in part);
    case 'equalsIgnoreCase':
    case 'wildcard':
    case 'regex':
    case 'cidr':
    case 'exists':
    case 'not':
      return false;
  }
}

/** The next double above or below, which makes an open bound a closed one. */
function neighbour(bound: number, direction: 1 | -1): number {
  if (bound === 0) return direction * Number.MIN_VALUE;
  const [bits = 0n] = new BigInt64Array(Float64Array.of(bound).buffer);
  return new Float64Array(BigInt64Array.of(bits + BigInt(direction * Math.sign(bound))).buffer)[0] as number;
}

function narrowest(parts: readonly IndexKey[][]): IndexKey[] | undefined {
  const bounds = parts.flatMap(([key, ...others]) => (key?.kind === 'range' && others.length === 0 ? key : []));
  if (bounds.length < 2) return parts[0];
  return [interval('range', Math.max(...bounds.map((key) => key.from)), Math.min(...bounds.map((key) => key.to)))];
}

function affix(kind: 'prefix' | 'suffix', id: string): IndexKey[] | undefined {
  return id === '' ? undefined : [{ kind, id }];
}

function interval(kind: 'range' | 'address', from: number, to: number): IndexKey {
  return { kind, id: `${from} ${to}`, from, to };
}
