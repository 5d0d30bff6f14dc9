import { randomUUID } from 'node:crypto';
import { SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { defineRoutes } from 'sns-router';
import { print } from '../lib/cli/terminal/output';
import { hasShared, readShared } from '../test/support/shared';
import { batchOf, parseBoth, timeBeside, withRouter } from './function';
import { type Result, seeded, times } from './measure';

interface Recorded {
  readonly queue: string;
  readonly scope?: string;
  readonly policy?: { readonly eventType?: readonly unknown[] } | null;
}

/** The router Lambda with an empty table, on a real topic whose subscriptions are recorded beside the checkout. */
export async function discoveryBenchmark(): Promise<Result[]> {
  if (!hasShared) {
    print('discovery: skipped, as there is no folder "shared" beside the checkout.');
    return [];
  }
  const recorded: Recorded[] = readShared('real-topic.json');
  // Only types that some subscription takes whatever else the message holds: parking is timed by its call to SQS.
  const typesOf = (some: readonly Recorded[]): unknown[] =>
    some
      .flatMap(({ policy }) => (Object.keys(policy ?? {}).length === 1 && policy?.eventType) || [])
      .filter((type) => typeof type === 'string');
  const onAttributes = new Set(typesOf(recorded.filter(({ scope }) => scope !== 'MessageBody')));
  const all = [...new Set(typesOf(recorded))];
  const routes = defineRoutes({ headers: { eventType: 'string' }, typeHeader: 'eventType', routes: [] });

  return withRouter(
    routes,
    async (deployed) => {
      const { runtime, topicArn: TopicArn } = deployed;
      const sns = new SNSClient(runtime.clientConfig);
      for (const { queue, policy, scope = 'MessageAttributes' } of recorded) {
        const Endpoint = TopicArn.replace(':sns:', ':sqs:').replace(/[^:]+$/, queue);
        const filter = policy && { FilterPolicy: JSON.stringify(policy), FilterPolicyScope: scope };
        const Attributes = { ...filter, RawMessageDelivery: 'true' };
        await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint, Attributes }));
      }
      await runtime.runSchedules();
      const results = (what: string, types: readonly unknown[]): Promise<Result[]> =>
        timeBeside(what, parseBoth, deployed, batchOf(messagesOf(types)));
      return [
        ...(await results(`${recorded.length} discovered subscriptions, beside parsing envelope and body`, all)),
        ...(await results(
          'on the types that only a body filter takes',
          all.filter((type) => !onAttributes.has(type)),
        )),
      ];
    },
    true,
  );
}

/** Bodies of about 300 bytes. */
function messagesOf(types: readonly unknown[]): { body: object; attributes: object }[] {
  const random = seeded(5);
  return times(1000, () => {
    const eventType = types[random(types.length)];
    const identifiers = times(3, () => ({ type: 'id', value: randomUUID() }));
    return {
      body: { eventType, version: 1, occurredAt: new Date().toISOString(), identifiers },
      attributes: { eventType: { Type: 'String', Value: eventType } },
    };
  });
}
