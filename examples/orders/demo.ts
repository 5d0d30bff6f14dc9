// `npm start`: runs the example stack on this machine, publishes to it, and reads back from the queues where each
// message went. It fails if any message is not where it should be.

import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { DeleteMessageBatchCommand, type Message, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { columns, print } from '../../lib/cli/terminal/output';
import type { Runtime } from '../../lib/local/runtime';
import { runLocally } from '../local';
import { subscriptionIsDeleted } from './drift-demo';
import { teamSubscribes } from './live-topic-demo';
import { refundsFollowSlips } from './refund-demo';
import routes from './routes';
import { shopTwice } from './shop-demo';
import { OrdersStack } from './stack';
import trackingRoutes from './tracking-routes';
import { attributesOf, type Kind, TRAFFIC } from './traffic';
import { splitOrder } from './warehouse-demo';

const TABLES = { orders: routes, tracking: trackingRoutes };

interface Arrival {
  readonly queue: string;
  readonly message: Message;
}

async function main(): Promise<void> {
  print('Running the example stack on a local stand-in for AWS.', '');
  const local = await runLocally((app) => new OrdersStack(app, 'SnsRouterOrders'));
  const { runtime, stack, resolve } = local;
  try {
    const senders = new Map<string | undefined, string>();
    const types = new Map<string, Record<string, string>>();
    runtime.on('event', (event) => {
      if (event.type === 'enqueued') senders.set(event.messageId, event.sender === 'sns' ? 'SNS' : 'Lambda');
      if (event.type === 'metric' && event.dimensions.Type)
        types.set(JSON.stringify(event.dimensions), event.dimensions);
    });

    const sns = new SNSClient();
    for (const kind of TRAFFIC) await publish(sns, resolve(stack[kind.router].topic.topicArn), kind);
    await runtime.idle();
    const firing = runtime.alarms().filter(({ state }) => state === 'ALARM');

    const sqs = new SQSClient();
    const arrivals: Arrival[] = [];
    for (const name of ['orders', 'tracking'] as const) {
      const destinations = new Set(TABLES[name].definition.routes.flatMap(({ to }) => to ?? []));
      for (const queue of [...destinations, 'unmatched']) {
        const { queueUrl } = queue === 'unmatched' ? stack[name].unmatchedQueue : stack[name].queue(queue);
        for (const message of await drain(sqs, resolve(queueUrl))) arrivals.push({ queue, message });
      }
    }

    const results = TRAFFIC.map((kind) => outcome(kind, arrivals, senders));
    print(...columns([['ROUTER', 'MESSAGE', 'SENT', 'FOUND IN (BY WAY OF)'], ...results.map(({ row }) => row)]));
    print('', 'Metrics:', ...columns(metricRows(runtime, [...types.values()]), '  '));
    print('', 'Alarms firing:', ...firing.map(({ description }) => `  ${description}`));

    const wrong = results.filter(({ right }) => !right).length;
    const alarmed = firing.some(({ logicalId }) => logicalId.includes('Unroutable'));
    if (wrong > 0 || !alarmed)
      throw new Error(`${wrong} kinds of message went astray, and the alarm fired: ${alarmed}.`);
    print('', 'Every message is where the tables say, and none vanished.', await shopTwice(local));
  } finally {
    await runtime.close();
  }
  print('', ...(await subscriptionIsDeleted()));
  print('', ...(await refundsFollowSlips()));
  print('', ...(await teamSubscribes()));
  print('', ...(await splitOrder()));
  print('', 'To see this stack in a browser, with traffic and an incident to repair, run: npm run demo:console');
}

async function publish(sns: SNSClient, TopicArn: string, { label, headers, count }: Kind): Promise<void> {
  const MessageAttributes = attributesOf(headers);
  for (let sent = 0; sent < count; sent++)
    await sns.send(new PublishCommand({ TopicArn, Message: label, MessageAttributes }));
}

async function drain(sqs: SQSClient, QueueUrl: string): Promise<Message[]> {
  const { Messages = [] } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
  if (Messages.length === 0) return [];
  const Entries = Messages.map(({ ReceiptHandle }, at) => ({ Id: String(at), ReceiptHandle }));
  await sqs.send(new DeleteMessageBatchCommand({ QueueUrl, Entries }));
  return [...Messages, ...(await drain(sqs, QueueUrl))];
}

function outcome(
  kind: Kind,
  arrivals: readonly Arrival[],
  senders: ReadonlyMap<string | undefined, string>,
): { row: string[]; right: boolean } {
  const own = arrivals.filter(({ message }) => message.Body === kind.label);
  const places = own.map(({ queue, message }) => `${queue} (${senders.get(message.MessageId)})`);
  const found = [...new Set(places)].map((place) => `${places.filter((each) => each === place).length} in ${place}`);
  const complete = kind.expected.every((name) => own.filter(({ queue }) => queue === name).length === kind.count);
  return {
    row: [kind.router, kind.label, String(kind.count), found.join(', ') || 'no queue'],
    right: complete && own.length === kind.count * kind.expected.length,
  };
}

function metricRows({ metrics }: Runtime, types: readonly Record<string, string>[]): string[][] {
  const row = (name: string, dimensions: Record<string, string>): string[] => [
    dimensions.Router ?? '',
    dimensions.Type ? `${name}, type ${dimensions.Type}` : name,
    String(metrics.sum('SnsRouter', name, dimensions)),
  ];
  return [
    ...types.map((each) => row('Unroutable', each)),
    ...['Dropped', 'Rescued'].map((name) => row(name, { Router: 'orders' })),
  ].sort();
}

main().catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
