// One run: publish through faults and rule changes, redrive with the built command, and audit.

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SNSClient } from '@aws-sdk/client-sns';
import { readDirectory } from '../../lib/aws/parameters';
import { createPublisher } from '../../lib/client';
import type { DirectoryEntry, Manifest } from '../../lib/formats/directory';
import { DeployStopped } from '../../lib/local/cloudformation/resources';
import type { Faults, Runtime } from '../../lib/local/runtime';
import type { Topic } from '../../lib/local/sns/topic';
import { connect } from '../../lib/operations/connection/aws';
import { findRouter } from '../../lib/operations/deployed/find-router';
import { type ArchiveAudit, ArchiveEvidence, auditArchive, REPLAYED } from './archive';
import { type Audit, Ledger } from './audit';
import { Changes } from './changes';
import { Consumers, loggedCopy } from './consumers';
import { type DropAudit, Drops } from './drops';
import { eventsFor, subscribeFirstTeams } from './events';
import { type Conditions, type Injected, inject, type Witnesses } from './faults';
import { OrderCheck, type OrderCounts } from './order';
import { MAX_ATTEMPTS, Producer } from './producer';
import { redrive } from './redrive';
import { queueAt, queuesOf, ROUTER_NAME, type Safeguard, STACK, synthesize } from './stack';
import { Strikes } from './strikes';
import { Subscriptions } from './subscriptions';
import { FUNCTION, SUBSCRIBED, tableFor } from './table';
import { identify, Traffic } from './traffic';

export interface Scenario {
  readonly messages: number;
  readonly seed: number;
  /** How many seconds stand for a minute. */
  readonly minute: number;
  readonly fifo: boolean;
  readonly archive: boolean;
  readonly without: Safeguard | undefined;
}

export interface Outcome extends Pick<Ledger, 'arrivals' | 'judged' | 'wrong'> {
  readonly faults: Injected;
  /** What the router Lambda and the redrive had to put right. */
  readonly recovery: Readonly<Record<string, number>>;
  /** How many were lost or misrouted, by the last thing that happened before they were published. */
  readonly wrongAfter: Readonly<Record<string, number>>;
  readonly drops: DropAudit;
  readonly order: OrderCounts | undefined;
  readonly archived: ArchiveAudit | undefined;
  readonly audit: Audit;
}

/** The destinations that deny access, or that SQS refuses a message for. A dead letter of any other counts as lost. */
const DEAD_LETTERED = ['audit', 'refunds', 'review', 'sandbox'];

