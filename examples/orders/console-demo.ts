// `npm run demo:console`: runs the example stack on this machine with an incident in it, and serves its console.

import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { Duration } from 'aws-cdk-lib';
import { sqsHandler } from 'sns-router/client';
import { journalKey, TrafficTable } from '../../lib/aws/traffic-table';
import { print } from '../../lib/cli/terminal/output';
import { interrupted } from '../../lib/cli/terminal/progress';
import { DROPPED, HOUR_MILLIS, Tally } from '../../lib/formats/counts';
import { connect } from '../../lib/operations/connection/aws';
import { findRouter } from '../../lib/operations/deployed/find-router';
import { runLocally } from '../local';
import { OrdersStack } from './stack';
import { attributesOf, type Kind, TRAFFIC } from './traffic';

// The page is in the build.
const { startConsole } = require('../../dist/console/server') as typeof import('../../lib/console/server');

const STACK = 'SnsRouterOrders';
const AS_TEXT: Kind = {
  label: 'an amount as text',
  router: 'orders',
  headers: { type: 'order.placed', amount: '18000', customer: 'c-3' },
  count: 2,
  expected: ['unmatched'],
};

async function main(): Promise<void> {
  print('Running the example stack on a local stand-in for AWS.');
  const archive = { retention: Duration.days(7) };
  // A failed message is tried again at once, so it is soon a dead letter.
  const { runtime, stack, resolve } = await runLocally(
    (app) => new OrdersStack(app, STACK, { archive }),
    {},
    { maxVisibilitySeconds: 0 },
  );
  const refunds = [...runtime.queues.values()].find(
    ({ arn }) => arn === resolve(stack.orders.queue('refunds').queueArn),
  );
  const handler = (): never => {
    throw new Error('The payment provider answered 503.');
  };
  if (refunds) runtime.attach(refunds, sqsHandler({ handler, onError() {} }));

  const sns = new SNSClient();
  let number = 4700;
  for (const { router, label, headers, count } of [...TRAFFIC, AS_TEXT]) {
    for (let sent = 0; sent < count; sent++) {
      const MessageAttributes = attributesOf({
        ...headers,
        ...(Object.keys(headers).length > 0 && { 'sns-router.id': `order-${++number}` }),
      });
      const Message = JSON.stringify({ orderId: number, note: label });
      await sns.send(
        new PublishCommand({ TopicArn: resolve(stack[router].topic.topicArn), Message, MessageAttributes }),
      );
    }
  }
  await runtime.idle();
  await countEarlierHours();

  const aws = { endpoint: runtime.endpoint };
  const page = await startConsole({
    aws,
    stacks: [{ stack: STACK }],
    waits: { pollSeconds: 0 },
    allowRepairs: true,
    port: 0,
  });
  const stopped = interrupted();
  print(
    '',
    `Open ${page.url}`,
    '',
    'The router "orders" has parked messages and dead letters to repair, and you can trace order-4711.',
    "This hour's traffic was really published. The counts of the hours before it are made up.",
    'Ctrl-C stops it.',
  );
  await stopped;
  await page.close();
  await runtime.close();
}

/** A day of ordinary trade, busiest in the afternoon. */
async function countEarlierHours(): Promise<void> {
  const tally = new Tally();
  for (let ago = 1; ago <= 24; ago++) {
    const at = Date.now() - ago * HOUR_MILLIS;
    const share = 0.7 - 0.5 * Math.cos(((new Date(at).getUTCHours() - 3) * Math.PI) / 12);
    for (const { router, headers, count, expected } of TRAFFIC) {
      if (router !== 'orders' || expected.includes('unmatched')) continue;
      const counted = { type: String(headers.type), at, receivers: expected.length > 0 ? expected : [DROPPED] };
      for (let times = Math.round(count * share); times > 0; times--) tally.add(counted);
    }
  }
  const { stateTable } = await findRouter(connect({}), { stack: STACK, router: 'orders' });
  await new TrafficTable(new DynamoDBClient(), stateTable).append(journalKey(), tally.compressed());
}

main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
