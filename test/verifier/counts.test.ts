// How counts are stored: nothing is counted twice, nothing outgrows its place, and nothing outlives its 30 days.

import { randomBytes } from 'node:crypto';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { journalKey, TrafficTable } from '../../lib/aws/traffic-table';
import { matchesBodyFilterPolicy } from '../../lib/filter/match-body';
import { decompressed, HOUR_MILLIS, hourOf, Tally } from '../../lib/formats/counts';
import { emptyPack, readPack, readPackHeader } from '../../lib/formats/pack';
import { bodySieve } from '../../lib/router/body-sieve';
import { Counter } from '../../lib/router/counting/counter';
import { publishedAt } from '../../lib/router/published-at';
import { writePacks } from '../support/packs';
import { operatedRouter, tableWith } from '../support/stack-command';

const MINUTE = 60_000;

function tallyOf(types, at = Date.now()) {
  const tally = new Tally();
  for (const type of types) tally.add({ type, at, receivers: ['orders'] });
  return tally;
}

async function countingRouter() {
  const router = await operatedRouter(tableWith());
  const [dynamodb, TableName] = [new DynamoDB(router.runtime.clientConfig), router.manifest.stateTable];
  const table = new TrafficTable(dynamodb, TableName);
  return {
    ...router,
    table,
    /** As a verifier did ten minutes ago. */
    append: (types, at) => table.append(journalKey(Date.now() - 10 * MINUTE), tallyOf(types, at).compressed()),
    items: async (pk) => (await dynamodb.scan({ TableName })).Items.filter((item) => item.pk.S === pk),
    put: (Item) => dynamodb.putItem({ TableName, Item }),
    counts: async (since = '30d') =>
      Object.fromEntries(
        (await router.json('traffic', '--since', since)).types.map(({ type, count }) => [type, count]),
      ),
  };
}

describe('the journal', () => {
  it('is summed by the check into one item an hour, which outlasts it and expires after 30 days', async () => {
    const router = await countingRouter();
    const earlier = hourOf(Date.now()) - 5 * HOUR_MILLIS;
    for (const at of [earlier, earlier + MINUTE, earlier + HOUR_MILLIS]) await router.append(['a', 'b', 'a'], at);
    await router.runtime.runSchedules();
    await router.publish({ type: 'placed' });
    await router.runtime.idle();
    expect(await router.counts()).toEqual({ a: 6, b: 3, placed: 1 });

    const expire = (item) => router.put({ ...item, expires: { N: String(Math.floor(Date.now() / 1000) - 1) } });
    for (const item of await router.items('counts-1')) await expire(item);
    const { hours, types } = await router.json('traffic');
    expect(hours.map(({ hour, count, to }) => [Date.parse(hour), count, to])).toEqual([
      [earlier, 6, { orders: 6 }],
      [earlier + HOUR_MILLIS, 3, { orders: 3 }],
    ]);
    expect(Date.parse(types[0].lastSeen)).toBe(earlier + HOUR_MILLIS);
    expect(await router.counts(new Date(earlier + 61 * MINUTE).toISOString())).toEqual({ a: 2, b: 1 });

    const [first] = await router.items('hours-1');
    expect(first.expires.N * 1000).toBe(earlier + (30 * 24 + 1) * HOUR_MILLIS);
    await expire(first);
    expect(await router.counts()).toEqual({ a: 2, b: 1 });
  });

  it('gives the same counts while folds overlap, run out of time, or fail at any write', async () => {
    const router = await countingRouter();
    let sent = 0;
    for (const failing of [0, 1, 2, undefined]) {
      for (const hours of [1, 2, 1, 2]) await router.append(['a'], Date.now() - hours * HOUR_MILLIS);
      sent += 4;
      let writes = 0;
      router.runtime.faults.call = ({ action }) => (action === 'PutItem' && writes++ === failing ? 'deny' : undefined);
      const deadlines = failing === undefined ? [Infinity, 0, Infinity] : [Infinity];
      const folds = Promise.allSettled(deadlines.map((deadline) => router.table.fold(deadline)));
      expect([await router.counts(), await folds.then(() => router.counts())]).toEqual([{ a: sent }, { a: sent }]);
      delete router.runtime.faults.call;
    }
    await router.table.fold(Infinity);
    const stored = (await router.items('hours-1')).flatMap(({ data }) => (data ? decompressed(data.B).rows : []));
    expect(stored.map(([, , count]) => count)).toEqual([8, 8]);
  });
});

