import { Duration } from 'aws-cdk-lib';
import { expect, onTestFinished } from 'vitest';
import { consume } from '../../lib/client';
import { attributesOf } from './messages';
import { depthOf, sendAll } from './queues';
import { testRouter } from './router';

export function start(options) {
  const errors = [];
  const consumer = consume({ onError: (error) => errors.push(error), ...options });
  onTestFinished(() => consumer.stop());
  return { ...consumer, errors };
}

export async function setUp({ fifo = false } = {}) {
  const table = { headers: { type: 'string' }, routes: [{ name: 'all', when: {}, to: ['work', 'other'] }] };
  const queueProps = {
    queueName: fifo ? 'work.fifo' : 'work',
    visibilityTimeout: Duration.seconds(30),
    ...(fifo && { contentBasedDeduplication: true }),
  };
  const destinations = { work: { queueProps, maxReceiveCount: fifo ? 100 : 3 } };
  const local = await testRouter(table, { fifo, destinations }, { consumed: ['work', 'other'] });
  const [queueUrl, dlq] = [local.url('work'), local.deadLettersOf('work')];
  return {
    ...local,
    queueUrl,
    dlq,
    send: (...entries) =>
      sendAll(
        local.sqs,
        queueUrl,
        entries.map((entry) => (typeof entry === 'object' ? entry : { MessageBody: String(entry) })),
      ),
    start: (options) => start({ queueUrl, sqs: local.consumerSqs, ...options }),
    emptied: () => expect.poll(() => depthOf(local.sqs, queueUrl)).toBe(0),
    calls: (pattern) =>
      local.events('call').filter(({ action, functionName }) => !functionName && pattern.test(action)).length,
  };
}

export const withId = (id, MessageBody = id) => ({
  MessageBody,
  MessageAttributes: attributesOf({ 'sns-router.id': id }),
});
