import { deploy, STACKS } from '../stacks';
import { attributesOf, until } from './local';

export const LONG_ID = 'x'.repeat(600);

/** An idempotent consumer of a queue named `orders`. `send` puts messages with these ids in that queue. */
export async function idempotentConsumer(build, { runtime, sqs, dynamodb }, handler) {
  const { construct, resolve } = await deploy(build, runtime, STACKS['idempotency-table'], 'Consumer');
  const { consume, dynamoDbStore } = build.require('sns-router/client');
  const tableName = resolve(construct.tableName);
  const { QueueUrl } = await sqs.createQueue({ QueueName: 'orders' });
  const idempotency = dynamoDbStore({ tableName, dynamodb });
  const consumer = consume({ queueUrl: QueueUrl, sqs, idempotency, handler });
  const send = async (...ids) => {
    for (const id of ids) {
      await sqs.sendMessage({ QueueUrl, MessageBody: '{}', MessageAttributes: attributesOf({ 'sns-router.id': id }) });
    }
  };
  return { tableName, send, [Symbol.asyncDispose]: () => consumer.stop() };
}

/** Gives the items of two messages that are done, and of one whose handler still runs. */
export async function exerciseConsumer(build, local) {
  let items: unknown;
  await using consumer = await idempotentConsumer(build, local, ({ id }) => id === 'running' && until(() => items));
  await consumer.send('done', LONG_ID, 'running');
  items = await until(async () => {
    const found = await local.items(consumer.tableName);
    return (
      found
        .map(({ state }) => state.S)
        .sort()
        .join() === 'done,done,running' && found
    );
  });
  return { stored: { items } };
}
