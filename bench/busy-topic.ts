// A router that watches 145 subscriptions, with a day's counts of 500 types, and 10,000 parked messages. The
// subscriptions are a real topic's where its recording is beside the checkout, and else made up.

import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { PublishBatchCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import { Stack } from 'aws-cdk-lib';
import { defineRoutes } from 'sns-router';
import { ContentRouter } from 'sns-router/cdk';
import { runLocally } from '../examples/local';
import { journalKey, TrafficTable } from '../lib/aws/traffic-table';
import { HOUR_MILLIS, hourOf, Tally } from '../lib/formats/counts';
import { connect } from '../lib/operations/connection/aws';
import { findRouter } from '../lib/operations/deployed/find-router';
import { chunks } from '../lib/util/collections';
import { hasShared, readShared } from '../test/support/shared';
import { times } from './measure';

interface Subscription {
  readonly queue: string;
  readonly scope?: string;
  readonly policy?: { readonly eventType?: readonly unknown[] } | null;
}

const [TYPES, UNTAKEN_TYPES, PARKED] = [500, 100, 10_000];
const FROM_SNS = {
  Effect: 'Allow',
  Principal: { Service: 'sns.amazonaws.com' },
  Action: 'sqs:SendMessage',
  Resource: '*',
};

/** `use` gets the flags that aim a command at it. */
export async function withBusyTopic<T>(use: (flags: readonly string[]) => Promise<T>): Promise<T> {
  const subscriptions: Subscription[] = hasShared
    ? readShared('real-topic.json')
    : times(145, (at) => ({
        queue: `team${at % 61}-q${at}`,
        policy: { eventType: times(3, (own) => `type.${at * 3 + own}`) },
      }));
  const { runtime } = await runLocally((app) => {
    const stack = new Stack(app, 'Busy');
    const routes = defineRoutes({ headers: { eventType: 'string' }, typeHeader: 'eventType', routes: [] });
    new ContentRouter(stack, 'Router', { routes, routerName: 'events', discoverSubscriptions: true });
    return stack;
  });
  try {
    const { topicArn: TopicArn, stateTable } = await findRouter(connect({}), { stack: 'Busy' });
    const [sns, sqs] = [new SNSClient(), new SQSClient()];
    for (const { queue, policy, scope = 'MessageAttributes' } of subscriptions) {
      await sqs.send(
        new CreateQueueCommand({ QueueName: queue, Attributes: { Policy: JSON.stringify({ Statement: FROM_SNS }) } }),
      );
      const Endpoint = TopicArn.replace(':sns:', ':sqs:').replace(/[^:]+$/, queue);
      const Attributes = policy ? { FilterPolicy: JSON.stringify(policy), FilterPolicyScope: scope } : undefined;
      await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint, Attributes }));
    }
    await runtime.runSchedules();

    const wanted = subscriptions.flatMap(
      ({ policy }) => (Object.keys(policy ?? {}).length === 1 && policy?.eventType) || [],
    );
    const taken = [...new Set(wanted.filter((type) => typeof type === 'string'))].slice(0, TYPES - UNTAKEN_TYPES);
    const untaken = times(PARKED, (at) => `unheard-of.event.v${at % (TYPES - taken.length)}`);
    for (const some of chunks([...taken, ...untaken], 10)) {
      const PublishBatchRequestEntries = some.map((eventType, at) => ({
        Id: String(at),
        Message: JSON.stringify({ eventType }),
        MessageAttributes: { eventType: { DataType: 'String', StringValue: eventType } },
      }));
      await sns.send(new PublishBatchCommand({ TopicArn, PublishBatchRequestEntries }));
    }
    await runtime.idle();
    await repeatCounts(new TrafficTable(new DynamoDBClient(), stateTable));
    return await use(['--stack', 'Busy', '--endpoint', runtime.endpoint]);
  } finally {
    await runtime.close();
  }
}

/** As if each of the 23 hours before had had the same traffic. */
async function repeatCounts(table: TrafficTable): Promise<void> {
  const tally = new Tally();
  for await (const piece of table.read(hourOf(Date.now() - HOUR_MILLIS), Date.now())) tally.merge(piece);
  const { receivers, rows } = tally.stored();
  for (let ago = 1; ago < 24; ago++) {
    const earlier = new Tally();
    earlier.merge({ receivers, rows: rows.map(([type, at, ...rest]) => [type, at - ago * HOUR_MILLIS, ...rest]) });
    await table.append(journalKey(), earlier.compressed());
  }
}
