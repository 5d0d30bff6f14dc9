import { describe, expect, it } from 'vitest';
import { Ledger } from '../bench/chaos/audit';
import { Changes } from '../bench/chaos/changes';
import { Drops, miscounted } from '../bench/chaos/drops';
import { OrderCheck } from '../bench/chaos/order';
import { Strikes } from '../bench/chaos/strikes';
import { teamSubject } from '../bench/chaos/subscriptions';
import { TEAMS, UNMATCHED } from '../bench/chaos/table';
import { attributesOf, Traffic } from '../bench/chaos/traffic';
import { toEnvelopeAttributes } from '../lib/routes/attributes';
import { writePacks } from './support/packs';

const SETTLE = 10;
const CLEAN = { lost: 0, misrouted: 0, duplicates: 0, unexplained: 0 };
const copyOf = ({ body, headers }, arrivedAt = 1) => ({
  body,
  attributes: toEnvelopeAttributes(attributesOf(headers)),
  arrivedAt,
});
const plain = (number, changes) => ({
  number,
  body: `${number}`,
  headers: {},
  wellFormed: true,
  forTeams: false,
  ...changes,
});

/** Each step is a time, and what happens then. */
function changesOf(...steps) {
  let now = 0;
  const changes = new Changes(SETTLE, () => now);
  for (const [time, happen] of steps) {
    now = time;
    happen(changes);
  }
  return changes;
}
const reading = (from, until) => [until, (changes) => changes.read(from)];
const begins = (time, version) => [time, (changes) => changes.deployBegins(version)];
const ends = (time) => [time, (changes) => changes.deployEnds()];

/** Of one message, whose copies are in these queues. */
function audit(message, queues, { changes = changesOf(), published = 1, arrived = published, faults = 0 }) {
  const ledger = new Ledger({ count: 1, at: () => message }, changes, { on: () => faults });
  ledger.published(0, published);
  for (const queue of queues) ledger.record(queue, copyOf(message, arrived));
  return ledger.close(() => {});
}

describe('around a deploy from 100 to 110, which a reading sees at 125', () => {
  const deploy = [reading(90, 91), begins(100, 'new'), ends(110), reading(105, 112), reading(124, 125)];
  const message = plain(0, { old: ['a', 'b'], new: ['a', 'c'], moves: true });

  it.each([
    ['by the old table before it', 'ab', { published: 99 }, {}],
    ['by the new table before it', 'ac', { published: 99 }, { lost: 1, misrouted: 1 }],
    ['published before it, and routed by the new table after it', 'ac', { published: 50, arrived: 200 }, {}],
    ['published before it, and routed by the old table after it', 'ab', { published: 50, arrived: 200 }, {}],
    ['by both tables while it settles', 'abc', { published: 120 }, {}],
    ['by the old table once it has settled', 'ab', { published: 121 }, { lost: 1, misrouted: 1 }],
    ['in only some of its queues', 'a', { published: 105 }, { lost: 1 }],
    ['nowhere', '', { published: 105 }, { lost: 1 }],
    ['also in a queue that neither table names', 'acd', { published: 105 }, { misrouted: 1 }],
    ['repeated before the last reading', 'abb', { published: 89 }, { duplicates: 1, unexplained: 1 }],
    ['repeated after the last reading', 'abb', { published: 90 }, { duplicates: 1 }],
    ['repeated until the next has settled', 'acc', { published: 135 }, { duplicates: 1 }],
    ['repeated twice in that time', 'accc', { published: 135 }, { duplicates: 2, unexplained: 1 }],
    ['repeated later', 'acc', { published: 136 }, { duplicates: 1, unexplained: 1 }],
    [
      'repeated more often than faults struck it',
      'accc',
      { published: 136, faults: 1 },
      { duplicates: 2, unexplained: 1 },
    ],
  ])('accounts for a message that is %s', (_, queues, when, counts) => {
    expect(audit(message, queues, { changes: changesOf(...deploy), ...when })).toMatchObject({ ...CLEAN, ...counts });
  });

  it('allows no repeat of a message that both tables route alike', () => {
    const same = plain(0, { old: ['a'], new: ['a'] });
    expect(audit(same, 'aa', { changes: changesOf(...deploy), published: 105 }).unexplained).toBe(1);
  });

  it('takes both tables for as long as a rollback is half done', () => {
    const changes = changesOf(...deploy, begins(200, 'old'), reading(210, 211), begins(300, 'old'), ends(310));
    expect([150, 320, 321].map((published) => audit(message, 'abc', { changes, published }).misrouted)).toEqual([
      1, 0, 1,
    ]);
  });
});

describe('a message for a team whose filter changes at 100, between readings at 90 and 125', () => {
  const [team] = TEAMS;
  const places = [...TEAMS, UNMATCHED];
  const message = plain(0, { headers: { type: 'x' }, old: places, new: places, forTeams: true });
  const change = [100, (changes) => changes.made(teamSubject(team, 'x'))];

  it.each([
    ['may be parked', [UNMATCHED], 50, {}],
    ['is lost if it is nowhere', [], 101, { lost: 1 }],
    ['may be both taken and parked while that settles', [team, UNMATCHED], 135, {}],
    ['must not be both before', [team, UNMATCHED], 89, { misrouted: 1 }],
    ['must not be both afterwards', [team, UNMATCHED], 136, { misrouted: 1 }],
    ['must not be parked if a settled team took it too', [...TEAMS, UNMATCHED], 101, { misrouted: 1 }],
  ])('%s', (_, queues, published, counts) => {
    const changes = changesOf(reading(90, 91), change, reading(124, 125));
    expect(audit(message, queues, { changes, published })).toMatchObject({ ...CLEAN, ...counts });
  });
});

