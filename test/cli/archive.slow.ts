import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { Duration } from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { ArchiveReader } from '../../lib/operations/archive/reader';
import { archivedLine, archiveObject } from '../support/archive';
import { runCommand, tempFile } from '../support/command';
import { receiveAll } from '../support/runtime';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';

const archive = { retention: Duration.days(30) };
const HOUR = Date.UTC(2026, 2, 1, 9);
const bodies = (messages) => messages.map(({ Body }) => Body);
const idsOf = (messages) => messages.map(({ MessageAttributes }) => MessageAttributes['sns-router.id']?.StringValue);

async function archivingRouter(table, props = () => ({})) {
  const router = await operatedRouter(table, (stack) => ({ archive, ...props(stack) }));
  const s3 = new S3Client(router.runtime.clientConfig);
  const put = (lines, changes = {}) =>
    s3.send(new PutObjectCommand({ ...archiveObject(router.manifest.archive, lines), ...changes }));
  return { ...router, s3, put, find: async (...args) => (await router.json('find', ...args)).messages };
}

it('archives every outcome, finds it by id or header, and replays to one destination alone', async () => {
  const table = tableWith(
    { name: 'both', when: { type: 'shipped' }, to: ['orders', 'ledger'] },
    { name: 'pings', when: { type: 'ping' }, drop: true },
  );
  const props = (stack) => ({
    encryptionKey: new Key(stack, 'Key'),
    destinations: { ledger: { rawMessageDelivery: false } },
  });
  const router = await archivingRouter(table, props);
  const { MessageId } = await router.publish({ type: 'placed', amount: 40, 'sns-router.id': 'order-1' }, 'é "1"');
  await router.publish({ type: 'shipped', region: 'a/b' }, 'no id');
  await router.publish({ type: 'ping' }, 'ping');
  await router.publish({ type: 'refunded' }, 'refund');
  await router.sqs.send(new SendMessageCommand({ QueueUrl: router.manifest.fallback, MessageBody: 'stray' }));
  const [ledger] = [
    await router.received('ledger'),
    await router.received('orders'),
    await router.received('unmatched'),
  ];

  const placed = {
    id: 'order-1',
    publishedAt: expect.any(String),
    outcome: 'routed',
    to: ['orders'],
    headers: { type: 'placed', amount: 40 },
    body: 'é "1"',
  };
  for (const query of [
    ['--id', 'order-1'],
    ['--id', MessageId],
    ['amount=4e1', 'type=placed'],
  ])
    expect(await router.find(...query)).toEqual([placed]);
  expect(await router.find('region=a/b')).toMatchObject([{ body: 'no id', to: ['orders', 'ledger'] }]);
  expect(await router.find('--id', 'order-1', '--until', '1h')).toEqual([]);
  expect((await router.find('--since', '1h')).map(({ body, outcome }) => `${body} ${outcome}`).sort()).toEqual([
    'no id routed',
    'ping dropped',
    'refund unmatched',
    'stray unmatched',
    'é "1" routed',
  ]);
  expect((await router.run('find', 'type=refunded')).stdout).toMatch(/reason +no-route/);
  expect((await router.run('find', 'tpye=placed')).stderr).toContain('Did you mean "type"?');

  const replay = (name, ...args) => router.json('replay', '--destination', name, '--since', '1h', ...args);
  expect(await replay('orders', '--dry-run')).toMatchObject({ status: 0, replayed: 2 });
  expect(await replay('ledger')).toMatchObject({ status: 0, replayed: 1, resume: null });
  // That URL names the subscription, which for the archived envelope was the fallback's.
  const envelopes = (messages) => bodies(messages).map((body) => body.replace(/"UnsubscribeURL".*/, ''));
  expect(envelopes(await router.received('ledger'))).toEqual(envelopes(ledger));
  expect(await router.received('orders')).toEqual([]);
  await replay('orders');
  expect(idsOf(await router.received('orders')).sort()).toEqual(['order-1', undefined]);
  await replay('orders', '--reprocess');
  await replay('orders', '--reprocess');
  expect(new Set([...idsOf(await router.received('orders')), 'order-1']).size).toBe(5);
  expect((await replay('orders', '--type', 'plcaed')).stderr).toContain('Did you mean "placed"?');
  expect(await replay('ordres')).toMatchObject({ status: 2, stderr: expect.stringContaining('"orders"') });
  for (const since of ['yesterday', '2026-02-30', '2026-03-01T25:00'])
    expect((await router.run('find', '--since', since)).stderr).toContain('Give a time such as');

  // The unmatched queue was emptied above, as if its messages had expired.
  await router.redeploy({ ...table, routes: [...table.routes, REFUNDS] });
  expect(await replay('refunds')).toMatchObject({ replayed: 1 });
  expect(bodies(await router.received('refunds'))).toEqual(['refund']);
}, 60_000);

