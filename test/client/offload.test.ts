import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { S3 } from '@aws-sdk/client-s3';
import { expect, it } from 'vitest';
import { createPublisher, sqsHandler } from '../../lib/client';
import { sqsEvent } from '../../lib/testing';
import { resourcesAt } from '../contract/contract';
import { start } from '../support/consumer';
import { gate } from '../support/queues';
import { testRouter } from '../support/router';
import { testRuntime } from '../support/runtime';

const CLASS = 'software.amazon.payloadoffloading.PayloadS3Pointer';
const LARGE = `\ufeff${'é🎉'.repeat(50_000)}`;
const pointer = (s3BucketName, s3Key, name = CLASS) => JSON.stringify([name, { s3BucketName, s3Key }], null, 1);

async function setUp({ fifo = false, raw = true } = {}) {
  const local = await testRuntime();
  const { s3, ...make } = resourcesAt(local.runtime.clientConfig);
  const [topic, bucket] = [await make.topic(fifo ? { FifoTopic: 'true' } : {}), await make.bucket()];
  const queue = await topic.subscriber({ RawMessageDelivery: String(raw) }, fifo ? { FifoQueue: 'true' } : {});
  const publisher = (more = {}, offload = {}) =>
    createPublisher({
      headers: { type: 'string' },
      topicArn: topic.TopicArn,
      sns: local.sns,
      offload: { bucket: bucket.Bucket, s3, ...offload },
      ...more,
    });
  /** What a Lambda handler makes of one message. */
  const handle = async (body, headers = { ExtendedPayloadSize: 5 }, more = {}) => {
    const result = {};
    const { batchItemFailures } = await sqsHandler({
      offload: { buckets: [bucket.Bucket], s3, maxBytes: 1024 },
      handler: (message) => Object.assign(result, message),
      onError: (error) => Object.assign(result, { code: error.code, error: error.message }),
      ...more,
    })(sqsEvent([{ body, headers }], { rawMessageDelivery: raw }));
    return { ...result, failed: batchItemFailures.length > 0 };
  };
  const s3Calls = () => local.events('call').flatMap(({ service, action }) => (service === 's3' ? action : []));
  return { ...local, s3, bucket, queue, publisher, handle, s3Calls };
}

it("writes a body that is too large in the Extended Client's format, and no other", async () => {
  const { publisher, queue, bucket } = await setUp();
  await publisher().publish({ body: LARGE });
  await publisher().publish({ body: 'small' });
  const [small, large] = (await queue.drain()).sort((a, b) => a.Body.length - b.Body.length);
  const [{ Key }, ...others] = (await bucket.list()).Contents;
  expect([small.Body, others]).toEqual(['small', []]);
  expect(JSON.parse(large.Body)).toEqual([CLASS, { s3BucketName: bucket.Bucket, s3Key: Key }]);
  expect(large.MessageAttributes.ExtendedPayloadSize).toEqual({ DataType: 'Number', StringValue: '300003' });
  expect(Buffer.from(await (await bucket.get(Key)).Body.transformToByteArray()).toString()).toBe(LARGE);
});

it.each([true, false])('gives the handler the whole body, and deletes no object (raw: %s)', async (raw) => {
  const { publisher, queue, bucket, s3, sqs, s3Calls } = await setUp({ raw });
  const { id } = await publisher().publish({ headers: { type: 'a' }, body: LARGE });
  const got = gate();
  const offload = { buckets: [bucket.Bucket], s3 };
  const consumer = start({ queueUrl: queue.QueueUrl, sqs, offload, handler: got.open });
  expect(await got).toEqual({ id, headers: { type: 'a' }, body: LARGE });
  await consumer.stop();
  expect(s3Calls()).toEqual(['CreateBucket', 'PutObject', 'GetObject']);
});

it('reads both class names and both size attributes, and follows no pointer without one', async () => {
  const { bucket, handle } = await setUp();
  await bucket.put('k', 'hello');
  for (const name of [CLASS, 'com.amazon.sqs.javamessaging.MessageS3Pointer'])
    for (const size of ['ExtendedPayloadSize', 'SQSLargePayloadSize'])
      expect(await handle(pointer(bucket.Bucket, 'k', name), { [size]: 5 })).toMatchObject({ body: 'hello' });
  const body = pointer(bucket.Bucket, 'k');
  expect(await handle(body, {})).toMatchObject({ body, failed: false });
});

