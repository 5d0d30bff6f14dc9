import { SetSubscriptionAttributesCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, DeleteQueueCommand, SetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { CfnOutput, Fn } from 'aws-cdk-lib';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';
import { discoveringRouter } from '../support/subscribers';

const urlOf = (router, name) => router.manifest.unmatched.replace(/[^/]+$/, name);
const policyFor = (source) =>
  JSON.stringify({
    Statement: [
      {
        Effect: 'Allow',
        Principal: '*',
        Action: 'SQS:Send*',
        Resource: '*',
        Condition: { ArnLike: { 'AWS:SourceArn': source } },
      },
    ],
  });

it.each([true, false])(
  'names each subscriber whose deliveries fail, and why (discovery: %s)',
  async (discoverSubscriptions) => {
    const router = await discoveringRouter(tableWith(), { discoverSubscriptions });
    const { sqs } = router;
    const teams = {};
    for (const name of ['healthy', 'wildcard', 'deleted', 'moved', 'keyed', 'denying'])
      teams[name] = await router.subscribe(name, name === 'deleted' ? undefined : { type: ['placed'] });
    const set = (name, Attributes) =>
      sqs.send(new SetQueueAttributesCommand({ QueueUrl: urlOf(router, name), Attributes }));
    await set('wildcard', { Policy: policyFor('arn:aws:sns:*') });
    await router.check();
    expect(await router.json('status')).toMatchObject({
      status: 0,
      routers: [{ deliveries: { failing: [], unchecked: 0 } }],
    });

    await sqs.send(new DeleteQueueCommand({ QueueUrl: urlOf(router, 'deleted') }));
    await set('moved', { Policy: policyFor(`${router.topicArn}-other`) });
    await set('keyed', { KmsMasterKeyId: 'alias/aws/sqs' });
    await sqs.send(new CreateQueueCommand({ QueueName: 'dlq', Attributes: { Policy: policyFor(router.topicArn) } }));
    const AttributeValue = JSON.stringify({ deadLetterTargetArn: router.arnOf('dlq') });
    await router.sns.send(
      new SetSubscriptionAttributesCommand({
        SubscriptionArn: teams.denying.arn,
        AttributeName: 'RedrivePolicy',
        AttributeValue,
      }),
    );
    router.runtime.faults.denyQueue = (name) => name === 'denying';
    await router.publishTypes('placed');

    const { status, routers } = await router.json('status');
    expect([
      status,
      Object.fromEntries(routers[0].deliveries.failing.map(({ name, problem }) => [name, problem])),
    ]).toEqual([1, { deleted: 'queue-deleted', moved: 'queue-policy', keyed: 'queue-key', denying: 'dead-letters' }]);
    expect((await router.run('status')).stdout).toContain('SNS cannot deliver to deleted: its queue does not exist.');
  },
);

it("names the one of a destination's subscribers that fails, although they share a dead-letter queue", async () => {
  const router = await operatedRouter(tableWith(), (stack) => {
    const subscribers = ['one', 'two'].map(
      (queueName) => new SqsSubscription(new Queue(stack, queueName, { queueName })),
    );
    return { destinations: { orders: { subscribers } } };
  });
  await router.sqs.send(new DeleteQueueCommand({ QueueUrl: urlOf(router, 'two') }));
  await router.publish({ type: 'placed' });
  await router.runtime.idle();
  expect((await router.json('status')).routers[0].deliveries.failing).toMatchObject([
    { name: 'two', destination: 'orders' },
  ]);
});

it('says that the last deploy was rolled back, until the next one', async () => {
  const router = await operatedRouter(tableWith());
  const failing = (stack) => void new CfnOutput(stack, 'Broken', { value: Fn.importValue('nothing') });
  await expect(router.redeploy(tableWith(REFUNDS), failing)).rejects.toThrow('rolled back');
  expect(await router.run('status')).toMatchObject({ status: 0, stdout: expect.stringContaining('was rolled back') });
  expect((await router.json('status')).routers[0].stack).toMatchObject({ failed: false, rolledBack: true });
  await router.redeploy(tableWith(REFUNDS));
  expect((await router.run('status')).stdout).not.toContain('rolled back');
});