it('delivers, parks and counts once while S3 fails, and loses no dead letter unarchived', async () => {
  const router = await archivingRouter(
    tableWith({ name: 'trial', when: { type: { regex: '^t.*l$' } }, to: 'sandbox' }),
  );
  router.runtime.faults.call = ({ service }) => (service === 's3' ? 'lose-reply' : undefined);
  await router.publish({ type: 'placed' }, 'written unheard');
  await router.runtime.idle();
  expect(router.count('ArchiveFailed')).toBe(20);

  let failing = true;
  router.runtime.faults.call = ({ service }) => (failing && service === 's3' ? 'throttle' : undefined);
  await Promise.all([router.publish({ type: 'trial' }, 'trial'), router.publish({ type: 'odd' }, 'odd')]);
  expect(bodies(await router.received('sandbox'))).toEqual(['trial']);
  expect([bodies(await router.received('unmatched')), router.count('Unroutable')]).toEqual([['odd'], 1]);
  expect(await router.depth(router.manifest.fallbackDlq)).toEqual([3, 0]);

  failing = false;
  expect(await router.json('redrive')).toMatchObject({ redriven: 0, parked: 0, alreadyDelivered: 3 });
  expect(await router.received('sandbox')).toEqual([]);
  expect((await router.find('--since', '1h')).map(({ body }) => body).sort()).toEqual([
    'odd',
    'trial',
    'written unheard',
  ]);
}, 180_000);

