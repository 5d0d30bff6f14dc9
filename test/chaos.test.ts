import { expect, it } from 'vitest';
import { audit } from '../bench/chaos/audit';

it.each([
  ['in the queues of one table', ['a', 'b'], {}],
  ['in those of both', ['a', 'b', 'c', 'a'], { duplicates: 1 }],
  ['in only some of its queues', ['a'], { lost: 1 }],
  ['nowhere', [], { lost: 1 }],
  ['also in a queue that neither table names', ['a', 'c', 'd'], { misrouted: 1 }],
])('accounts for a message that is %s', (_, found, counts) => {
  const message = { id: '0', old: ['a', 'b'], new: ['a', 'c'], wellFormed: true };
  const clean = { published: 1, lost: 0, misrouted: 0, duplicates: 0 };
  expect(audit([message], new Map([['0', found]]))).toEqual({ ...clean, ...counts });
});