it('keeps a message whose body it cannot or may not fetch, and says why', async () => {
  const { bucket, handle, s3Calls } = await setUp();
  await bucket.put('big', 'x'.repeat(1025));
  await bucket.put('bytes', Uint8Array.of(255));
  const failure = (text) => ({ failed: true, code: 'offload', error: expect.stringMatching(text) });
  expect(await handle(pointer('foreign', 'k'))).toEqual(failure(/"foreign", which is not in offload.buckets/));
  expect(await handle(`["${CLASS}"]`)).toEqual(failure(/no s3BucketName/));
  expect(s3Calls()).not.toContain('GetObject');
  expect(await handle(pointer(bucket.Bucket, 'gone'))).toEqual(failure(/\/gone, does not exist/));
  expect(await handle(pointer(bucket.Bucket, 'big'))).toEqual(failure(/1025 bytes, and offload.maxBytes is 1024/));
  expect(await handle(pointer(bucket.Bucket, 'bytes'))).toEqual(failure(/utf-8/));
});

it.each([true, false])("fetches each Extended Client's spelling of a pointer (raw: %s)", async (raw) => {
  const { bucket, handle } = await setUp({ raw });
  const [name, size] = [bucket.Bucket, { SQSLargePayloadSize: 5 }];
  await bucket.put('a/k', 'hello');
  for (const [body, headers] of [
    [pointer(name, 'a/k', 'com.amazon.javamessaging.MessageS3Pointer'), size],
    [{ s3BucketName: name, s3Key: 'a/k' }, { ExtendedPayloadSize: '5' }],
    [{ S3Key: 'a/k', S3BucketName: name }, size],
    [{ bucket_name: name, key: 'a/k' }, size],
    [`s3://${name}/a/k`, size],
    ['a/k', { S3MessageBodyKey: `(${name})a/k` }],
  ]) {
    const expected = { id: expect.any(String), headers: { type: 'a' }, body: 'hello', failed: false };
    expect(await handle(body, { ...headers, type: 'a' })).toEqual(expected);
  }
});

it('hands over no message that has a size attribute, unless it has fetched the body', async () => {
  const { handle } = await setUp();
  const failure = (text) => ({ failed: true, code: 'offload', error: expect.stringMatching(text) });
  for (const body of ['k', 'null', '[]', { location: 'theirs/k' }, { s3BucketName: 7, s3Key: 'k' }])
    expect(await handle(body)).toEqual(failure(/ExtendedPayloadSize.*no s3BucketName/));
  expect(await handle(pointer('theirs', 'k'), undefined, { offload: undefined })).toEqual(
    failure(/offload: \{ buckets: \["theirs"\] \}/),
  );
});

it('publishes a size attribute only with a pointer', async () => {
  const { publish } = (await setUp()).publisher();
  const attributes = { SQSLargePayloadSize: 5 };
  await expect(publish({ attributes, body: 'hello' })).rejects.toThrow(/SQSLargePayloadSize.*no S3 pointer/);
  await expect(publish({ attributes, body: pointer('theirs', 'k') })).resolves.toHaveProperty('messageId');
});

it('puts a body in S3 that the topic would take, but whose envelope SQS would not', async () => {
  const { publisher, queue } = await setUp({ raw: false });
  await publisher({ maxMessageBytes: 2 ** 20 }).publish({ body: '"'.repeat(600_000) });
  const [{ Body }] = await queue.drain();
  expect(JSON.parse(Body).MessageAttributes.ExtendedPayloadSize.Value).toBe('600000');
});

it('keeps a FIFO group in order while a body uploads, and lets other groups pass', async () => {
  const { publisher, queue, runtime } = await setUp({ fifo: true });
  const [held, { publish }] = [gate(), publisher()];
  runtime.faults.call = ({ service }) => (service === 's3' ? held : undefined);
  const sent = [publish({ id: '1', groupId: 'a', body: LARGE }), publish({ id: '2', groupId: 'a', body: 'x' })];
  await publish({ id: 'other', groupId: 'b', body: 'x' });
  const ids = async () => (await queue.drain()).map((each) => each.MessageAttributes['sns-router.id'].StringValue);
  expect(await ids()).toEqual(['other']);
  held.open(undefined);
  await Promise.all(sent);
  await publish({ id: '1', groupId: 'a', body: LARGE });
  expect(await ids()).toEqual(['1', '2']);
});

it('gives a repeat the same pointer, and any other message one of its own', async () => {
  const { publisher, queue } = await setUp();
  const messages = [{ id: 'a' }, { id: 'a' }, { id: 'b' }, { id: 'a', body: `${LARGE}.` }];
  for (const message of messages) await publisher().publish({ body: LARGE, ...message });
  expect(new Set((await queue.drain()).map(({ Body }) => Body)).size).toBe(3);
});

it('sends neither a message whose upload failed nor those behind it in its group', async () => {
  const { publisher, queue } = await setUp({ fifo: true });
  const { publish } = publisher({}, { bucket: 'missing' });
  const results = await Promise.allSettled(['x', LARGE, 'y'].map((body) => publish({ groupId: 'a', body })));
  expect(results.map(({ reason }) => reason?.code)).toEqual([undefined, 'offload', 'group-failed']);
  expect(results[1].reason.message).toMatch(/s3:\/\/missing.*NoSuchBucket/);
  expect((await queue.drain()).map(({ Body }) => Body)).toEqual(['x']);
});