it('reads only the hours asked for, in order and once each, and names what it cannot read', async () => {
  const router = await archivingRouter(tableWith());
  const lines = Array.from({ length: 90 }, (_, at) => archivedLine(`m${at}`, HOUR + at * 120_000));
  // Three instances share each hour, and a fourth object repeats some of it.
  for (const hour of [0, 30, 60].map((from) => lines.slice(from, from + 30))) {
    for (const share of [0, 1, 2]) await router.put(hour.filter((_, at) => at % 3 === share).reverse());
    await router.put(hour.slice(5, 25));
  }
  await router.put([lines[3]], { Body: 'not gzip' });
  await router.put([
    { ...lines[4], v: 2 },
    { ...lines[4], to: 7 },
    { ...lines[4], v: 2 },
  ]);

  const all = await router.json('find', 'type=placed');
  expect(all.messages.map(({ id }) => id)).toEqual(lines.map(({ id }) => id));
  expect(all).toMatchObject({ status: 1, stderr: expect.stringMatching(/is damaged.*\n.*later release/) });

  let gets = 0;
  router.runtime.faults.call = ({ action }) => {
    gets += Number(action === 'GetObject');
  };
  const some = await router.json('find', '--since', '2026-03-01T11:10+01:00', '--until', '2026-03-01T10:20');
  expect([some.status, gets, some.messages.map(({ id }) => id)]).toEqual([0, 4, ['m35', 'm36', 'm37', 'm38', 'm39']]);

  const cramped = new ArchiveReader(router.s3, router.manifest.archive, { onProblem() {}, maxWaitingBytes: 6_000 });
  const ids = [];
  for await (const { record } of cramped.read({ since: lines[0].publishedAt, until: '2027-01-01T00:00:00.000Z' }))
    ids.push(record.id);
  expect(ids).toEqual(lines.map(({ id }) => id));
  expect(cramped.counts.unreadable).toBe(2);
  const roomy = new ArchiveReader(router.s3, router.manifest.archive, { onProblem() {} });
  for await (const _ of roomy.read({ since: lines[0].publishedAt, until: '2027-01-01T00:00:00.000Z' }));
  expect(cramped.counts).toEqual(roomy.counts);

  // It fails on its third call, goes on from there, and gives a message that it sends twice one new id.
  const replay = (...args) =>
    router.json('replay', '--destination', 'orders', '--reprocess', '--since', '2026-03-01T10:00', ...args);
  let sends = 0;
  router.runtime.faults.denyQueue = () => ++sends > 2;
  const stopped = await replay('--rate', '100');
  expect(stopped).toMatchObject({ status: 2, finished: false });
  delete router.runtime.faults.denyQueue;
  const first = await router.received('orders');
  const began = Date.now();
  const resumed = await replay('--resume', stopped.resume, '--rate', '100');
  expect(resumed).toMatchObject({ status: 0, finished: true });
  expect(Date.now() - began).toBeGreaterThanOrEqual((resumed.replayed - 10) * 10);
  expect(resumed.replayed).toBeLessThan(60);
  await replay('--resume', stopped.resume);
  const sent = [...first, ...(await router.received('orders'))];
  expect([new Set(bodies(sent)).size, new Set(idsOf(sent)).size]).toEqual([60, 60]);
}, 60_000);

it("keeps FIFO groups in order across hours and skewed clocks, past a queue's and a topic's deduplication", async () => {
  const table = { headers: { type: 'string' }, routes: [{ name: 'all', when: {}, to: ['orders', 'partner'] }] };
  const router = await archivingRouter(table, (stack) => {
    const topic = new Topic(stack, 'Partner', { fifo: true });
    const behind = new Queue(stack, 'Behind', { fifo: true, queueName: 'behind.fifo' });
    topic.addSubscription(new SqsSubscription(behind, { rawMessageDelivery: true }));
    return { fifo: true, destinations: { partner: { topic } } };
  });
  const behindUrl = router.manifest.unmatched.replace(/[^/]+$/, 'behind.fifo');
  for (const body of ['a', 'b', 'c'])
    await router.publish({ type: 't' }, body, { MessageGroupId: 'g', MessageDeduplicationId: body });
  await router.received('orders');
  await receiveAll(router.sqs, behindUrl);
  const skewed = (id, millis, sequence) => archivedLine(id, HOUR + millis, { groupId: 'g', sequence });
  await router.put([skewed('second', -20, '10')]);
  await router.put([skewed('third', 5, '11'), skewed('first', 10, '9')]);

  for (const name of ['orders', 'partner']) await router.run('replay', '--destination', name, '--since', '2026-01-01');
  const expected = ['first', 'second', 'third', 'a', 'b', 'c'];
  expect(bodies(await router.received('orders'))).toEqual(expected);
  expect(bodies(await receiveAll(router.sqs, behindUrl))).toEqual(expected);
}, 60_000);

it('prices an archive by the size of the batches', async () => {
  const priced = async (table, ...flags) =>
    JSON.parse((await runCommand(['check', tempFile('r.json', table), '--json', ...flags])).stdout).archiveCost;
  expect(await priced(tableWith())).toEqual({
    writes: { busy: 0.01, quiet: 5.33 },
    storagePerMonth: 0.04,
    messageKb: 1,
  });
  expect((await priced(tableWith(), '--fifo')).writes.busy).toBe(0.53);
});
