import { constructMetrics, loggedMetrics } from '../observe/metrics';
import { deploy, STACKS } from '../stacks';
import { until } from './local';

/** A deployed pool with one requester, and one worker that runs `handler`. */
export async function openPool(build, { runtime }, handler) {
  const { construct, resolve } = await deploy(build, runtime, STACKS['worker-pool'], 'Workers');
  const { createRequester, createWorker } = build.require('sns-router/workers');
  const options = { pool: resolve(construct.address), aws: runtime.clientConfig, onError() {} };
  const [requester, worker] = [createRequester(options), createWorker(options)];
  worker.serve('echo', handler, { concurrency: 4 });
  const close = () => Promise.all([requester.close(), worker.stop()]);
  return { construct, address: JSON.parse(options.pool), requester, [Symbol.asyncDispose]: close };
}

/** Makes a request with each outcome, and raises each of the pool's metrics. */
export async function exerciseWorkers(build, local) {
  await using pool = await openPool(build, local, (body) => {
    if (body === 'failed') throw Object.assign(new RangeError('Out of stock.'), { code: 'E_STOCK' });
    return body === 'bad-reply' ? 1n : { echo: body };
  });
  const { address, requester, construct } = pool;
  for (const id of ['ok', 'failed', 'bad-reply']) await requester.request('echo', id, { id }).catch(() => {});
  const replies = local.events('enqueued').filter(({ queueName }) => queueName.startsWith(address.replyPrefix));
  const { body, attributes } = local.events('published').find(({ topicArn }) => topicArn === address.topicArn);
  const stored = {
    address,
    request: { Message: body, MessageAttributes: attributes },
    replies: replies.map((reply) => ({ MessageBody: reply.body, MessageAttributes: reply.attributes })),
    items: await local.items(address.tableName),
  };

  const request = (id, replyTo, millis) => {
    const deadline = new Date(Date.now() + millis).toISOString();
    const headers = { service: 'echo', 'sns-router.reply-to': replyTo, 'sns-router.deadline': deadline };
    return local.publish(address.topicArn, { ...headers, 'sns-router.id': id }, JSON.stringify(id));
  };
  const nobody = address.replyPrefix + '0'.repeat(32);
  using log = captureMetricLines();
  await request('expired', nobody, -1);
  await request('refused', 'another-queue', 60_000);
  await request('undeliverable', nobody, 60_000);
  await local.sqs.sendMessage({ QueueUrl: replies[0].queueUrl, ...stored.replies[0] });
  await until(() => log.lines.length >= 4);

  const offered = constructMetrics(construct.metric('LateReplies'), construct.metric('LateReplies', 'echo'));
  return { metrics: [...loggedMetrics(log.lines), ...offered], stored };
}

/** Requesters and workers write their metrics on standard error. */
function captureMetricLines() {
  const { write } = process.stderr;
  const lines = [];
  process.stderr.write = (text, ...rest) =>
    String(text).includes('"_aws"') ? lines.push(text) > 0 : write.call(process.stderr, text, ...rest);
  return { lines, [Symbol.dispose]: () => Object.assign(process.stderr, { write }) };
}
