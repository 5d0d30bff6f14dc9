// One run: publish through faults and rule changes, redrive with the built command, and audit.

import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SNSClient } from '@aws-sdk/client-sns';
import { SQSClient } from '@aws-sdk/client-sqs';
import { LIMITS, messageBytes } from '../../lib/aws/limits';
import { readDirectory } from '../../lib/aws/parameters';
import { PublishBatcher } from '../../lib/client/publish/publish-batcher';
import type { Faults, Runtime } from '../../lib/local/runtime';
import { connect } from '../../lib/operations/aws';
import { findRouter } from '../../lib/operations/find-router';
import { mapConcurrently } from '../../lib/util/concurrency';
import { type Audit, audit, awaitHidden, findCopies } from './audit';
import { type Injected, inject } from './faults';
import { STACK, synthesize } from './stack';
import { DESTINATIONS, tableFor, traffic, UNMATCHED } from './traffic';

export interface Scenario {
  readonly messages: number;
  readonly seed: number;
  readonly acknowledgeFirst: boolean;
}

export interface Outcome {
  readonly faults: Injected;
  /** What the function and the redrive had to put right. */
  readonly recovery: Readonly<Record<string, number>>;
  /** How many messages the audit had to wait for. */
  readonly hidden: number;
  /** The first few that were lost or misrouted. */
  readonly wrong: readonly string[];
  readonly audit: Audit;
}

const COMMAND = join(__dirname, '../../bin/sns-router.js');
const MAX_LAG_MILLIS = 5_000;
const SETTLE_SECONDS = 15;
const MAX_REDRIVES = 5;
const MAX_NAMED = 10;

export async function runScenario(
  runtime: Runtime,
  folder: string,
  scenario: Scenario,
  say: (line: string) => void,
): Promise<Outcome> {
  const { seed, acknowledgeFirst } = scenario;
  const options = { settleSeconds: SETTLE_SECONDS, acknowledgeFirst };
  synthesize(join(folder, 'old'), tableFor('old'), options);
  const newTable = synthesize(join(folder, 'new'), tableFor('new'), options);
  let deployed = runtime.deploy(join(folder, 'old'), STACK);
  await deployed;
  // It does not wait for its own end, so publishing goes on through a deploy.
  const deploy = (version: 'old' | 'new') => (): void => {
    deployed = runtime.deploy(join(folder, version), STACK);
  };

  const aws = connect({ endpoint: runtime.endpoint });
  const manifest = await findRouter(aws, { stack: STACK });
  const queues = new Map([...(await readDirectory(aws.ssm, manifest.directory))].map(([name, { url }]) => [name, url]));
  const messages = traffic(scenario.messages, seed);
  const denied = new Set<string>();
  const faults = inject(runtime.faults, seed, denied, Math.min(MAX_LAG_MILLIS, messages.length / 4));
  const deny = (url: string | undefined) => () => denied.add(String(url));
  const allow = (): void => denied.clear();

  // Each happens when this share of the messages has been published.
  const events: [percent: number, what: string, happen: () => unknown][] = [
    [10, 'a queue that SNS feeds denies access', deny(queues.get('review'))],
    [15, 'so does one that the function feeds', deny(queues.get('sandbox'))],
    [25, 'both allow it again, once the function has failed on its backlog', () => runtime.idle().then(allow)],
    [30, 'the new table is deployed', deploy('new')],
    [50, 'it is rolled back', deploy('old')],
    [65, 'the fallback queue denies access', deny(manifest.fallback)],
    [70, 'the new table is deployed again', deploy('new')],
    [72, 'the fallback queue allows access', allow],
    [100, 'all are published', () => runtime.idle()],
  ];
  const sns = new SNSClient({ ...runtime.clientConfig, maxAttempts: 1 });
  const batcher = new PublishBatcher({
    sns,
    topicArn: manifest.topicArn,
    fifo: false,
    maxBytes: LIMITS.topicBytes,
    maxAttempts: 20,
  });
  let from = 0;
  for (const [percent, what, happen] of events) {
    const to = Math.round((messages.length * percent) / 100);
    await mapConcurrently(messages.slice(from, to), 100, ({ id, body, attributes }) =>
      batcher.send({
        id,
        bytes: messageBytes(body, attributes),
        request: { Message: body, MessageAttributes: attributes },
      }),
    );
    from = to;
    say(`${String(to).padStart(7)}  ${what}`);
    await deployed;
    await happen();
  }
  await quiet(runtime);

  say('         redriving');
  const recovery: Record<string, number> = {};
  for (const name of ['Unroutable', 'Rescued', 'Repeated']) {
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
  const result = audit(messages, await findCopies(sqs, queues, messages), ({ id, old, new: changed }, found) => {
    if (wrong.length < MAX_NAMED)
      wrong.push(`Message ${id} belongs in [${old}] or [${changed}], and is in [${found}].`);
  });
  return { faults, recovery, hidden, wrong, audit: result };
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

/** As an operator would: again, while it says that it left something undone. */
async function redrive(
  { endpoint }: Runtime,
  source: readonly string[],
  totals: Record<string, number>,
): Promise<void> {
  const args = [COMMAND, 'redrive', ...source, '--stack', STACK, '--endpoint', endpoint, '--json'];
  let said = '';
  for (let round = 0; round < MAX_REDRIVES; round++) {
    const { status, stdout } = await new Promise<{ status: unknown; stdout: string }>((resolve) =>
      execFile(process.execPath, args, (error, stdout, stderr) => {
        said = stdout + stderr;
        resolve({ status: error?.code ?? 0, stdout });
      }),
    );
    if (!stdout) continue;
    const result = JSON.parse(stdout);
    for (const key of ['redriven', 'alreadyDelivered', 'parked']) totals[key] = (totals[key] ?? 0) + result[key];
    const failed = result.groups.some(({ reason }: { reason: string }) => reason === 'failed');
    if (status !== 2 && !failed && result.unreached + result.undeleted === 0) return;
  }
  throw new Error(`redrive ${source.join(' ')} did not finish in ${MAX_REDRIVES} runs: ${said}`);
}