/** `runtime` must end the hold once a minute, which also runs the drift check. */
export async function runScenario(
  runtime: Runtime,
  folder: string,
  scenario: Scenario,
  say: (line: string) => void,
): Promise<Outcome> {
  const minuteMillis = scenario.minute * 1000;
  const settleMillis = minuteMillis;
  const options = { ...scenario, settleMillis, refreshMillis: minuteMillis / 4 };
  synthesize(join(folder, 'old'), tableFor('old'), options);
  const newTable = synthesize(join(folder, 'new'), tableFor('new'), options);
  runtime.faults.enforceQuotas = true;
  let deployed: Promise<unknown> = runtime.deploy(join(folder, 'old'), STACK);
  await deployed;

  const aws = connect({ endpoint: runtime.endpoint });
  const manifest = await findRouter(aws, { stack: STACK });
  const { topicArn } = manifest;
  const topic = runtime.topics.get(topicArn) as Topic;
  const directory = await readDirectory(aws.ssm, manifest.directory);
  const queues = queuesOf(runtime, manifest, directory);

  const traffic = new Traffic(scenario.messages, scenario.seed, scenario.fifo);
  const changes = new Changes(settleMillis);
  const subscriptions = new Subscriptions(topic, runtime.topics, queues, changes);
  subscribeFirstTeams(subscriptions);
  const [strikes, drops] = [new Strikes(traffic.count), new Drops(manifest)];
  const ledger = new Ledger(traffic, changes, strikes);
  const order = scenario.fifo ? new OrderCheck((line) => ledger.note(line)) : undefined;
  const finished = watch(runtime, manifest, ledger, changes, drops);
  const firstCheckAt = Date.now();
  await runtime.runChecks();
  changes.read(firstCheckAt);

  const conditions: Conditions = { denied: new Set(), oldInstancesUntil: 0, s3Refusals: 0 };
  const faults = inject(runtime.faults, traffic, conditions, settleMillis, { strikes, finished });
  const sns = new SNSClient({ ...runtime.clientConfig, maxAttempts: 1 });
  const producer = new Producer(traffic, sns, topic, queueAt(runtime, manifest.fallback));
  const steps = createPublisher({ topicArn, sns, headers: { type: 'string' }, maxAttempts: MAX_ATTEMPTS });
  const evidence = scenario.archive ? new ArchiveEvidence(runtime) : undefined;
  const receive: Ledger['record'] = (queue, copy) => {
    const arrival = ledger.record(queue, copy);
    if (arrival) order?.record(queue, arrival, copy.group);
    return arrival;
  };
  const consumers = new Consumers(queues, traffic, steps, {
    take(queue, copy, stored) {
      if (queue === REPLAYED) evidence?.originals.push(stored);
      receive(queue, copy);
    },
    leave: (queue, copy) => ledger.inspect(queue, copy),
  });
  runtime.on('event', (event) => {
    if (event.type === 'log' && event.functionName !== manifest.function) receive(FUNCTION, loggedCopy(event.line));
  });

  const events = eventsFor(traffic, {
    conditions,
    changes,
    subscriptions,
    idle: () => runtime.idle(),
    fallbackUrl: manifest.fallback,
    addressOf(name) {
      const entry = directory.get(name) as DirectoryEntry;
      return entry.kind === 'queue' ? entry.url : entry.topicArn;
    },
    deploy(version) {
      changes.deployBegins(version);
      deployed = runtime.deploy(join(folder, version), STACK).then(
        () => {
          conditions.oldInstancesUntil = Math.min(conditions.oldInstancesUntil, Date.now() + settleMillis);
          changes.deployEnds();
        },
        (error) => {
          if (!(error instanceof DeployStopped)) throw error;
        },
      );
    },
  });
  for (const [count, minutes, what, happen] of events) {
    await producer.publishUntil(count, minutes * minuteMillis);
    say(`${String(count).padStart(7)}  ${what}`);
    await deployed;
    await happen();
  }
  await quiet(runtime, consumers);

  say('         redriving');
  const recovery: Record<string, number> = {};
  const sum = (name: string): number => runtime.metrics.sum('SnsRouter', name, { Router: ROUTER_NAME });
  for (const name of ['Unroutable', 'Rescued', 'Repeated', 'Drifted', ...(evidence ? ['ArchiveFailed'] : [])])
    recovery[name.toLowerCase()] = sum(name);
  if (order) order.redriving = true;
  consumers.leaveUnmatched();
  await redrive(runtime, [newTable], recovery);
  await quiet(runtime, consumers);
  const sources = DEAD_LETTERED.map((name) => ['--destination', name]);
  if (!scenario.fifo) sources.push(['--destination', SUBSCRIBED, '--force']);
  await Promise.all(sources.map((source) => redrive(runtime, source, recovery)));
  await quiet(runtime, consumers);
  await consumers.stop();

  const wrongAfter: Record<string, number> = {};
  const audit = ledger.close((number) => {
    const [, , what = 'the start'] = events.findLast(([count]) => count <= number) ?? [];
    wrongAfter[what] = (wrongAfter[what] ?? 0) + 1;
  });
  const dropped = drops.close(sum('Dropped'), recovery.dropped ?? 0);
  for (const name of Object.keys(runtime.faults)) delete runtime.faults[name as keyof Faults];
  if (evidence) say('         searching and replaying the archive');
  const archived = evidence && (await auditArchive(aws, manifest, queues, traffic, evidence));
  const { arrivals, judged, wrong } = ledger;
  return {
    faults,
    recovery,
    arrivals,
    judged,
    wrong,
    wrongAfter,
    drops: dropped,
    order: order?.counts,
    archived,
    audit,
  };
}

/** Tells the audit of each publish, drop and drift check. Gives the listener for invocations. */
function watch(
  runtime: Runtime,
  { topicArn }: Manifest,
  ledger: Ledger,
  changes: Changes,
  drops: Drops,
): Witnesses['finished'] {
  let checkFailed = false;
  runtime.on('event', (event) => {
    drops.observe(event);
    if (event.type === 'metric' && event.name === 'DriftCheckFailed') checkFailed = true;
    if (event.type === 'published' && event.topicArn === topicArn)
      ledger.published(identify(event.body).number, Date.now());
  });
  return (invocation, killed) => {
    if (killed) drops.killed(invocation);
    if (!Object(invocation.event).scheduled) return;
    if (!checkFailed) changes.read(invocation.startedAt);
    checkFailed = false;
  };
}

/** A function that acknowledges first is still at work when its queue is empty, and must get to finish. */
async function quiet(runtime: Runtime, consumers: Consumers): Promise<void> {
  let busy = true;
  const listener = (): void => {
    busy = true;
  };
  runtime.on('event', listener);
  while (busy || consumers.busy) {
    await runtime.idle();
    busy = false;
    await sleep(500);
  }
  runtime.off('event', listener);
}
