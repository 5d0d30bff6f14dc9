import { join } from 'node:path';
import { fieldsOf } from '../observe/json-fields';
import { constructMetrics } from '../observe/metrics';
import { deploy, router, STACKS, synthesize, TABLE, TABLE_FILE } from '../stacks';
import { attributesOf } from './local';

const QUEUE_BYTES = 1024 * 1024;
const MESSAGES_FILE = join(__dirname, '../inputs/messages.jsonl');

const padding = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`a${at}`, 'x']));
export const withRoute = (route, table = TABLE) => ({ ...table, routes: [route, ...table.routes] });
export const REFUNDS = { name: 'refunds', when: { type: 'refunded' }, to: 'review' };

/** The policy of `bulk` outgrows the plan parameter, which then holds its digest. */
export const BULKY_TABLE = {
  headers: { type: 'string' },
  routes: [
    { name: 'bulk', when: { type: Array.from({ length: 100 }, (_, at) => `${at}`.padEnd(90, '.')) }, to: 'bulk' },
    { name: 'placed', when: { type: 'placed' }, to: 'ledger' },
  ],
};

export const manifestOutput = (outputs) => Object.entries(outputs).find(([key]) => key.includes('SnsRouterManifest'));
const planOf = ({ Resources }) =>
  Object.entries(Resources).find(([id]) => id.startsWith('RouterHandlerPlan'))[1].Properties;

export function planValue(build) {
  using stack = synthesize(build, (kit) => router(kit, {}, BULKY_TABLE), 'Plan');
  return planOf(stack.template).Value;
}

/** Parks a message in each form, raises each metric, and runs each command that takes a stack. */
export async function exerciseRouter(build, local) {
  const { runtime, sqs, ssm } = local;
  const define = STACKS['own-topic-and-queues'];
  const { construct, outputs } = await deploy(build, runtime, define);
  const output = manifestOutput(outputs);
  const manifest = JSON.parse(output[1]);
  const directory = (await ssm.getParameters({ Names: manifest.directory })).Parameters;
  const publish = (...message) => local.publish(manifest.topicArn, ...message);

  await publish({ type: 'refunded', amount: 12.5 }, 'raw', { Subject: 'A refund' });
  await publish({ type: 'refunded', ...padding(9) }, 'envelope');
  await publish({ type: 'placed', ...padding(10) }, 'partly delivered');
  await publish({ type: 'ping' }, 'dropped');
  await publish({ type: 'shipped', note: 'a "quote" hides it from SNS' }, 'rescued');
  const bare = envelopeOf(manifest, { type: 'refunded', ...padding(9) }, 'no note ');
  const MessageBody = bare.replace('no note ', `no note ${'x'.repeat(QUEUE_BYTES - 10 - bare.length)}`);
  await sqs.sendMessage({ QueueUrl: manifest.fallback, MessageBody });
  await runtime.idle();
  const parked = await local.drain(manifest.unmatched);
  for (const message of parked) await sqs.sendMessage({ QueueUrl: manifest.unmatched, ...message });

  const { review } = JSON.parse(directory[0].Value);
  const dead = envelopeOf(manifest, { type: 'shipped' }, 'dead-lettered');
  await sqs.sendMessage({ QueueUrl: manifest.fallbackDlq, MessageBody: dead });
  await sqs.sendMessage({ QueueUrl: review.subscriptionDlq, MessageBody: 'dead-lettered' });
  const fields = [];
  const run = async (label, ...args) => {
    const [command] = label.split(' ');
    const stack = command === 'probe' ? [] : ['--stack', 'Shop'];
    fields.push(...fieldsOf(label, await build.json(command, ...args, ...stack, '--endpoint', runtime.endpoint)));
  };
  await run('status');
  await run('unmatched');
  await run('redrive', TABLE_FILE);
  await run('redrive (destination)', '--destination', 'review');
  await run('publish', 'type=shipped');
  await run('publish (file)', '--file', MESSAGES_FILE);
  await run('probe', TABLE_FILE, '--wait', '1');
  runtime.faults.failEntry = ({ service }) => service === 'sns';
  await run('publish (failing)', '--file', MESSAGES_FILE);
  delete runtime.faults.failEntry;
  await sqs.deleteQueue({ QueueUrl: review.subscriptionDlq });
  await run('status (queue gone)');

  // While a rule change settles, the router Lambda repeats what SNS may or may not have delivered.
  await deploy(build, runtime, (kit) => define(kit, withRoute({ ...REFUNDS, to: 'audit' })));
  await publish({ type: 'refunded' }, 'repeated');
  await runtime.idle();

  return {
    fields,
    metrics: constructMetrics(construct.metricUnroutable(), construct.metricUnroutable('placed')),
    stored: {
      manifest: { output: output[0], value: output[1] },
      directory: directory.map(({ Name, Value }) => ({ Name, Value })),
      parked,
    },
  };
}

function envelopeOf({ topicArn: TopicArn }, headers, Message) {
  const attributes = Object.entries(attributesOf(headers));
  return JSON.stringify({
    Type: 'Notification',
    MessageId: crypto.randomUUID(),
    TopicArn,
    Message,
    Timestamp: new Date().toISOString(),
    MessageAttributes: Object.fromEntries(
      attributes.map(([name, { DataType, StringValue }]) => [name, { Type: DataType, Value: StringValue }]),
    ),
  });
}
