import { expect, it } from 'vitest';
import { audit, excuseWindow } from '../bench/chaos/audit';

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

it("excuses only the drifted queue's copy, and only inside the window", () => {
  const messages = [...'0123'].map((id) => ({ id, old: ['a', 'b'], new: ['a', 'b'], wellFormed: true }));
  const found = new Map(Object.entries({ 0: ['b'], 1: ['a'], 2: ['a', 'b'], 3: ['b'] }));
  const { copies, lost } = excuseWindow(messages, found, new Set('012'), 'a');
  const reported = [];
  audit(messages, copies, ({ id }) => reported.push(id));
  expect([lost, reported]).toEqual([1, ['1', '3']]);
});
