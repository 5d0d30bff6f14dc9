// Users' stacks. Every release's fixtures were recorded from these, so add new ones and leave these as they are.

import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const TABLE_FILE = join(__dirname, 'inputs/routes.json');
export const NEXT_TABLE_FILE = join(__dirname, 'inputs/next-routes.json');
export const [TABLE, NEXT_TABLE] = [TABLE_FILE, NEXT_TABLE_FILE].map((file) => JSON.parse(readFileSync(file, 'utf8')));
export const JWT = { issuer: 'https://issuer.test', audience: 'app' };

const WIDEST_TABLE = {
  headers: { type: 'string' },
  routes: Array.from({ length: 58 }, (_, at) => ({ name: `r${at}`, when: { type: `t${at}` }, to: `d${at}` })),
};

export function router({ stack, ContentRouter, defineRoutes }, props = {}, table = TABLE) {
  return new ContentRouter(stack, 'Router', { routes: defineRoutes(table), ...props });
}

export const STACKS = {
  standard: (kit) => router(kit),
  fifo: (kit) => router(kit, { fifo: true }),
  'no-safety-net': (kit) => router(kit, { safetyNet: false }),
  encrypted: (kit) => router(kit, { encryptionKey: new kit.cdk.aws_kms.Key(kit.stack, 'Key') }),
  'own-topic-and-queues': (kit, table = TABLE) =>
    router(
      kit,
      {
        topic: new kit.cdk.aws_sns.Topic(kit.stack, 'Topic'),
        alarmTopic: new kit.cdk.aws_sns.Topic(kit.stack, 'Pager'),
        destinations: {
          review: { queue: new kit.cdk.aws_sqs.Queue(kit.stack, 'Queue') },
          ledger: { queueProps: { queueName: 'ledger' }, rawMessageDelivery: false },
        },
      },
      table,
    ),
  // With its alarm topic, 498 of a stack's 500 resources.
  '58-destinations': (kit) => router(kit, { alarmTopic: new kit.cdk.aws_sns.Topic(kit.stack, 'Pager') }, WIDEST_TABLE),
  'filtered-subscription': ({ stack, cdk, FilteredSubscription }) =>
    new FilteredSubscription(stack, 'Copy', {
      topic: new cdk.aws_sns.Topic(stack, 'Topic'),
      queue: new cdk.aws_sqs.Queue(stack, 'Queue'),
      headers: { type: 'string' },
      when: { type: 'placed' },
    }),
  'idempotency-table': ({ stack, IdempotencyTable }) => new IdempotencyTable(stack, 'Seen'),
  'worker-pool': ({ stack, WorkerPool }) => new WorkerPool(stack, 'Pool', { services: ['echo'] }),
  signalling: ({ stack, Signalling }, jwks?) =>
    new Signalling(stack, 'Chat', { jwt: { ...JWT, jwks }, types: ['chat'] }),
};

/** Calls `define` with a new stack and the build's exports. Dispose of the result to remove its cloud assembly. */
export function synthesize(build, define, name = 'Shop') {
  const cdk = build.require('aws-cdk-lib');
  const outdir = mkdtempSync(join(tmpdir(), 'sns-router-release-'));
  const app = new cdk.App({ outdir });
  const stack = new cdk.Stack(app, name);
  const construct = define({ cdk, stack, ...build.require('sns-router'), ...build.require('sns-router/cdk') });
  const { template } = app.synth().getStackByName(name);
  return { stack, construct, template, outdir, [Symbol.dispose]: () => rmSync(outdir, { recursive: true }) };
}

/** Creates or updates the stack. `resolve` gives the deployed value of a token. */
export async function deploy(build, runtime, define, name = 'Shop') {
  using synthesized = synthesize(build, define, name);
  const { stack, construct, template, outdir } = synthesized;
  const deployed = await runtime.deploy(outdir, name);
  const resolve = (token) => deployed.resolve(stack.resolve(token));
  return { construct, template, outputs: deployed.outputs, resolve };
}
