import { Stack } from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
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
