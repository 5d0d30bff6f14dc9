// Every command under `grantInspect` and under `grantRepair`, and nothing else.

import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { DeleteMessageBatchCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { runCommand, tempFile } from '../support/command';
import { withId } from '../support/consumer';
import { sendAll } from '../support/queues';
import { deploySynthesized, receiveAll } from '../support/runtime';
import { REFUNDS, tableWith } from '../support/stack-command';
import { discoveringRouter } from '../support/subscribers';

/** The console's requests are tested under `grantInspect` with its server. */
const OTHERS = ['check', 'console', 'dev', 'graph'];
const LEAVING = { name: 'old', when: { type: 'old' }, to: 'leaving' };
const FAR = { name: 'far', when: { type: 'far' }, to: 'far' };

/** A router with every kind of queue occupied, and a role for each grant. */
async function incident(withOther = false) {
  const router = await discoveringRouter(tableWith(LEAVING));
  const deploy = async (table) => {
    const outdir = join(dirname(tempFile('empty', '')), 'cdk.out');
    const stack = new Stack(new App({ outdir }), 'Test');
    const ours = new ContentRouter(stack, 'Router', {
      routes: defineRoutes(table),
      routerName: 'test',
      discoverSubscriptions: true,
      registeredRoutes: { path: '/shop/claims' },
      encryptionKey: new Key(stack, 'Key'),
      archive: { retention: Duration.days(30) },
      destinations: { far: { topic: new Topic(stack, 'Far') }, orders: { group: 'shop' } },
    });
    const other =
      withOther && new ContentRouter(stack, 'Other', { routes: defineRoutes(tableWith()), routerName: 'other' });
    const role = (roleName) => new Role(stack, roleName, { roleName, assumedBy: new AccountRootPrincipal() });
    ours.grantInspect(role('inspect'));
    ours.grantRepair(role('repair'));
    if (other) other.grantRepair(role('other'));
    return { ours, other, outdir, resolve: (await deploySynthesized(router.runtime, stack)).valueOf };
  };
  await deploy(tableWith(FAR, LEAVING));
  await router.check();
  for (const type of ['placed', 'far', 'old', 'refunded', 'junk', 'paid'])
    await router.publish({ type, 'sns-router.id': type }, type);
  await router.publish({ type: 'placed', amount: '12', 'sns-router.id': 'typed' });
  await router.runtime.idle();
  const table = tableWith(FAR, REFUNDS);
  const { ours, other, resolve, outdir } = await deploy(table);
  const team = await router.subscribe('team', { type: ['paid'] });
  await router.check();
  const orders = resolve(ours.queue('orders').queueUrl);
  await sendAll(router.sqs, resolve(ours.queue('orders').deadLetterQueue.queue.queueUrl), [withId('dead')]);
  const credentialsOf = (role) => router.runtime.credentialsFor(role);
  const run = (role, [name, ...args]) => {
    const ofTopic = ['audit', 'import'].includes(name) || args[0] === outdir;
    const where = name === 'probe' || ofTopic ? [] : ['--stack', 'Test', '--router', 'test'];
    const env = { AWS_ACCESS_KEY_ID: credentialsOf(role).accessKeyId };
    return runCommand([name, ...args, ...where, '--endpoint', router.runtime.endpoint], { env });
  };
  const clientOf = (Client, role) => new Client({ ...router.runtime.clientConfig, credentials: credentialsOf(role) });
  const depths = () => [...router.runtime.queues.values()].map((queue) => [queue.name, queue.depth().all]);
  // The probe has SNS denied on purpose.
  const denials = () => router.events('denied').filter(({ principal }) => principal !== 'sns.amazonaws.com');
  const lambda = resolve(ours.function.functionName);
  const urls = {
    orders,
    unmatched: resolve(ours.unmatchedQueue.queueUrl),
    other: other && resolve(other.unmatchedQueue.queueUrl),
  };
  return {
    ...router,
    run,
    clientOf,
    depths,
    denials,
    team,
    outdir,
    lambda,
    urls,
    file: tempFile('routes.json', table),
  };
}

const reading = ({ file, outdir, topicArn }) => [
  ['status'],
  ['unmatched'],
  ['peek'],
  ['peek', '--destination', 'orders'],
  ['peek', '--fallback'],
  ['trace', 'dead'],
  ['trace', 'refunded'],
  ['traffic'],
  ['explain', 'type=paid'],
  ['find', '--id', 'placed', '--since', '1h'],
  ['diff', file, '--since', '1h'],
  ['diff', outdir, '--stack', 'Test'],
  ['audit', '--topic', topicArn],
  ['import', '--topic', topicArn],
  ['redrive', '--dry-run'],
  ['discard', '--dry-run'],
  ['replay', '--destination', 'orders', '--since', '1h', '--dry-run'],
];

const changing = ({ file }) => [
  ['redrive', '--to', 'team'],
  ['redrive', '--id', 'typed', '--retype'],
  ['redrive', '--id', 'refunded'],
  ['redrive', '--destination', 'orders'],
  ['discard', '--id', 'junk', '--save', `${file}.jsonl`],
  ['redrive', '--retired'],
  ['replay', '--destination', 'orders', '--since', '1h'],
  ['replay', '--destination', 'far', '--since', '1h'],
  ['replay', '--destination', 'team', '--since', '1h'],
  ['publish', 'type=placed'],
  ['probe', file, '--wait', '1'],
];

it('covers every command that calls AWS', () => {
  const commands = readdirSync('lib/cli').filter((name) => existsSync(`lib/cli/${name}/command.ts`));
  const covered = [...reading({}), ...changing({})].map(([name]) => name);
  expect([...new Set([...covered, ...OTHERS])].sort()).toEqual(commands);
});

it('runs every command under grantRepair, and those that only read under grantInspect', async () => {
  const router = await incident();
  const allowed = async (role, command) => {
    const { status, stderr } = await router.run(role, command);
    expect({ command, failed: status === 2 && stderr, denied: router.denials() }).toEqual({
      command,
      failed: false,
      denied: [],
    });
  };
  for (const role of ['inspect', 'repair']) for (const command of reading(router)) await allowed(role, command);
  for (const command of changing(router)) await allowed('repair', command);
  expect(await router.team.bodies()).toEqual(['paid', 'paid']);
  expect((await receiveAll(router.sqs, router.urls.orders)).map(({ Body }) => Body)).toContain('body');
}, 180_000);

it('denies every command that changes something under grantInspect, and no queue changes', async () => {
  const router = await incident();
  const before = router.depths();
  for (const command of changing(router)) {
    const denials = router.denials().length;
    const { status, stderr } = await router.run('inspect', command);
    const denied = router.denials().length > denials;
    expect({ command, status, denied }, stderr).toEqual({ command, status: 2, denied: true });
  }
  expect(router.depths()).toEqual(before);
}, 180_000);

it("lets a reader take no live message and hand the router Lambda none, and leaves another router's queues alone", async () => {
  const { clientOf, urls, lambda: FunctionName } = await incident(true);
  const denied = { message: expect.stringContaining('not authorized') };
  const receive = (role, QueueUrl) => clientOf(SQSClient, role).send(new ReceiveMessageCommand({ QueueUrl }));
  await expect(receive('inspect', urls.orders)).rejects.toMatchObject(denied);
  await expect(receive('repair', urls.other)).rejects.toMatchObject(denied);
  await expect(receive('other', urls.unmatched)).rejects.toMatchObject(denied);
  const Entries = [{ Id: '0', ReceiptHandle: (await receive('inspect', urls.unmatched)).Messages[0].ReceiptHandle }];
  const deletion = new DeleteMessageBatchCommand({ QueueUrl: urls.unmatched, Entries });
  await expect(clientOf(SQSClient, 'inspect').send(deletion)).rejects.toMatchObject(denied);

  const invoke = (Qualifier) =>
    clientOf(LambdaClient, 'inspect').send(new InvokeCommand({ FunctionName, Qualifier, Payload: '{"Records":[]}' }));
  await expect(invoke(undefined)).rejects.toMatchObject(denied);
  expect((await invoke('$LATEST')).Payload.transformToString()).toContain('only describes its table');
});

it('gives a role in another stack a policy whose size does not depend on the number of destinations', () => {
  const sizeWith = (destinations) => {
    const app = new App();
    const routes = Array.from({ length: destinations }, (_, at) => ({
      name: `r${at}`,
      when: { type: `t${at}` },
      to: `d${at}`,
    }));
    const router = new ContentRouter(new Stack(app, 'Shop'), 'Router', { routes: defineRoutes(tableWith(...routes)) });
    const people = new Stack(app, 'People');
    router.grantRepair(new Role(people, 'OnCall', { assumedBy: new AccountRootPrincipal() }));
    return JSON.stringify(Template.fromStack(people).findResources('AWS::IAM::Policy')).length;
  };
  expect(sizeWith(30)).toBe(sizeWith(1));
});
