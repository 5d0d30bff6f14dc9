// Each format of docs/formats.md, as a release wrote it, is read by today's build.

import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { tempFile } from '../support/command';
import { missingFrom, RELEASES, readFixture } from './build';
import { matches } from './observe/matches';
import { idempotentConsumer, LONG_ID } from './scenarios/consumer';
import { startLocal, until } from './scenarios/local';
import { BULKY_TABLE, REFUNDS, withRoute } from './scenarios/router';
import { deploySignalling } from './scenarios/signalling';
import { openPool } from './scenarios/workers';
import { deploy, router, TABLE_FILE } from './stacks';
import { readStored } from './stored';
import { today } from './today';

const lastPart = (url) => url.split(/[/:]/).at(-1);
const bodiesOf = (messages) => messages.map(({ MessageBody }) => MessageBody);

describe.each(RELEASES)('what release %s stored', (release) => {
  let local: Awaited<ReturnType<typeof startLocal>>;
  beforeAll(async () => {
    local = await startLocal();
  });
  afterAll(() => local.runtime.close());
  const stored = (name) => readStored(release, name, local.runtime.endpoint);
  const putAll = (TableName, items) => Promise.all(items.map((Item) => local.dynamodb.putItem({ TableName, Item })));

  it('routes by its JSON table as it did', () => {
    expect(missingFrom(matches(today), release, 'stored/matches.txt')).toEqual([]);
  });

  describe('for a router', () => {
    let manifest: Record<string, string>;
    let queues: Record<string, Record<string, string>>;
    const run = async (...args) =>
      (await today.json(...args, '--stack', 'Stored', '--endpoint', local.runtime.endpoint)).output;

    // A stack that holds the recorded output and parameters, and a queue for each URL in them.
    beforeAll(async () => {
      const { manifest: output, directory, parked } = stored('router');
      [manifest, queues] = [JSON.parse(output.value), JSON.parse(directory[0].Value)];
      const define = ({ cdk, stack }) => {
        new cdk.CfnOutput(stack, output.output, { value: output.value });
        for (const [at, { Name, Value }] of directory.entries()) {
          new cdk.aws_ssm.CfnParameter(stack, `Directory${at}`, { type: 'String', name: Name, value: Value });
        }
      };
      await deploy(today, local.runtime, define, 'Stored');
      for (const url of `${output.value}${directory[0].Value}`.match(/http:[^"]+/g)) {
        await local.sqs.createQueue({ QueueName: lastPart(url) });
      }
      for (const message of parked) await local.sqs.sendMessage({ QueueUrl: manifest.unmatched, ...message });
    });

    it('finds each queue by the manifest and the directory', async () => {
      const empty = (url) => ({ url, waiting: 0 });
      const { url, dlq, subscriptionDlq } = queues.audit;
      expect((await run('status')).routers).toMatchObject([
        {
          router: 'Shop/Router',
          topicArn: manifest.topicArn,
          destinations: { audit: { queue: empty(url), dlq: empty(dlq), subscriptionDlq: empty(subscriptionDlq) } },
          fallback: {
            queue: empty(manifest.fallback),
            dlq: empty(manifest.fallbackDlq),
            subscriptionDlq: empty(manifest.fallbackSubscriptionDlq),
          },
          unmatched: { url: manifest.unmatched, waiting: 4 },
        },
      ]);
    });

    it("knows the deployed table by the manifest's digest", async () => {
      expect(await run('redrive', TABLE_FILE, '--dry-run')).toMatchObject({ tableDiffers: false });
    });

    it('lists the parked messages of all three forms, with their reasons', async () => {
      const { groups } = await run('unmatched');
      const listed = groups.flatMap(({ type, reason, samples }) =>
        samples.map(({ Message }) => `${type} ${reason} ${Message.replace(/ x+$/, '')}`),
      );
      expect(listed.sort()).toEqual([
        'placed too-many-attributes partly delivered',
        'refunded no-route envelope',
        'refunded no-route raw',
        'refunded unknown no note',
      ]);
    });

    it('redrives them whole, and not to a destination that has had them', async () => {
      const [raw] = stored('router').parked.filter(({ MessageBody }) => MessageBody === 'raw');
      const note = JSON.parse(raw.MessageAttributes['sns-router.unmatched'].StringValue);
      // The ledger takes envelopes, and has had the partly delivered message.
      const table = withRoute({ ...REFUNDS, when: { type: ['refunded', 'placed'] }, to: 'ledger' });
      const result = await run('redrive', tempFile('routes.json', table), '--force');
      expect(result).toMatchObject({ redriven: 3, alreadyDelivered: 1, stayed: 0 });

      const envelopes = bodiesOf(await local.drain(queues.ledger.url)).map((body) => JSON.parse(body));
      const kept = bodiesOf(stored('router').parked).filter((body) => body.includes('"refunded"'));
      expect(envelopes).toHaveLength(3);
      expect(envelopes).toEqual(expect.arrayContaining(kept.map((body) => JSON.parse(body))));
      expect(envelopes.find(({ Message }) => Message === 'raw')).toMatchObject({
        MessageId: note.messageId,
        TopicArn: note.topicArn,
        Timestamp: note.timestamp,
        Subject: 'A refund',
        MessageAttributes: { type: { Type: 'String', Value: 'refunded' }, amount: { Type: 'Number', Value: '12.5' } },
      });
    });
  });

  it('trusts the policies and digests in its plan parameter, and so repeats only what a rule change moved', async () => {
    const withStoredPlan = (kit) => {
      const { node } = router(kit, {}, BULKY_TABLE).node.findChild('Handler');
      node.findChild('Plan').node.defaultChild.value = readFixture(release, 'stored/plan.txt').trim();
    };
    await deploy(today, local.runtime, withStoredPlan, 'Plan');
    const table = withRoute({ ...REFUNDS, to: 'ledger' }, BULKY_TABLE);
    const { construct, resolve } = await deploy(today, local.runtime, (kit) => router(kit, {}, table), 'Plan');
    const [bulky] = BULKY_TABLE.routes[0].when.type;
    for (const type of ['placed', 'refunded', bulky]) {
      await local.publish(resolve(construct.topic.topicArn), { type }, type);
    }
    await local.runtime.idle();
    const received = async (name) => bodiesOf(await local.drain(resolve(construct.queue(name).queueUrl))).sort();
    expect(await received('ledger')).toEqual(['placed', 'refunded', 'refunded']);
    expect(await received('bulk')).toEqual([bulky]);
  });

  it('skips the messages that its idempotency items call done or running', async () => {
    const handled = [];
    await using consumer = await idempotentConsumer(today, local, ({ id }) => handled.push(id));
    await putAll(consumer.tableName, stored('consumer').items);
    await consumer.send('done', LONG_ID, 'running', 'new');
    const { QueueUrl } = await local.sqs.getQueueUrl({ QueueName: 'orders' });
    const depths = async () => (await local.sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes;
    // The running one is put back, in case its owner fails.
    await expect
      .poll(depths)
      .toMatchObject({ ApproximateNumberOfMessages: '0', ApproximateNumberOfMessagesNotVisible: '1' });
    expect(handled).toEqual(['new']);
  });

  it("answers with a worker's stored replies, and understands its requests", async () => {
    const { address, items, request, replies } = stored('workers');
    const handler = vi.fn((body) => ({ echo: body }));
    await using pool = await openPool(today, local, handler);
    const [from, to] = [address, pool.address].map(({ queues }) => lastPart(queues.echo));
    await putAll(pool.address.tableName, JSON.parse(JSON.stringify(items).replaceAll(from, to)));
    const repeat = (id) => pool.requester.request('echo', null, { id });
    expect(await repeat('ok')).toEqual({ echo: 'ok' });
    const remote = { name: 'RangeError', message: 'Out of stock.', code: 'E_STOCK' };
    await expect(repeat('failed')).rejects.toMatchObject({ code: 'failed', remote });
    await expect(repeat('bad-reply')).rejects.toMatchObject({ code: 'bad-reply' });
    expect(handler).not.toHaveBeenCalled();

    const attributes = request.MessageAttributes;
    attributes['sns-router.deadline'].StringValue = new Date(Date.now() + 60_000).toISOString();
    await local.dynamodb.deleteItem({
      TableName: pool.address.tableName,
      Key: { pk: (await local.items(pool.address.tableName)).find(({ pk }) => pk.S.endsWith('#ok')).pk },
    });
    const { QueueUrl } = await local.sqs.createQueue({ QueueName: attributes['sns-router.reply-to'].StringValue });
    await local.sns.publish({ TopicArn: pool.address.topicArn, ...request });
    expect(await until(async () => (await local.drain(QueueUrl))[0])).toMatchObject(replies[0]);
    expect(handler).toHaveBeenCalledOnce();
  });

  it('goes on with its signalling sessions, rooms, buffers, frame ids, queued messages and rates', async () => {
    const { state, seen, fanOut, departure } = stored('signalling');
    const server = await deploySignalling(today, local);
    const [rates, others] = [true, false].map((is) => state.filter(({ pk }) => pk.S.startsWith('rate#') === is));
    await Promise.all([putAll(server.stateTable, others), putAll(server.seenTable, seen)]);
    const [ann, bob] = [await server.connect('ann'), await server.connect('bob')];
    expect(await bob.ask({ type: 'resume' })).toMatchObject({ rooms: ['room:r'], skipped: [], expired: false });
    expect(await ann.ask({ id: 'first', type: 'chat', to: 'room:r', payload: 'again' })).toMatchObject({ type: 'ack' });
    await local.runtime.idle();
    const fifo = { MessageGroupId: 'r', MessageDeduplicationId: 'second' };
    await local.sqs.sendMessage({ QueueUrl: server.fanOutUrl, MessageBody: fanOut, ...fifo });
    await local.runtime.idle();
    await local.sqs.sendMessage({ QueueUrl: server.departuresUrl, MessageBody: departure });
    await expect
      .poll(() => bob.frames.filter((frame) => 'position' in frame))
      .toMatchObject([
        { type: 'chat', from: 'user:ann', payload: 'first' },
        { type: 'chat', from: 'user:ann', payload: 'second' },
        { type: 'leave', from: 'user:eve' },
      ]);

    // The recorded item, in this window and the next two, with the allowance used up.
    const rate = { ...rates.find(({ pk }) => pk.S === 'rate#ann'), fanOuts: { N: '30' } };
    const windows = [0, 1, 2].map((ahead) => ({ ...rate, sk: { S: `${Math.floor(Date.now() / 10_000) + ahead}` } }));
    await putAll(server.stateTable, windows);
    expect(await ann.ask({ id: 'third', type: 'chat', to: 'room:r' })).toMatchObject({ code: 'rate-limited' });
  });
});
