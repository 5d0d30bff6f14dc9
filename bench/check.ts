import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { importSubscriptions } from '../lib/analysis/import/import';
import { print } from '../lib/cli/terminal/output';
import { hasShared, readShared } from '../test/support/shared';
import { type Result, seeded, times } from './measure';

const README_TABLE = {
  headers: { type: 'string', amount: 'number' },
  routes: [
    { name: 'large', when: { type: 'order.placed', amount: { gte: 10_000 } }, to: 'review' },
    { name: 'placed', when: { type: 'order.placed' }, to: 'fulfilment' },
    { name: 'pings', when: { type: 'system.ping' }, drop: true },
  ],
};

/** A shared topic: each subscription lists some of 500 types, a few list many, and one in 18 reads the body. */
function sharedTopicTable(): unknown {
  const random = seeded(145);
  const subscriptions = times(145, (at) => ({
    name: `q${at}`,
    topic: 'events',
    protocol: 'sqs',
    endpoint: `arn:aws:sqs:us-east-1:123456789012:q${at}`,
    scope: at % 18 === 17 ? 'MessageBody' : 'MessageAttributes',
    policy: { eventType: times(1 + random(at % 10 ? 8 : 80), () => `domain.event-${random(500)}`) },
  }));
  return importSubscriptions({ subscriptions, unread: [] }).definition;
}

function realTopicTable(): unknown {
  const recorded: { queue: string; scope?: string; policy?: object }[] = readShared('real-topic.json');
  const subscriptions = recorded.map(({ queue, scope, policy }) => ({
    name: queue,
    topic: 'events',
    protocol: 'sqs',
    endpoint: `arn:aws:sqs:us-east-1:123456789012:${queue}`,
    scope: scope ?? 'MessageAttributes',
    policy: { ...policy },
  }));
  return importSubscriptions({ subscriptions, unread: [] }).definition;
}

/** Of the built command in a fresh process, at the best of three runs. */
function cpuOfCheck(table: unknown): number {
  const folder = mkdtempSync(join(tmpdir(), 'sns-router-bench-'));
  const file = join(folder, 'routes.json');
  const script = `require(process.argv[1]).run(['check', process.argv[2]], { stdout: { write() {} }, stderr: process.stderr })
    .then((status) => { const { user, system } = process.cpuUsage(); console.log(user + system); process.exitCode = status; })`;
  const args = ['-e', script, join(__dirname, '../dist/cli/main.js'), file];
  try {
    writeFileSync(file, JSON.stringify(table));
    return Math.min(...times(3, () => Number(execFileSync(process.execPath, args, { encoding: 'utf8' }))));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function checkBenchmark(): Result[] {
  const readme = cpuOfCheck(README_TABLE);
  const result = (what: string, table: unknown): Result => ({
    what,
    value: cpuOfCheck(table) / readme,
    unit: 'x',
    atMost: 3,
  });
  const madeUp = result("check on 145 imported routes, beside the README's", sharedTopicTable());
  if (hasShared) return [madeUp, result("  on a real topic's", realTopicTable())];
  print('check on a real topic: skipped, as there is no folder "shared" beside the checkout.');
  return [madeUp];
}
