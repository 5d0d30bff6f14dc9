// One run: publish through faults and rule changes, redrive with the built command, and audit.

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SNSClient } from '@aws-sdk/client-sns';
import { readDirectory } from '../../lib/aws/parameters';
import { createPublisher } from '../../lib/client';
import { queueUrlsOf } from '../../lib/formats/directory';
import { DeployStopped } from '../../lib/local/cloudformation/resources';
import type { Faults, Runtime } from '../../lib/local/runtime';
import type { Topic } from '../../lib/local/sns/topic';
import type { Queue } from '../../lib/local/sqs/queue';
import { connect } from '../../lib/operations/aws';
import { findRouter } from '../../lib/operations/find-router';
import { type ArchiveAudit, ArchiveEvidence, auditArchive, REPLAYED } from './archive';
import { type Audit, Ledger } from './audit';
import { Consumers } from './consumers';
import { Drift } from './drift';
import { DRIFTING, eventsFor } from './events';
import { type Conditions, type Injected, inject } from './faults';
import { OrderCheck, type OrderCounts } from './order';
import { MAX_ATTEMPTS, Producer } from './producer';
import { redrive } from './redrive';
import { ownQueues, type Safeguard, STACK, synthesize } from './stack';
import { tableFor, UNMATCHED } from './table';
import { Traffic } from './traffic';

export interface Scenario {
  readonly messages: number;
  readonly seed: number;
  /** How many seconds stand for a minute. */
  readonly minute: number;
  readonly fifo: boolean;
  readonly archive: boolean;
  readonly acknowledgeFirst: boolean;
  readonly without: Safeguard | undefined;
}

export interface Outcome {
  readonly faults: Injected;
  /** What the function and the redrive had to put right. */
  readonly recovery: Readonly<Record<string, number>>;
  readonly arrivals: Ledger['arrivals'];
  /** The first few that were lost, misrouted or out of order. */
  readonly wrong: readonly string[];
  /** How many were lost or misrouted, by the last thing that happened before they were published. */
  readonly wrongAfter: Readonly<Record<string, number>>;
  /** What is lost here is not in the audit. */
  readonly driftWindow: { readonly published: number; readonly lost: number };
  readonly order: OrderCounts | undefined;
  readonly archived: ArchiveAudit | undefined;
  readonly audit: Audit;
}

/** The destinations that deny access, or that SQS refuses a message for. A dead letter of any other counts as lost. */
const DEAD_LETTERED = ['audit', 'refunds', 'review', 'sandbox'];

export async function runScenario(
  runtime: Runtime,
  folder: string,
  scenario: Scenario,
  say: (line: string) => void,
): Promise<Outcome> {
  const minuteMillis = scenario.minute * 1000;
  const options = { ...scenario, settleMillis: minuteMillis / 4 };
  synthesize(join(folder, 'old'), tableFor('old'), options);
  const newTable = synthesize(join(folder, 'new'), tableFor('new'), options);
  let deployed: Promise<unknown> = runtime.deploy(join(folder, 'old'), STACK);
  await deployed;

  const aws = connect({ endpoint: runtime.endpoint });
  const manifest = await findRouter(aws, { stack: STACK });
  const { topicArn } = manifest;
  const urls = queueUrlsOf(await readDirectory(aws.ssm, manifest.directory)).set(UNMATCHED, manifest.unmatched);
  const queueAt = (url: string): Queue => [...runtime.queues.values()].find((queue) => queue.url === url) as Queue;
  const queues = new Map([...ownQueues(runtime), ...[...urls].map(([name, url]) => [name, queueAt(url)] as const)]);

  const traffic = new Traffic(scenario.messages, scenario.seed);
  const ledger = new Ledger(traffic);
  const order = scenario.fifo ? new OrderCheck((line) => ledger.note(line)) : undefined;
  const drift = new Drift(runtime, topicArn, minuteMillis, (number) => ledger.markWindow(number));
  await drift.start();
  const conditions: Conditions = { denied: new Set() };
  const faults = inject(runtime.faults, traffic, conditions, Math.round(minuteMillis / 12));
  const sns = new SNSClient({ ...runtime.clientConfig, maxAttempts: 1 });
  const producer = new Producer(traffic, sns, runtime.topics.get(topicArn) as Topic, queueAt(manifest.fallback));
  const steps = createPublisher({ topicArn, sns, headers: { type: 'string' }, maxAttempts: MAX_ATTEMPTS });
  const evidence = scenario.archive ? new ArchiveEvidence(runtime) : undefined;
  const consumers = new Consumers(queues, traffic, steps, (queue, copy, stored) => {
    if (queue === REPLAYED) evidence?.originals.push(stored);
    const arrival = ledger.record(queue, copy);
    if (arrival) order?.record(queue, arrival, copy.group);
  });

  const events = eventsFor(traffic.count, scenario.fifo, {
    conditions,
    idle: () => runtime.idle(),
    fallbackUrl: manifest.fallback,
    urlOf: (name) => String(urls.get(name)),
    deleteSubscription: (url) => drift.deleteSubscription(url),
    deploy(version) {
      if (order) order.phase = 'changing-rules';
      deployed = runtime.deploy(join(folder, version), STACK).catch((error) => {
        if (!(error instanceof DeployStopped)) throw error;
      });
    },
  });
  for (const [count, minutes, what, happen] of events) {
    await producer.publishUntil(count, minutes * minuteMillis);
    say(`${String(count).padStart(7)}  ${what}`);
    await deployed;
    await happen();
  }
  await drift.stop();
  await quiet(runtime, consumers);

  say('         redriving');
  const recovery: Record<string, number> = {};
  for (const name of ['Unroutable', 'Rescued', 'Repeated', 'Drifted', ...(evidence ? ['ArchiveFailed'] : [])]) {
    recovery[name.toLowerCase()] = runtime.metrics.sum('SnsRouter', name, { Router: 'chaos' });
  }
  if (order) order.phase = 'redriving';
  consumers.leaveUnmatched();
  await redrive(runtime, [newTable], recovery);
  await Promise.all(DEAD_LETTERED.map((name) => redrive(runtime, ['--destination', name], recovery)));
  await quiet(runtime, consumers);
  await consumers.stop();

  const wrongAfter: Record<string, number> = {};
  const { audit, driftWindow } = ledger.close(DRIFTING, (number) => {
    const [, , what = 'the start'] = events.findLast(([count]) => count <= number) ?? [];
    wrongAfter[what] = (wrongAfter[what] ?? 0) + 1;
  });
  for (const name of Object.keys(runtime.faults)) delete runtime.faults[name as keyof Faults];
  if (evidence) say('         searching and replaying the archive');
  const archived = evidence && (await auditArchive(aws, manifest, queues, traffic, evidence));
  const { arrivals, wrong } = ledger;
  return { faults, recovery, arrivals, wrong, wrongAfter, driftWindow, order: order?.counts, archived, audit };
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
    await sleep(1_000);
  }
  runtime.off('event', listener);
}
