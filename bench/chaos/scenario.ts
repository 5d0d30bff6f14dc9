// One run: publish through faults and rule changes, redrive with the built command, and audit.

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SNSClient } from '@aws-sdk/client-sns';
import { SQSClient } from '@aws-sdk/client-sqs';
import { LIMITS, messageBytes } from '../../lib/aws/limits';
import type { ReceivedMessage } from '../../lib/aws/message';
import { readDirectory } from '../../lib/aws/parameters';
import { PublishBatcher } from '../../lib/client/publish/publish-batcher';
import { queueUrlsOf } from '../../lib/formats/directory';
import { DeployStopped } from '../../lib/local/cloudformation/resources';
import type { Faults, Runtime } from '../../lib/local/runtime';
import { connect } from '../../lib/operations/aws';
import { findRouter } from '../../lib/operations/find-router';
import { chunks } from '../../lib/util/collections';
import { mapConcurrently } from '../../lib/util/concurrency';
import { type ArchiveAudit, auditArchive, REPLAYED, withId } from './archive';
import { type Audit, audit, awaitHidden, excuseWindow, findCopies } from './audit';
import { Drift } from './drift';
import { type Conditions, type Injected, inject } from './faults';
import { redrive } from './redrive';
import { type Safeguard, STACK, synthesize } from './stack';
import { DESTINATIONS, tableFor, traffic, UNMATCHED } from './traffic';

export interface Scenario {
  readonly messages: number;
  readonly seed: number;
  /** How many seconds stand for a minute. */
  readonly minute: number;
  readonly acknowledgeFirst: boolean;
  readonly archive: boolean;
  readonly without: Safeguard | undefined;
}

export interface Outcome {
  readonly faults: Injected;
  /** What the function and the redrive had to put right. */
  readonly recovery: Readonly<Record<string, number>>;
  /** How many messages the audit had to wait for. */
  readonly hidden: number;
  /** The first few that were lost or misrouted. */
  readonly wrong: readonly string[];
  /** How many were, by the last thing that happened before they were published. */
  readonly wrongAfter: Readonly<Record<string, number>>;
  /** What is lost here is not in the audit. */
  readonly driftWindow: { readonly published: number; readonly lost: number };
  readonly archived: ArchiveAudit | undefined;
  readonly audit: Audit;
}

const DRIFTING = 'review';
/** A paced phase publishes in this many bursts. */
const BURSTS = 100;
const MAX_NAMED = 10;

