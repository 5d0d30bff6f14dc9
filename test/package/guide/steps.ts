// The first guide's step 5, as a test.

import { deepStrictEqual } from 'node:assert';
import { test } from 'node:test';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { startLocal } from 'sns-router/testing';
import { stack } from './app';

test('ships an order once, and parks a typo', async (context) => {
  const aws = await startLocal();
  context.after(() => aws.close());
  const { resolve } = await aws.deploy(stack);
  const [router, seen] = ['Orders', 'Seen'].map((id) => stack.node.findChild(id));
  for (const [id, type] of [
    ['order-1', 'order.placed'],
    ['order-1', 'order.placed'],
    ['order-2', 'order.plcaed'],
  ])
    await aws.publish(router.topic, { id, headers: { type, amount: 40 }, body: { sku: 'a1' } });
  await aws.idle({ timeoutSeconds: 120 });
  const { Count } = await new DynamoDB(aws.clientConfig).scan({ TableName: resolve(seen.tableName) });
  const ids = async (queue) => (await aws.messages(queue)).map(({ id }) => id);
  const dead = await ids(router.queue('fulfilment').deadLetterQueue.queue);
  deepStrictEqual([Count, dead, await ids(router.unmatchedQueue)], [1, [], ['order-2']]);
});
