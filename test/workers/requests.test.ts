import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient, ScanCommand } from '@aws-sdk/client-dynamodb';
import { PublishCommand } from '@aws-sdk/client-sns';
import { Key } from 'aws-cdk-lib/aws-kms';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { times } from '../../bench/measure';
import { createRequester, createWorker } from '../../lib/workers';
import { attributesOf } from '../support/messages';
import { testPool } from '../support/pool';
import { depthOf, gate } from '../support/queues';

const failure = (code, text) => ({ code, message: expect.stringContaining(text) });

it('answers many requests in any order, each to its own client, with a customer key too', async () => {
  const { requester, serve, events, errors, address, asClient } = await testPool((stack) => ({
    encryptionKey: new Key(stack, 'Key'),
  }));
  serve('add', ([a, b]) => sleep(40 - b, a + b), { concurrency: 10 });
  serve('echo', (body) => body);
  const clients = [requester(), createRequester({ pool: address, aws: asClient, onError: (e) => errors.push(e) })];
  onTestFinished(() => clients[1].close());
  const sums = await Promise.all(times(40, (at) => clients[at % 2].request('add', [100, at])));
  expect(sums).toEqual(times(40, (at) => 100 + at));
  for (const body of ['', 'text 😀\uffff', null, { a: [1] }])
    expect(await clients[0].request('echo', body)).toEqual(body);
  expect({ denied: events('denied'), errors }).toEqual({ denied: [], errors: [] });
});

it('keeps requests until a worker comes, which takes one only for a free slot', async () => {
  const { requester, serve, depth } = await testPool();
  const { request } = requester();
  const replies = times(3, (at) => request('echo', at));
  await expect.poll(depth).toBe(3);
  const [finish, taken] = [gate(), []];
  serve('echo', (body) => taken.push(body) && finish.then(() => 'slow'));
  await expect.poll(() => taken).toEqual([0]);
  serve('echo', () => 'quick');
  expect(await Promise.all(replies.slice(1))).toEqual(['quick', 'quick']);
  finish.open();
  expect(await replies[0]).toBe('slow');
});

describe('a repeat', () => {
  it('from a restarted client gets the stored reply, and does not run again', async () => {
    const { requester, serve, counts, replyQueues, runtime, tableName: TableName } = await testPool();
    const [finish, runs] = [gate(), []];
    serve('echo', (body) => runs.push(body) && finish);
    const first = requester();
    const cut = first.request('echo', 'a', { id: 'job-1' }).catch(({ code }) => code);
    await expect.poll(() => runs).toEqual(['a']);
    await first.close();
    expect([await cut, await replyQueues()]).toEqual(['closed', []]);
    finish.open('answer');
    await expect.poll(() => counts).toEqual(['UndeliverableReplies echo']);

    expect(await requester().request('echo', 'a', { id: 'job-1' })).toBe('answer');
    expect(runs).toEqual(['a']);
    const { Items } = await new DynamoDBClient(runtime.clientConfig).send(new ScanCommand({ TableName }));
    expect(Items).toMatchObject([{ result: { S: '{"v":1,"status":"ok","result":"answer"}' } }]);
  });

  it('by SQS, after the reply could not be sent, sends the stored one', async () => {
    const { requester, serve, runtime, errors, replyPrefix } = await testPool();
    runtime.faults.denyQueue = (name) => name.startsWith(replyPrefix) && errors.length === 0;
    let runs = 0;
    serve('echo', () => ++runs);
    expect(await requester().request('echo', 'a')).toBe(1);
    expect(errors).toMatchObject([{ code: 'sqs' }]);
  });
});

