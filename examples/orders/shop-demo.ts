import { setTimeout as sleep } from 'node:timers/promises';
import { GetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs';
import type { LocalStack } from '../local';
import { checkout, fulfilment } from './shop';
import type { OrdersStack } from './stack';

const ORDERS = 20;
const MAX_POLLS = 600;

/** Places each order twice, and says how many were shipped. It throws unless each was shipped once. */
export async function shopTwice({ runtime, stack, resolve }: LocalStack<OrdersStack>): Promise<string> {
  const place = checkout(resolve(stack.orders.topic.topicArn));
  const orders = Array.from({ length: ORDERS }, (_, number) => ({ number, total: 50, customer: 'c-1' }));
  await Promise.all([...orders, ...orders].map(place));
  await runtime.idle();

  const QueueUrl = resolve(stack.orders.queue('fulfilment').queueUrl);
  const shipped: number[] = [];
  const consumer = fulfilment(QueueUrl, resolve(stack.shipped.tableName), ({ number }) => shipped.push(number));
  const sqs = new SQSClient();
  for (let polls = 0; polls < MAX_POLLS; polls++) {
    const { Attributes = {} } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
    if (Attributes.ApproximateNumberOfMessages === '0' && Attributes.ApproximateNumberOfMessagesNotVisible === '0')
      break;
    await sleep(50);
  }
  await consumer.stop();

  const result = `${ORDERS} orders were each published twice, and the idempotent consumer shipped ${shipped.length}.`;
  if (shipped.length !== ORDERS || new Set(shipped).size !== ORDERS) throw new Error(result);
  return result;
}