export async function runScenario(
  runtime: Runtime,
  folder: string,
  scenario: Scenario,
  say: (line: string) => void,
): Promise<Outcome> {
  const { seed } = scenario;
  const minuteMillis = scenario.minute * 1000;
  const options = { ...scenario, settleMillis: minuteMillis / 4 };
  synthesize(join(folder, 'old'), tableFor('old'), options);
  const newTable = synthesize(join(folder, 'new'), tableFor('new'), options);
  let deployed: Promise<unknown> = runtime.deploy(join(folder, 'old'), STACK);
  await deployed;
  // It does not wait for its own end, so publishing goes on through a deploy.
  const deploy = (version: 'old' | 'new', changes: Partial<Conditions>): void => {
    Object.assign(conditions, changes);
    deployed = runtime.deploy(join(folder, version), STACK).catch((error) => {
      if (!(error instanceof DeployStopped)) throw error;
    });
  };

  const aws = connect({ endpoint: runtime.endpoint });
  const manifest = await findRouter(aws, { stack: STACK });
  const queues = queueUrlsOf(await readDirectory(aws.ssm, manifest.directory));
  const messages = traffic(scenario.messages, seed).map((sent) => (scenario.archive ? withId(sent) : sent));
  const drift = new Drift(runtime, minuteMillis);
  await drift.start();
  const conditions: Conditions = { denied: new Set() };
  const faults = inject(runtime.faults, seed, conditions, Math.round(minuteMillis / 12));
  const deny = (url: string | undefined) => () => conditions.denied.add(String(url));
  const allow = (): void => conditions.denied.clear();
  const set = (changes: Partial<Conditions>) => () => Object.assign(conditions, changes);

  // Each happens when this share of the messages has been published. Reaching it takes at least these minutes.
  const events: [percent: number, minutes: number, what: string, happen: () => unknown][] = [
    [10, 0, 'a queue that SNS feeds denies access', deny(queues.get('review'))],
    [15, 0, 'so does one that the function feeds', deny(queues.get('sandbox'))],
    [25, 0, 'both allow it again, once the function has failed on its backlog', () => runtime.idle().then(allow)],
    [
      27,
      0,
      'the new table is deployed, and old instances live on',
      () => deploy('new', { oldInstancesSince: Date.now() }),
    ],
    [44, 1.05, 'the old instances end', set({ oldInstancesSince: undefined })],
    [45, 0, 'a rollback stops half-way', () => deploy('old', { stopBefore: 'fulfilment' })],
    [62, 1.05, 'the rollback is completed', () => runtime.idle().then(() => deploy('old', { stopBefore: undefined }))],
    [65, 0, 'the fallback queue denies access', deny(manifest.fallback)],
    [
      70,
      0,
      'the new table is deployed again, while Parameter Store throttles',
      () => deploy('new', { parameterStoreBusy: true }),
    ],
    [72, 0, 'the fallback queue allows access', allow],
    [78, 0.25, 'Parameter Store recovers', set({ parameterStoreBusy: false })],
    [
      80,
      0,
      'a subscription is deleted',
      () => drift.deleteSubscription(manifest.topicArn, String(queues.get(DRIFTING))),
    ],
    [100, 2, 'all are published', () => runtime.idle().then(() => drift.stop())],
  ];
  const countAt = (percent: number): number => Math.round((messages.length * percent) / 100);
  const sns = new SNSClient({ ...runtime.clientConfig, maxAttempts: 1 });
  const batcher = new PublishBatcher({
    sns,
    topicArn: manifest.topicArn,
    fifo: false,
    maxBytes: LIMITS.topicBytes,
    maxAttempts: 20,
  });
  const snsIds = new Set<string>();
  let from = 0;
  for (const [percent, minutes, what, happen] of events) {
    const to = countAt(percent);
    const bursts = chunks(messages.slice(from, to), Math.ceil((to - from) / (minutes > 0 ? BURSTS : 1)));
    const began = Date.now();
    for (const [at, burst] of bursts.entries()) {
      const ids = await mapConcurrently(burst, 100, ({ id, body, attributes }) =>
        batcher.send({
          id,
          bytes: messageBytes(body, attributes),
          request: { Message: body, MessageAttributes: attributes },
        }),
      );
      for (const { messageId } of ids) snsIds.add(messageId);
      await sleep(Math.max(0, began + (minutes * minuteMillis * (at + 1)) / bursts.length - Date.now()));
    }
    from = to;
    say(`${String(to).padStart(7)}  ${what}`);
    await deployed;
    await happen();
  }
  await quiet(runtime);

  say('         redriving');
  const recovery: Record<string, number> = {};
  for (const name of ['Unroutable', 'Rescued', 'Repeated', 'Drifted', ...(scenario.archive ? ['ArchiveFailed'] : [])]) {
    recovery[name.toLowerCase()] = runtime.metrics.sum('SnsRouter', name, { Router: 'chaos' });
  }
  const sources = [[newTable], ...DESTINATIONS.map((name) => ['--destination', name])];
  await Promise.all(sources.map((source) => redrive(runtime, source, recovery)));

  say('         reading every queue');
  for (const name of Object.keys(runtime.faults)) delete runtime.faults[name as keyof Faults];
  const sqs = new SQSClient(runtime.clientConfig);
  queues.set(UNMATCHED, manifest.unmatched);
  const hidden = await awaitHidden(sqs, [...queues.values()]);
  const wrong: string[] = [];
  const wrongAfter: Record<string, number> = {};
  const originals: ReceivedMessage[] = [];
  const all = await findCopies(
    sqs,
    queues,
    messages,
    (queue, message) => queue === REPLAYED && originals.push(message),
  );
  const { copies, lost } = excuseWindow(messages, all, drift.window, DRIFTING);
  const result = audit(messages, copies, ({ id, old, new: changed }, found) => {
    const [, , what = 'the start'] = events.findLast(([percent]) => countAt(percent) <= Number(id)) ?? [];
    wrongAfter[what] = (wrongAfter[what] ?? 0) + 1;
    if (wrong.length < MAX_NAMED)
      wrong.push(`Message ${id} belongs in [${old}] or [${changed}], and is in [${found}].`);
  });
  if (scenario.archive) say('         searching and replaying the archive');
  return {
    archived: scenario.archive ? await auditArchive(aws, manifest, queues, messages, snsIds, originals) : undefined,
    faults,
    recovery,
    hidden,
    wrong,
    wrongAfter,
    driftWindow: { published: drift.window.size, lost },
    audit: result,
  };
}

/** A function that acknowledges first is still at work when its queue is empty, and must get to finish. */
async function quiet(runtime: Runtime): Promise<void> {
  let busy = true;
  const listener = (): void => {
    busy = true;
  };
  runtime.on('event', listener);
  while (busy) {
    busy = false;
    await sleep(1_000);
  }
  runtime.off('event', listener);
}
