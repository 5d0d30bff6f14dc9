// The promises that a queue has, held for a destination with subscribers.

import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { Duration } from 'aws-cdk-lib';
import { CfnSubscription } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
import { attributesOf } from '../support/messages';
import { receiveAll } from '../support/runtime';
import { operatedRouter } from '../support/stack-command';

const TABLE = { headers: { type: 'string' }, routes: [{ name: 'out', when: { type: 'out' }, to: 'partner' }] };
const archive = { retention: Duration.days(1) };

/** `forms` says by name whether each subscribed queue has raw delivery. */
const subscribing = (forms) => (stack) => {
  const subscribers = Object.entries(forms).map(
    ([queueName, rawMessageDelivery]) =>
      new SqsSubscription(new Queue(stack, queueName, { queueName }), { rawMessageDelivery }),
  );
  return { archive, destinations: { partner: { subscribers } } };
};

async function countIn({ runtime, sqs }, name) {
  await runtime.idle();
  return (await receiveAll(sqs, [...runtime.queues.values()].find((queue) => queue.name === name).url)).length;
}

describe.each([
  ['forbidden-characters', { type: 'out' }, 'bell \u0007'],
  ['too-many-attributes', { type: 'out', ...Object.fromEntries([...'abcdefghij'].map((name) => [name, 'x'])) }, 'body'],
])('a message that SQS cannot take raw (%s)', (reason, headers, body) => {
  it.each([[{ raw: true }], [{ raw: true, wrapped: false }]])(
    'is parked until it can be delivered: %j',
    async (forms) => {
      const router = await operatedRouter(TABLE, subscribing(forms));
      await router.publish(headers, body);
      expect(await countIn(router, 'raw')).toBe(0);
      if ('wrapped' in forms) expect(await countIn(router, 'wrapped')).toBe(1);
      expect(router.count('Unroutable')).toBe(1);
      expect(await router.json('redrive')).toMatchObject({ status: 1, groups: [{ reason }] });
      expect(await router.json('replay', '--destination', 'partner', '--since', '1h')).toMatchObject({
        replayed: 0,
        refused: 1,
      });

      await router.redeploy(TABLE, subscribing({ ...forms, raw: false }));
      expect(await router.json('redrive')).toMatchObject({ status: 0, redriven: 1 });
      expect(await countIn(router, 'raw')).toBe(1);
    },
  );
});

it('never sends an email subscriber more than ten messages in a second, in a redrive or a replay', async () => {
  // The runtime sends no email, so the subscription is an email's only while the construct reads it.
  const email = (stack) => {
    const subscription = new SqsSubscription(new Queue(stack, 'Inbox'));
    const bind = (topic) => ({ ...subscription.bind(topic), protocol: 'email' });
    stack.node.addValidation({
      validate() {
        for (const each of stack.node.findAll()) if (each instanceof CfnSubscription) each.protocol = 'sqs';
        return [];
      },
    });
    return { archive, destinations: { partner: { subscribers: [{ bind }] } } };
  };
  const router = await operatedRouter(TABLE, email);
  const QueueUrl = router.directory.get('partner').dlq;
  for (let at = 0; at < 12; at++) {
    await router.publish({ type: 'out' });
    await router.sqs.send(
      new SendMessageCommand({ QueueUrl, MessageBody: 'm', MessageAttributes: attributesOf({ type: 'out' }) }),
    );
  }
  await router.runtime.idle();
  await router.park('out', 12);
  const runs = [
    ['redrive'],
    ['redrive', '--destination', 'partner'],
    ['replay', '--destination', 'partner', '--since', '1h'],
  ];
  for (const run of runs) {
    const times = [];
    router.runtime.faults.call = ({ action }, input) => {
      if (action === 'PublishBatch') times.push(...input.PublishBatchRequestEntries.map(() => performance.now()));
    };
    expect((await router.run(...run, '--rate', '1000')).status).toBe(0);
    expect(times).toHaveLength(12);
    expect(Math.min(times[10] - times[0], times[11] - times[1])).toBeGreaterThan(1000);
  }
});
