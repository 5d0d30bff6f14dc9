import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { FilteredSubscription, IdempotencyTable, Signalling, WorkerPool } from '../../lib/cdk';

// A changed id replaces a resource, and with it what the resource holds.
it.each(
  Object.entries({
    'worker-pool': (stack) => new WorkerPool(stack, 'It', { services: ['a'] }),
    signalling: (stack) => new Signalling(stack, 'It', { jwt: { issuer: 'https://issuer.test', audience: 'app' } }),
    'idempotency-table': (stack) => new IdempotencyTable(stack, 'It'),
    'filtered-subscription': (stack) =>
      new FilteredSubscription(stack, 'It', {
        topic: new Topic(stack, 'Topic'),
        queue: new Queue(stack, 'Queue'),
        headers: { type: 'string' },
        when: { type: 'a' },
      }),
  }),
)('%s keeps the logical ids of the first release', async (name, build) => {
  const stack = new Stack(new App(), 'Test');
  build(stack);
  const { Resources, Outputs = {} } = Template.fromStack(stack).toJSON();
  const ids = [...Object.keys(Resources), ...Object.keys(Outputs)].sort();
  await expect(`${ids.join('\n')}\n`).toMatchFileSnapshot(`logical-ids/${name}.txt`);
});
