// A message arrives where it would on AWS, or `idle()` fails.

import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { SNS } from '@aws-sdk/client-sns';
import * as cdk from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { inlineFunction } from '../local/stacks';
import { startKit } from '../support/kit';

const { aws_sns: sns, aws_sqs: sqs, aws_events: events, aws_events_targets: targets } = cdk;
const { SqsDestination, EventBridgeDestination } = cdk.aws_lambda_destinations;
const CODE = `exports.handler = async ({ Records: [{ Sns }] }) => { if (Sns.Message === 'bad') throw new Error('no'); return 7; }`;
const schedule = events.Schedule.cron({ minute: '0', hour: '3' });

async function start() {
  const stack = new cdk.Stack(new cdk.App(), 'Shop');
  return { stack, topic: new sns.Topic(stack, 'Topic'), ...(await startKit()) };
}

it("sends an asynchronous invocation's outcome to the function's destinations and dead-letter queue", async () => {
  const { aws, bodies, stack, topic } = await start();
  const [good, bad, deadLetterQueue] = ['Good', 'Bad', 'Dead'].map((id) => new sqs.Queue(stack, id));
  const [onSuccess, onFailure] = [good, bad].map((queue) => new SqsDestination(queue));
  const fn = inlineFunction(stack, CODE, { onSuccess, onFailure, deadLetterQueue, retryAttempts: 1 });
  topic.addSubscription(new cdk.aws_sns_subscriptions.LambdaSubscription(fn));
  await aws.deploy(stack);
  for (const body of ['fine', 'bad']) await aws.publish(topic, { body });
  const records = async (queue) => (await bodies(queue)).map((body) => JSON.parse(body));
  expect(await records(good)).toMatchObject([{ responsePayload: 7 }]);
  expect(await records(bad)).toMatchObject([
    { requestContext: { approximateInvokeCount: 2 }, responsePayload: { errorMessage: 'no' } },
  ]);
  expect(await aws.messages(deadLetterQueue)).toMatchObject([
    { headers: { ErrorMessage: 'no' }, body: expect.stringContaining('"Message":"bad"') },
  ]);
});

it('refuses a message that has a body of its own for functions', async () => {
  const { aws, stack, topic } = await start();
  topic.addSubscription(new cdk.aws_sns_subscriptions.LambdaSubscription(inlineFunction(stack, CODE)));
  const TopicArn = (await aws.deploy(stack)).resolve(topic.topicArn);
  const publish = (bodies) =>
    new SNS(aws.clientConfig).publish({ TopicArn, MessageStructure: 'json', Message: JSON.stringify(bodies) });
  await publish({ default: 'a', email: 'b' });
  await expect(publish({ default: 'a', lambda: 'b' })).rejects.toThrow('another body than queues');
});

it('fails when a failure would go to an event bus', async () => {
  const { aws, stack, topic } = await start();
  const fn = inlineFunction(stack, CODE, { onFailure: new EventBridgeDestination(new events.EventBus(stack, 'Bus')) });
  topic.addSubscription(new cdk.aws_sns_subscriptions.LambdaSubscription(fn));
  await aws.deploy(stack);
  await aws.publish(topic, { body: 'fine' });
  await aws.idle();
  await aws.publish(topic, { body: 'bad' });
  await expect(aws.idle()).rejects.toThrow('would reach Shop/Bus');
});

it("sends a schedule's event to a queue and a topic, and fails for a schedule that is skipped", async () => {
  const { aws, bodies, stack, topic } = await start();
  const queue = new sqs.Queue(stack, 'Queue');
  topic.addSubscription(new cdk.aws_sns_subscriptions.SqsSubscription(queue));
  const message = (to) => ({ message: events.RuleTargetInput.fromObject({ to }) });
  new events.Rule(stack, 'Rule', {
    schedule,
    targets: [new targets.SqsQueue(queue, message('queue')), new targets.SnsTopic(topic, message('topic'))],
  });
  await aws.deploy(stack);
  await aws.runSchedules();
  expect(await bodies(queue)).toEqual(['{"to":"queue"}', '{"to":"topic"}']);

  const stream = new cdk.aws_kinesis.Stream(stack, 'Stream');
  new events.Rule(stack, 'Streamed', { schedule, targets: [new targets.KinesisStream(stream)] });
  await aws.deploy(stack);
  await aws.runSchedules();
  await expect(aws.idle()).rejects.toThrow('It is time for Shop/Streamed');
});

it('fails for a write to a table whose stream has a reader, but not when reset empties it', async () => {
  const { aws, stack } = await start();
  const table = new cdk.aws_dynamodb.TableV2(stack, 'Table', {
    partitionKey: { name: 'id', type: 'S' },
    sortKey: { name: 'n', type: 'N' },
    dynamoStream: 'KEYS_ONLY',
  });
  const source = new cdk.aws_lambda_event_sources.DynamoEventSource(table, { startingPosition: 'LATEST' });
  inlineFunction(stack, CODE, { events: [source] });
  const TableName = (await aws.deploy(stack)).resolve(table.tableName);
  const db = new DynamoDB(aws.clientConfig);
  await db.scan({ TableName });
  await aws.idle();
  for (let n = 0; n < 30; n++) await db.putItem({ TableName, Item: { id: { S: 'a' }, n: { N: String(n) } } });
  await expect(aws.idle()).rejects.toThrow(/A change to the table Shop-Table.* would reach Shop\/Function/);
  await aws.reset();
  await aws.idle();
  expect((await db.scan({ TableName })).Items).toEqual([]);
});
