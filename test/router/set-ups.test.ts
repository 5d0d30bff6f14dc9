import { Stack } from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { FifoThroughputScope, Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { loadRoutes } from '../../lib/routes/routes-file';
import { tempFile } from '../support/command';
import { TABLE } from '../support/delivery-table';
import { testRouter } from '../support/router';

describe('set-ups that stock CDK gets wrong', () => {
  it('delivers on both paths, and dead-letters, with one customer key on everything', async () => {
    const router = await testRouter(TABLE, (stack) => ({ encryptionKey: new Key(stack, 'Key') }));
    for (const type of ['native', 'coded', 'novel']) await router.publish({ type });
    for (const name of ['native', 'coded', 'unmatched']) expect(await router.received(name)).toHaveLength(1);
    router.runtime.faults.denyQueue = (name) => name.includes('TonativeQueue');
    await router.publish({ type: 'native' });
    expect(router.events('delivery-failed')).toMatchObject([{ deadLettered: true }]);
  });

  it('delivers on both paths to encrypted queues in another stack', async () => {
    const router = await testRouter(TABLE, (_, app) => {
      const consumers = new Stack(app, 'Consumers');
      const queue = (id) => ({
        queue: new Queue(consumers, id, { encryptionMasterKey: new Key(consumers, `${id}Key`) }),
      });
      return { destinations: { native: queue('Native'), coded: queue('Coded') } };
    });
    for (const type of ['native', 'coded']) await router.publish({ type });
    await router.runtime.idle();
    const arrived = router.events('enqueued').filter(({ queueName }) => queueName.startsWith('Consumers'));
    expect(arrived.map(({ sender }) => sender).sort()).toEqual(['function', 'sns']);
  });
});

it('keeps the messages of two groups that use one deduplication id, where the topic allows that', async () => {
  const fifoThroughputScope = FifoThroughputScope.MESSAGE_GROUP;
  const router = await testRouter(TABLE, (stack) => ({
    topic: new Topic(stack, 'T', { fifo: true, fifoThroughputScope }),
  }));
  for (const type of ['native', 'coded', 'novel']) {
    for (const MessageGroupId of ['a', 'b'])
      await router.publish({ type }, 'x', { MessageGroupId, MessageDeduplicationId: type });
  }
  for (const name of ['native', 'coded', 'unmatched']) expect(await router.received(name)).toHaveLength(2);
});

it('routes by the conditions of the synth, although the routes file reads the environment', async () => {
  const routesFile = tempFile(
    'routes.ts',
    `export default { headers: { type: 'string', amount: 'number' }, routes: [
      { name: 'tested', when: { type: 'tested' }, test: () => true, to: 'tested' },
      { name: 'large', when: { amount: { gte: Number(process.env.LARGE ?? 100) } }, to: 'large' },
      { name: 'rest', when: {}, to: 'rest' } ] };`,
  );
  vi.stubEnv('LARGE', '10000');
  onTestFinished(() => void vi.unstubAllEnvs());
  const router = await testRouter(loadRoutes(routesFile).definition, { routesFile });
  for (const type of ['tested', 'other']) await router.publish({ type, amount: 500 });
  const counts = await Promise.all(
    ['tested', 'large', 'rest'].map(async (name) => (await router.received(name)).length),
  );
  expect(counts).toEqual([1, 0, 1]);
});
