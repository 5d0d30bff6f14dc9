import { describe, expect, it } from 'vitest';
import { Ledger } from '../bench/chaos/audit';
import { OrderCheck } from '../bench/chaos/order';
import { attributesOf, Traffic } from '../bench/chaos/traffic';
import { toEnvelopeAttributes } from '../lib/routes/attributes';

const copyOf = ({ body, headers }) => ({ body, attributes: toEnvelopeAttributes(attributesOf(headers)) });
const plain = (number, changes) => ({ number, body: `${number}`, headers: {}, wellFormed: true, ...changes });
const ledgerOf = (messages) => new Ledger({ count: messages.length, at: (number) => messages[number] });
const CLEAN = { lost: 0, misrouted: 0, duplicates: 0 };

it.each([
  ['in the queues of one table', ['a', 'b'], {}],
  ['in those of both', ['a', 'b', 'c', 'a'], { duplicates: 1 }],
  ['in only some of its queues', ['a'], { lost: 1 }],
  ['nowhere', [], { lost: 1 }],
  ['also in a queue that neither table names', ['a', 'c', 'd'], { misrouted: 1 }],
])('accounts for a message that is %s', (_, found, counts) => {
  const message = plain(0, { old: ['a', 'b'], new: ['a', 'c'] });
  const ledger = ledgerOf([message]);
  for (const queue of found) ledger.record(queue, copyOf(message));
  expect(ledger.close('', () => {}).audit).toEqual({ published: 1, ...CLEAN, ...counts });
});

it("excuses only the drifted queue's copy, and only inside the window", () => {
  const messages = [0, 1, 2, 3].map((number) => plain(number, { old: ['a', 'b'], new: ['a', 'b'] }));
  const ledger = ledgerOf(messages);
  for (const [number, queues] of ['b', 'a', 'ab', 'b'].entries())
    for (const queue of queues) ledger.record(queue, copyOf(messages[number]));
  for (const number of [0, 1, 2]) ledger.markWindow(number);
  const reported = [];
  const { driftWindow } = ledger.close('a', (number) => reported.push(number));
  expect([driftWindow, reported]).toEqual([{ published: 3, lost: 1 }, [1, 3]]);
});

describe.each(['part', 'hop'])('a message with three %ss', (kind) => {
  const traffic = new Traffic(1000, 1);
  const message = Array.from({ length: 1000 }, (_, number) => traffic.at(number)).find(
    ({ pieces }) => pieces?.kind === kind && pieces.contents.length === 3,
  );
  const [first, second, third] = message.pieces.contents.map((content, at) => ({
    ...content,
    queue: message.new[at].split('#')[0],
  }));
  const withFirstId = { ...second, headers: { ...second.headers, 'sns-router.id': first.headers['sns-router.id'] } };

  it.each([
    ['is whole with each of them', [first, second, third], {}],
    ['is lost with a repeat in the place of one', [first, first, third], { lost: 1, duplicates: 1 }],
    ["is misrouted where one has another's id", [first, withFirstId, second, third], { misrouted: 1 }],
    ['is misrouted where one is in another queue', [first, second, third, { ...third, queue: 'x' }], { misrouted: 1 }],
  ])('%s', (_, copies, counts) => {
    const ledger = ledgerOf([...Array(message.number).fill(plain(0, { old: [], new: [] })), message]);
    for (const copy of copies) ledger.record(copy.queue, copyOf(copy));
    expect(ledger.close('', () => {}).audit).toMatchObject({ ...CLEAN, ...counts });
  });
});

it.each([
  ['in its group', {}, 'steady', 1],
  ['in another group', { group: 'h' }, 'steady', 0],
  ['after a rescue', { unordered: 'rescue' }, 'steady', 0],
  ['before its rule changes', { unordered: 'rule-change' }, 'steady', 1],
  ['while its rule changes', { unordered: 'rule-change' }, 'changing-rules', 0],
  ['while other rules change', {}, 'changing-rules', 1],
  ['in a redrive', {}, 'redriving', 0],
])('judges the order of a message that is overtaken %s', (_, changes, phase, outOfOrder) => {
  const order = Object.assign(new OrderCheck(() => {}), { phase });
  for (const message of [plain(1, { group: 'g' }), plain(0, { group: 'g', ...changes })])
    order.record('a', { message }, message.group);
  expect(order.counts.outOfOrder).toBe(outOfOrder);
});