describe('a request ends', () => {
  it("with the handler's error, and no stack", async () => {
    const { requester, serve, events, errors } = await testPool();
    serve('echo', () => {
      throw Object.assign(new RangeError('too heavy\n    at weigh (/srv/secret.js:1:1)'), { code: 'HEAVY' });
    });
    const error = await requester()
      .request('echo', 'a')
      .catch((error) => error);
    expect(error).toMatchObject({ name: 'RequestError', code: 'failed' });
    expect(error.remote).toEqual({ name: 'RangeError', message: 'too heavy', code: 'HEAVY' });
    expect(JSON.stringify(events('enqueued'))).not.toMatch(/secret|requests\.test/);
    expect(errors[0].cause.stack).toContain('requests.test');
  });

  it('with an error if the reply is too large, or no JSON', async () => {
    const { requester, serve } = await testPool();
    serve('echo', (size) => (size ? 'x'.repeat(size) : 1n));
    const { request } = requester();
    expect(await request('echo', 390_000)).toHaveLength(390_000);
    await expect(request('echo', 2_000_000)).rejects.toMatchObject(failure('bad-reply', '2000033 bytes'));
    await expect(request('echo', 0)).rejects.toMatchObject(failure('bad-reply', 'BigInt'));
    await expect(request('echo', 'x'.repeat(300_000))).rejects.toMatchObject(failure('publish-failed', '262144'));
  });

  it('with a timeout, after which it is not started, or its reply is dropped', async () => {
    const { requester, serve, counts, depth } = await testPool();
    const { request } = requester();
    const [finish, runs] = [gate(), []];
    serve('echo', (body) => (body === 'warm' ? body : runs.push(body) && finish));
    await request('echo', 'warm');
    const results = await Promise.allSettled(
      ['slow', 'behind'].map((body) => request('echo', body, { timeout: 2500 })),
    );
    expect(results.map(({ reason }) => reason.code)).toEqual(['timeout', 'timeout']);
    await sleep(10);
    finish.open();
    await expect.poll(depth).toBe(0);
    expect({ runs, counts: counts.sort() }).toEqual({
      runs: ['slow'],
      counts: ['ExpiredRequests echo', 'LateReplies echo'],
    });
  });

  it('when it is aborted, and its reply is then counted', async () => {
    const { requester, serve, counts } = await testPool();
    const control = new AbortController();
    serve('echo', () => control.abort(new Error('never mind')));
    await expect(requester().request('echo', 'a', { signal: control.signal })).rejects.toThrow('never mind');
    await expect.poll(() => counts).toEqual(['LateReplies echo']);
  });

  it('at once if the service is unknown; a foreign one is kept and counted', async () => {
    const { requester, serve, sns, sqs, topicArn, runtime, pool, resolve, events } = await testPool();
    await expect(requester().request('ecoh', 1)).rejects.toMatchObject(failure('unknown-service', '"echo"?'));
    expect(() => serve('ecoh', () => {})).toThrow('Did you mean "echo"?');
    expect(() => createRequester({ pool: undefined })).toThrow('Give the address of a WorkerPool');
    expect(events('published')).toEqual([]);

    const MessageAttributes = attributesOf({ service: 'resize' });
    await sns.send(new PublishCommand({ TopicArn: topicArn, Message: '{}', MessageAttributes }));
    await runtime.idle();
    expect(runtime.metrics.sum('SnsRouter', 'Unroutable', { Router: 'test', Type: 'resize' })).toBe(1);
    expect(await depthOf(sqs, resolve(pool.router.unmatchedQueue.queueUrl))).toBe(1);
  });
});

it('refuses a forged reply address without running or sending, and counts it in a metric line', async () => {
  const pool = await testPool(() => ({ maxReceiveCount: 1 }));
  const { sns, topicArn, address, asWorker, events, replyPrefix, deadLetters, runtime } = pool;
  const written = vi.spyOn(process.stderr, 'write').mockImplementation(() => true);
  const worker = createWorker({ pool: address, aws: asWorker, onError() {} });
  const handler = vi.fn();
  worker.serve('echo', handler);
  const own = replyPrefix + 'a'.repeat(32);
  const forged = ['payments', `${runtime.endpoint}/000000000000/${own}`, `${own}/../payments`, `x${own}`];
  for (const replyTo of forged) {
    const MessageAttributes = attributesOf({
      service: 'echo',
      'sns-router.id': replyTo,
      'sns-router.reply-to': replyTo,
      'sns-router.deadline': '2999-01-01T00:00:00Z',
    });
    await sns.send(new PublishCommand({ TopicArn: topicArn, Message: '1', MessageAttributes }));
  }
  await expect.poll(deadLetters).toBe(4);
  await worker.stop();
  const lines = written.mock.calls.map(([line]) => JSON.parse(line));
  written.mockRestore();
  expect(handler).not.toHaveBeenCalled();
  // The router Lambda sends its packs meanwhile.
  expect(events('call').filter(({ action, functionName }) => action === 'SendMessage' && !functionName)).toEqual([]);
  const { metricName, dimensions, namespace } = pool.pool.metric('RefusedRequests', 'echo');
  expect(lines).toMatchObject(times(4, () => ({ [metricName]: 1, ...dimensions })));
  expect(lines[0]._aws.CloudWatchMetrics).toMatchObject([
    { Namespace: namespace, Dimensions: [['Pool'], ['Pool', 'Service']] },
  ]);
});