it('ends an upload and a download that hang, also on a client with no timeouts', async () => {
  const { publisher, runtime, handle, bucket } = await setUp();
  runtime.faults.call = ({ service }) => (service === 's3' ? gate() : undefined);
  const slow = publisher({ timeoutSeconds: 1 }, { s3: new S3(runtime.clientConfig) });
  const [error, result] = await Promise.all([
    slow.publish({ body: LARGE }).catch((thrown) => thrown),
    handle(pointer(bucket.Bucket, 'k'), undefined, { timeoutSeconds: 1 }),
  ]);
  expect([error.code, result.code, result.failed]).toEqual(['unconfirmed', 'timeout', true]);
});

it('refuses what cannot work before it uploads anything', async () => {
  const { publisher, s3Calls } = await setUp();
  const attributes = Object.fromEntries([...'abcdefghi'].map((name) => [name, 'v']));
  await expect(publisher().publish({ body: LARGE, attributes })).rejects.toThrow(
    'needs the attribute ExtendedPayloadSize',
  );
  await expect(publisher({}, { maxBytes: 300_002 }).publish({ body: LARGE })).rejects.toThrow('offload.maxBytes');
  const schemas = { a: { '~standard': { validate: () => ({ issues: [{ message: 'no' }] }) } } };
  await expect(publisher({ schemas }).publish({ headers: { type: 'a' }, body: LARGE })).rejects.toThrow('schema');
  expect(() => publisher({ headers: { type: { type: 'string', from: 'body.type' } } })).toThrow('from the body');
  expect(() => publisher({}, { bucket: 'arn:aws:s3:::b' })).toThrow('name of a bucket');
  expect(() => sqsHandler({ handler() {}, offload: { bucket: 'files' } })).toThrow('offload.buckets');
  expect(s3Calls()).toEqual(['CreateBucket']);
});

it("parks another producer's pointer where the table reads the body", async () => {
  const { publish, received } = await testRouter({
    headers: { type: { type: 'string', from: 'body.type' } },
    routes: [
      { name: 'typed', when: { type: 'a' }, to: 'typed' },
      { name: 'rest', when: {}, to: 'rest' },
    ],
  });
  await publish({ ExtendedPayloadSize: 5 }, pointer('theirs', 'k'));
  await publish({ S3MessageBodyKey: '(theirs)k' }, 'k');
  await publish({}, '["plain"]');
  expect((await received('rest')).map(({ Body }) => Body)).toEqual(['["plain"]']);
  await publish({ SQSLargePayloadSize: 5 }, '{"S3BucketName":"theirs","S3Key":"k"}');
  const notes = (await received('unmatched')).map((each) => each.MessageAttributes['sns-router.unmatched'].StringValue);
  expect(notes).toEqual(Array(3).fill(expect.stringContaining('"offloaded: ')));
});

it('loads the S3 client only for a large message, and leaves it out of our functions', () => {
  const script = `const { createPublisher, sqsHandler } = require('sns-router/client');
    const loaded = () => Object.keys(require.cache).some((file) => file.includes('client-s3'));
    const options = { headers: {}, topicArn: 'arn:aws:sns:us-east-1:1:t' };
    require('sns-router/workers'), createPublisher(options), sqsHandler({ handler() {} });
    const s3 = { send: async () => (console.log(loaded()), process.exit()) };
    const publisher = createPublisher({ ...options, offload: { bucket: 'files', s3 } });
    setImmediate(() => (console.log(loaded()), publisher.publish({ body: 'x'.repeat(2e6) })));`;
  expect(spawnSync(process.execPath, ['-e', script], { encoding: 'utf8' }).stdout).toBe('false\ntrue\n');
  for (const name of readdirSync('dist/lambda')) {
    const code = readFileSync(`dist/lambda/${name}/index.js`, 'utf8');
    expect([name, /AmazonS3|opentelemetry\.js\.api/.test(code)]).toEqual([name, false]);
  }
});

it.each([undefined, 'small'])('forwards a slip whose body is in S3, with the new body %s', async (body) => {
  const { publisher, queue, bucket, s3, sqs } = await setUp();
  await publisher().publish({ body: LARGE, slip: ['a', 'b'] });
  const got = gate();
  const handler = async (message) => (await publisher().forward(message, { body })) ?? got.open(message);
  start({ queueUrl: queue.QueueUrl, sqs, offload: { buckets: [bucket.Bucket], s3 }, handler });
  expect(await got).toEqual({
    id: expect.any(String),
    headers: { 'sns-router.next': 'b' },
    body: body ?? LARGE,
  });
});
