import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SNSClient } from '@aws-sdk/client-sns';
import { SQSClient } from '@aws-sdk/client-sqs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { times } from '../../bench/measure';
import { createPublisher, dynamoDbStore, memoryStore, sqsHandler } from '../../lib/client';
import { setUp, start, withId } from '../support/consumer';
import { gate } from '../support/queues';

const never = () => new Promise(() => {});
const topicArn = 'arn:aws:sns:us-east-1:000000000000:t';
const record = (id) => ({
  messageId: id,
  body: id,
  attributes: {},
  messageAttributes: { 'sns-router.id': { dataType: 'String', stringValue: id } },
  eventSourceARN: 'arn:aws:sqs:us-east-1:000000000000:q',
});

/** Waits of 12 seconds and more take a fiftieth of their time. */
function shortenWaits() {
  for (const name of ['setTimeout', 'setInterval']) {
    const real = globalThis[name];
    vi.stubGlobal(name, (run, millis, ...rest) => real(run, millis >= 12_000 ? millis / 50 : millis, ...rest));
  }
  onTestFinished(() => void vi.unstubAllGlobals());
}

/** Gives the config for a user's own client, which has no timeouts. */
async function serve(answer) {
  const server = createServer(async (request, response) =>
    answer(response, (await request.toArray()).join(''), request),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const credentials = { accessKeyId: 'a', secretAccessKey: 'b' };
  return { endpoint: `http://127.0.0.1:${server.address().port}`, region: 'us-east-1', credentials };
}

function confirm(response, body) {
  const ids = [...body.matchAll(/\.Id=(\d+)/g)].map(
    ([, id]) => `<member><Id>${id}</Id><MessageId>m</MessageId></member>`,
  );
  const result = `<PublishBatchResult><Successful>${ids.join('')}</Successful></PublishBatchResult>`;
  response.end(`<PublishBatchResponse>${result}</PublishBatchResponse>`);
}

async function publisherAt(answer, options = {}) {
  const sns = new SNSClient({ ...(await serve(answer)), maxAttempts: 1 });
  return createPublisher({ headers: { type: 'string' }, topicArn, sns, ...options });
}

describe.each([
  ['never starts', () => {}],
  ['stalls half-way', (response) => response.write(' ')],
])("on the user's own client, a reply that %s", (_, stall) => {
  it('ends a poll, which is reported and repeated, and closes its socket', async () => {
    shortenWaits();
    let [polls, closed] = [0, 0];
    const config = await serve((response) =>
      stall(
        response.on('close', () => closed++),
        polls++,
      ),
    );
    const { errors } = start({
      queueUrl: `${config.endpoint}/000000000000/q`,
      sqs: new SQSClient(config),
      handler() {},
    });
    await expect.poll(() => Math.min(polls - 1, closed)).toBeGreaterThan(0);
    expect(errors[0]).toMatchObject({ code: 'sqs', cause: { name: 'TimeoutError' } });
  });

  it('ends an attempt to publish, which is repeated', async () => {
    shortenWaits();
    let calls = 0;
    const { publish } = await publisherAt((...call) => (calls++ ? confirm : stall)(...call), { timeoutSeconds: 11 });
    expect(await publish({ id: 'a', body: 'x' })).toEqual({ id: 'a', messageId: 'm' });
  });

  it('ends each step of the DynamoDB store', async () => {
    shortenWaits();
    const store = dynamoDbStore({ tableName: 't', dynamodb: new DynamoDBClient(await serve(stall)) });
    const steps = [
      store.claim('k', 'o', 1),
      store.renew('k', 'o', 1),
      store.complete('k', 'o'),
      store.release('k', 'o'),
    ];
    expect((await Promise.allSettled(steps)).map(({ reason }) => reason.name)).toEqual(times(4, () => 'TimeoutError'));
  });
});

describe('a handler that never returns', () => {
  it('gives back what waits behind it once, and is reported', async () => {
    const { send, start } = await setUp();
    await send(...times(21, (at) => at));
    shortenWaits();
    const [finish, seen] = [gate(), []];
    const { errors } = start({ concurrency: 1, leaseSeconds: 2, handler: () => finish });
    await expect.poll(() => errors[0]?.code).toBe('slow');
    vi.unstubAllGlobals();
    await sleep(2500);
    start({ handler: (_, { receiveCount }) => seen.push(receiveCount) });
    await expect.poll(() => seen.sort()).toEqual([...times(11, () => 1), ...times(9, () => 2)]);
    finish.open();
  });

  it('is aborted after timeoutSeconds, frees its slot and its claim, and is retried', async () => {
    const { send, start, emptied } = await setUp();
    await send(withId('a'));
    shortenWaits();
    const signals = [];
    const handler = (_, { signal }) => signals.push(signal) === 1 && never();
    const options = { concurrency: 1, timeoutSeconds: 12, idempotency: memoryStore(), retrySeconds: () => 0 };
    const { errors } = start({ ...options, handler });
    await emptied();
    expect(signals.map(({ reason }) => reason?.code)).toEqual(['timeout', undefined]);
    expect(errors.filter(({ code }) => code !== 'sqs')).toMatchObject([{ code: 'timeout', id: 'a' }]);
  });

  it.each([
    ['handler', { handler: ({ id }) => id === 'a' && never() }],
    ['parse', { parse: (body) => body === 'a' && never(), handler() {} }],
  ])('in Lambda fails alone, before the function times out: %s', async (_, options) => {
    const errors = [];
    const handler = sqsHandler({ ...options, timeoutSeconds: 600, onError: (error) => errors.push(error) });
    const response = await handler({ Records: ['a', 'b'].map(record) }, { getRemainingTimeInMillis: () => 500 });
    expect([response.batchItemFailures, errors]).toMatchObject([[{ itemIdentifier: 'a' }], [{ code: 'timeout' }]]);
  });
});

it("a user's store that never answers fails the message", async () => {
  shortenWaits();
  const errors = [];
  const idempotency = { ...memoryStore(), claim: never };
  await sqsHandler({ idempotency, handler() {}, onError: (error) => errors.push(error) })({ Records: [record('a')] });
  expect(errors).toMatchObject([{ code: 'store', id: 'a' }]);
});

it('an aborted stop() names what was running or not yet deleted, and aborts the handlers', async () => {
  const { send, start, runtime } = await setUp();
  await send(withId('hung'), withId('done'));
  runtime.faults.call = ({ action }) => (action.startsWith('Delete') ? never() : undefined);
  const signals = {};
  const handler = ({ id }, { signal }) => Object.assign(signals, { [id]: signal }) && id === 'hung' && never();
  const { stop } = start({ handler });
  await expect.poll(() => Object.keys(signals)).toHaveLength(2);
  await expect(stop({ signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
    code: 'aborted',
    ids: ['hung', 'done'],
  });
  expect(signals.hung.aborted).toBe(true);
  await stop();
});

describe('in an outage', () => {
  const fate = (sent) => sent.then(() => 'sent').catch(({ code, id }) => `${code} ${id}`);

  it('every publish ends within its time limit, sent or not', async () => {
    shortenWaits();
    const { publish } = await publisherAt(() => {});
    const fates = await Promise.all(times(400, (at) => fate(publish({ id: `m${at}`, body: 'x' }))));
    expect(fates).toEqual(times(400, (at) => `unconfirmed m${at}`));
  });

  it('an aborted flush() names what was not confirmed', async () => {
    const { publish, flush } = await publisherAt((response, body) => body.includes('early') && confirm(response, body));
    await publish({ body: 'early' });
    const fates = ['a', 'b'].map((id) => fate(publish({ id, body: 'x' })));
    await expect(flush({ signal: AbortSignal.timeout(50) })).rejects.toMatchObject({ ids: ['a', 'b'] });
    expect(await Promise.all(fates)).toEqual(['unconfirmed a', 'unconfirmed b']);
    await flush({ signal: AbortSignal.abort() });
  });

  it('an aborted publish is not sent, and fails only what is behind it in its group', async () => {
    const sent = [];
    const answer = (response, body) => sent.push(/Message=(\w)/.exec(body)[1]) && confirm(response, body);
    const { publish } = await publisherAt(answer, { topicArn: `${topicArn}.fifo` });
    const send = (id, signal) => fate(publish({ id, body: id, groupId: 'g' }, { signal }));
    const controller = new AbortController();
    const fates = [send('a'), send('b', controller.signal), send('c')];
    controller.abort();
    expect(await Promise.all(fates)).toEqual(['sent', 'unconfirmed b', 'group-failed c']);
    expect([await send('d', controller.signal), await send('e'), sent]).toEqual(['unconfirmed d', 'sent', ['a', 'e']]);
  });
});

it('a backlog that moves outlasts the default time limit, but not timeoutSeconds', async () => {
  shortenWaits();
  const lastOf = async (options) => {
    const answer = (...call) => sleep(50).then(() => confirm(...call));
    const { publish } = await publisherAt(answer, { topicArn: `${topicArn}.fifo`, ...options });
    return (await Promise.allSettled(times(30, () => publish({ body: 'x', groupId: 'g' })))).at(-1).status;
  };
  expect(await Promise.all([lastOf({}), lastOf({ timeoutSeconds: 60 })])).toEqual(['fulfilled', 'rejected']);
});

it('the first publishes succeed although the clock is an hour out', async () => {
  const answer = (response, body, { headers }) => {
    const now = new Date(Date.now() + 3_600_000);
    response.setHeader('date', now.toUTCString());
    const signedAt = Date.parse(headers['x-amz-date'].replace(/(....)(..)(..T..)(..)/, '$1-$2-$3:$4:'));
    if (Math.abs(now - signedAt) < 300_000) return confirm(response, body);
    const error = '<Type>Sender</Type><Code>SignatureDoesNotMatch</Code><Message>Signature expired</Message>';
    response.writeHead(403).end(`<ErrorResponse><Error>${error}</Error></ErrorResponse>`);
  };
  const { publish } = await publisherAt(answer, { maxAttempts: 1 });
  expect(await Promise.all(times(30, () => publish({ body: 'x' })))).toHaveLength(30);
});

it('memoryStore does not grow when ids recur after keepSeconds', async () => {
  setFlagsFromString('--expose-gc');
  const gc = runInNewContext('gc');
  const heap = () => gc() ?? process.memoryUsage().heapUsed;
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const [store, before] = [memoryStore({ keepSeconds: 1 }), heap()];
  for (let at = 0; at < 150_000; at++) {
    if (at % 1000 === 0) vi.setSystemTime(Date.now() + 2000);
    await store.claim(`k${at % 1000}`, 'a', Infinity);
    await store.complete(`k${at % 1000}`, 'a');
  }
  expect(heap() - before).toBeLessThan(3e6);
  expect(await store.claim('k1', 'b', Infinity)).toMatchObject({ state: 'done' });
});