describe.each(['part', 'nested part', 'hop'])('a message with three %ss', (kind) => {
  const traffic = new Traffic(1000, 1);
  const message = Array.from({ length: 1000 }, (_, number) => traffic.at(number)).find(
    ({ pieces, new: places }) => pieces?.kind === kind && places.length === 3 && !`${places}`.includes(UNMATCHED),
  );
  const [first, second, third] = message.pieces.contents.map((content, at) => ({
    ...content,
    queue: message.new[at].split('#')[0],
  }));
  const withFirstId = { ...second, headers: { ...second.headers, 'sns-router.id': first.headers['sns-router.id'] } };

  it.each([
    ['is whole with each of them', [first, second, third], {}],
    ['is lost with a repeat in the place of one', [first, first, third], { lost: 1, duplicates: 1, unexplained: 1 }],
    ["is misrouted where one has another's id", [first, withFirstId, second, third], { misrouted: 1 }],
    ['is misrouted where one is in another queue', [first, second, third, { ...third, queue: 'x' }], { misrouted: 1 }],
  ])('%s', (_, copies, counts) => {
    const messages = [...Array(message.number).fill(plain(0, { old: [], new: [] })), message];
    const ledger = new Ledger({ count: messages.length, at: (at) => messages[at] }, changesOf(), new Strikes(0));
    for (const copy of copies) ledger.record(copy.queue, copyOf(copy));
    expect(ledger.close(() => {})).toMatchObject({ ...CLEAN, ...counts });
  });
});

const envelopeOf = (number, type) =>
  JSON.stringify({ Message: `{"n":${number}}`, MessageAttributes: { type: { Value: type } } });
const invocationOf = (bodies, ...returned) => ({
  event: { Records: bodies.map((body, messageId) => ({ body, messageId })) },
  result: { batchItemFailures: returned.map((itemIdentifier) => ({ itemIdentifier })) },
});

it('charges a fault to the messages that it struck, and a record that comes back only after a refused send', () => {
  const strikes = new Strikes(7);
  const held = [1, 2].map((number) => ({ envelope: envelopeOf(number), owed: {} }));
  const [{ header, content }] = writePacks({ at: 1, waits: true }, held, 2 ** 20);
  strikes.replyLost({ Entries: [{ MessageBody: '{"n":0}' }, { MessageBody: envelopeOf(1) }] });
  strikes.killed(invocationOf([header + content]));
  strikes.answered(invocationOf([envelopeOf(3)], 0));
  strikes.sendRefused({ PublishBatchRequestEntries: [{ Message: '{"n":4}' }, { Message: '{"n":6}' }] });
  strikes.answered(invocationOf([4, 5, 6].map(envelopeOf), 0, 1));
  expect([0, 1, 2, 3, 4, 5, 6].map((number) => strikes.on(number))).toEqual([1, 2, 1, 0, 1, 1, 0]);
});

it('wants a drop counted for each held copy and each kill, and by the redrive if it was a dead letter', () => {
  const drops = new Drops({ hold: 'hold', fallbackDlq: 'dlq', fallbackSubscriptionDlq: 'denied' });
  const packOf = (envelope, owed = { reroute: true }) => {
    const [{ header, content }] = writePacks({ at: 0, waits: true }, [{ envelope, owed }], 100_000);
    return header + content;
  };
  const [first, second] = [0, 1].map((number) => envelopeOf(number, 'ping'));
  const ping = { body: '{"n":0}', attributes: attributesOf({ type: 'ping' }) };
  drops.observe({ type: 'published', ...ping });
  expect(miscounted(drops.close(0, 0))).toBe(1);
  for (const body of [packOf(first), packOf(first), packOf(first, { reroute: true, reached: [] })])
    drops.observe({ type: 'enqueued', queueUrl: 'hold', body });
  drops.observe({ type: 'enqueued', queueUrl: 'denied', body: first, published: ping });
  drops.observe({ type: 'enqueued', queueUrl: 'dlq', body: first });
  drops.killed(
    invocationOf(
      [first, second, envelopeOf(2, 'other')].map((each) => packOf(each)),
      1,
    ),
  );
  const found = [drops.close(3, 2), drops.close(2, 2), drops.close(4, 2), drops.close(3, 1)];
  expect(found.map(miscounted)).toEqual([0, 1, 1, 1]);
});

it.each([
  ['in its group', {}, 1],
  ['in another group', { group: 'h' }, 0],
  ['after a rescue', { rescued: true }, 0],
  ['while its subscription changes', { inDoubt: true }, 0],
  ['in a redrive', { redriving: true }, 0],
])('judges the order of a message that is overtaken %s', (_, { redriving, inDoubt, ...changes }, outOfOrder) => {
  const order = Object.assign(new OrderCheck(() => {}), { redriving });
  order.record('a', { message: plain(1, { group: 'g' }) }, 'g');
  const message = plain(0, { group: 'g', ...changes });
  order.record('a', { message, inDoubt }, message.group);
  expect(order.counts.outOfOrder).toBe(outOfOrder);
});

it.each([
  ['the same stop', 'price#0', 1],
  ['another stop', 'validate#0', 0],
])('judges the order of a hop that is overtaken by one from %s', (_, stop, outOfOrder) => {
  const order = new OrderCheck(() => {});
  const hop = (number, from) => plain(number, { group: 'g', pieces: { kind: 'hop' }, new: [from, 'ship#1'] });
  for (const message of [hop(1, stop), hop(0, 'price#0')]) order.record('ship', { message, piece: 1 }, 'g');
  expect(order.counts.outOfOrder).toBe(outOfOrder);
});
