import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { expect, it, onTestFinished } from 'vitest';
import { seeded, times } from '../../bench/measure';
import { defineRoutes } from '../../lib';
import { ContentRouter, IdempotencyTable } from '../../lib/cdk';
import { createPublisher } from '../../lib/client';
import { tempFile } from '../support/command';
import { grantedClients, grantRoles } from '../support/granted';
import { depthOf } from '../support/queues';
import { deployStack, testRuntime } from '../support/runtime';

const COUNT = 5000;
const routes = defineRoutes({ headers: { type: 'string' }, routes: [{ name: 'all', when: {}, to: 'work' }] });

it('completes every id under SIGKILL, and repeats only what was cut short', async () => {
  const { runtime, sqs, events } = await testRuntime();
  const {
    router,
    table,
    role,
    roles,
    valueOf: resolve,
  } = await deployStack(runtime, (stack) => {
    const router = new ContentRouter(stack, 'Router', { routes, safetyNet: false });
    const table = new IdempotencyTable(stack, 'Seen');
    const role = new Role(stack, 'Consumer', { assumedBy: new AccountRootPrincipal() });
    router.grantConsume('work', role);
    table.grantReadWrite(role);
    return { router, table, role, roles: grantRoles(stack, router) };
  });
  const [queueUrl, TableName] = [resolve(router.queue('work').queueUrl), resolve(table.tableName)];
  const { producerSns: sns } = grantedClients(runtime, roles, resolve);
  const { publish } = createPublisher({ routes, topicArn: resolve(router.topic.topicArn), sns });
  await Promise.all(times(3 * COUNT, (at) => publish({ id: `m${Math.floor(at / 3)}`, body: at })));

  const log = tempFile('log', '');
  const lines = () => readFileSync(log, 'utf8').split('\n').slice(0, -1);
  const { accessKeyId } = runtime.credentialsFor(resolve(role.roleArn));
  const env = { ...process.env, AWS_ENDPOINT_URL: runtime.endpoint, AWS_ACCESS_KEY_ID: accessKeyId };
  const args = [join(__dirname, 'killed-consumer.js'), queueUrl, TableName, log];
  const start = () => spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'inherit'] });
  const consumers = times(3, start);
  onTestFinished(() => consumers.forEach((child) => void child.kill('SIGKILL')));

  async function hanging() {
    const first = () => lines().find((line) => line.startsWith('started m0 '));
    await expect.poll(first).toBeDefined();
    return consumers.findIndex(({ pid }) => first().endsWith(` ${pid}`));
  }
  const random = seeded(4);
  const killed = new Set();
  for (let progress = 0; killed.size < 12; ) {
    progress += 300 + random(500);
    while (lines().length < progress) await sleep(25);
    const victim = killed.size > 0 ? random(3) : await hanging();
    consumers[victim].kill('SIGKILL');
    killed.add(String(consumers[victim].pid));
    consumers[victim] = start();
  }
  await expect.poll(() => depthOf(sqs, queueUrl), { timeout: 300_000, interval: 200 }).toBe(0);

  const last = new Map();
  let repeats = 0;
  for (const [what, id, pid] of lines().map((line) => line.split(' '))) {
    const before = last.get(id);
    if (what === 'started' && before) {
      expect({ id, was: before.what, killed: killed.has(before.pid) }).toEqual({ id, was: 'started', killed: true });
      repeats++;
    }
    last.set(id, { what, pid });
  }
  let done = 0;
  for await (const { Items } of paginateScan({ client: new DynamoDBClient(runtime.clientConfig) }, { TableName })) {
    done += Items.filter(({ state }) => state.S === 'done').length;
  }
  expect({ ran: last.size, done, denied: events('denied') }).toEqual({ ran: COUNT, done: COUNT, denied: [] });
  expect(repeats).toBeGreaterThan(0);
});