it('begins no call for counts that could make an invocation time out, and keeps them for the next', async () => {
  const { table, sqs, manifest, counts } = await countingRouter();
  const counter = new Counter({ table, sqs, holdQueue: manifest.hold, pauseMillis: 0, warn: expect.unreachable });
  const unsaved = { key: journalKey(), data: tallyOf(['a']).compressed().toString('base64') };
  expect([await counter.resume(unsaved, 7000), await counter.resume(unsaved, 9000)]).toEqual([false, true]);
  await counter.save(false, 5000);
  expect(await counts()).toEqual({});
  await counter.save(false, 7000);
  expect(await counts()).toEqual({ a: 1 });
});

describe('an hour', () => {
  it('keeps its 2,000 busiest types, and the rest in one row', async () => {
    const router = await countingRouter();
    const [types, at] = [Array.from({ length: 2500 }, (_, at) => `type.${at}`), Date.now()];
    await router.append(types.slice(0, 1500), at);
    await router.append([...types.slice(1500), 'type.2499'], at);
    await router.table.fold(Infinity);
    const counts = await router.counts();
    expect([Object.keys(counts).length, counts['(other)'], counts['type.2499']]).toEqual([2001, 500, 2]);
  });

  it('fits an item whatever its types are, and loses no count by that', async () => {
    const router = await countingRouter();
    const noise = () =>
      String.fromCharCode(
        ...[...new Uint16Array(randomBytes(8192).buffer, 0, 200)].map((unit) => 0x4e00 + (unit % 20_000)),
      );
    await router.append(Array.from({ length: 2000 }, noise));
    const { messages, types } = await router.json('traffic');
    expect([messages, types[0].type, types[0].to.orders]).toEqual([2000, '(other)', types[0].count]);
  });
});

describe('a pack', () => {
  it('gives back the counts that it has no room for, and keeps its message', () => {
    const counted = { type: 'x'.repeat(200), at: 1, receivers: ['orders'] };
    const counts = { receivers: ['orders'], rows: [[counted.type, 1, 1, 0, 1]] };
    const [small, large] = [100, 2750].map(
      (length) => writePacks({ at: 1, waits: true }, [{ envelope: 'e'.repeat(length), owed: {} }], 3000, counted)[0],
    );
    expect([readPackHeader(small.header).counts, small.leftOut]).toEqual([counts, undefined]);
    expect([readPackHeader(large.header).counts, large.leftOut]).toEqual([undefined, counts]);
    expect(readPack(large.header + large.content)).toHaveLength(1);
  });

  it('with damaged counts holds back no other', async () => {
    const router = await countingRouter();
    for (const counts of [{ rows: 5 }, tallyOf(['a']).stored()])
      await router.sqs.send(
        new SendMessageCommand({ QueueUrl: router.manifest.hold, MessageBody: emptyPack({ counts }) }),
      );
    await router.runtime.idle();
    expect(await router.counts()).toEqual({ a: 1 });
  });
});

it('reads the time of a publish as Date.parse does', () => {
  const near = fc.integer({ min: 0, max: 200_000 }).map((millis) => new Date(1.8e12 + millis).toISOString());
  const odd = fc.constantFrom(
    '',
    'soon',
    '2026-13-01T00:00:00.000Z',
    '2026-03-01T09:30:61.000Z',
    '2026-03-01T09:30:15Z',
  );
  fc.assert(
    fc.property(fc.oneof(near, near, odd), (Timestamp) => Object.is(publishedAt({ Timestamp }), Date.parse(Timestamp))),
    { seed: 1 },
  );
});

it('leaves a body unparsed only if no filter matches it', () => {
  const policies = [
    { kind: ['a', 'é'] },
    { order: { kind: ['b'] } },
    { 'order.kind': ['c'], n: [1] },
    { $or: [{ kind: ['b'] }, { n: [1] }] },
  ];
  const word = fc.constantFrom('a', 'b', 'c', 'é', 'kind', 1, null);
  const key = fc.constantFrom('kind', 'order', 'order.kind', 'n');
  const { body } = fc.letrec((tie) => ({
    body: fc.dictionary(key, fc.oneof({ maxDepth: 3 }, word, fc.array(word, { maxLength: 2 }), tie('body')), {
      maxKeys: 3,
    }),
  }));
  let spared = 0;
  const property = fc.property(
    fc.constantFrom(...policies),
    body,
    fc.nat(2),
    fc.boolean(),
    (policy, json, indent, escaped) => {
      const text = JSON.stringify(json, null, indent).replaceAll('kind', escaped ? 'k\\u0069nd' : 'kind');
      if (bodySieve([policy])(text)) return true;
      spared++;
      return !matchesBodyFilterPolicy(policy, text);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(spared).toBeGreaterThan(300);
});
