// The part of the drift check that reads the topic's other subscriptions. A listing does not show filters, and SNS
// allows few reads. So a run reads the subscribers and the new ones, stores that, and spends what time it has left on
// the others, going on from where the last run stopped.

import { setTimeout as sleep } from 'node:timers/promises';
import type { SNSClient } from '@aws-sdk/client-sns';
import { PutParameterCommand, type SSMClient } from '@aws-sdk/client-ssm';
import { queueKey } from '../../aws/addresses';
import { type ListedSubscription, readSubscriptions, type SubscriptionState } from '../../aws/subscriptions';
import { type Discovery, shortId } from '../../formats/discovery';
import { discoveryParameterNames, type LiveState, writeLive } from '../../formats/live-parameter';
import { readPlan, resolveEntry } from '../../formats/plan-parameter';
import { chunks } from '../../util/collections';
import { canonicalJson } from '../../util/json';
import { type PlanRecord, seenAt } from '../history';
import { fitDiscovery, idOf, mergeDiscovery, shortIdsOf } from './merge';
import { loadDiscovery } from './store';

export interface DiscoveryRun {
  readonly sns: SNSClient;
  readonly ssm: SSMClient;
  readonly liveParameter: string;
  readonly record: PlanRecord & { readonly live: LiveState };
  readonly listed: readonly ListedSubscription[];
  /** The router's own queues. */
  readonly queueUrls: Iterable<string>;
  readonly startedAt: number;
  readonly settleMillis: number;
  readonly callsPerSecond: number;
}

/** No read begins later in a run. The last of them and the writes then fit the router Lambda's timeout. */
const READING_MILLIS = 42_000;
const READS_AT_A_TIME = 100;
/** A write is spaced like this many reads: at 20 reads a second, the three writes that Parameter Store allows. */
const READS_PER_WRITE = 7;

export async function discover(run: DiscoveryRun): Promise<void> {
  const { sns, ssm, liveParameter, record, startedAt, settleMillis, callsPerSecond } = run;
  const stored = await loadDiscovery(ssm, liveParameter);
  const known = stored?.discovery ?? { since: startedAt, subscribers: [], ignored: [], own: [], others: '' };
  const { checkedAt: lastCheckedAt = 0, cursor: lastCursor = '' } = record.live.discovery ?? {};

  // A subscription outlives its place in the directory while a deploy removes it, so one that was ours stays ours.
  const [queues, wereOwn] = [new Set([...run.queueUrls].map(queueKey)), new Set(known.own)];
  const isOwn = (each: ListedSubscription): boolean =>
    wereOwn.has(idOf(each)) || (each.protocol === 'sqs' && queues.has(queueKey(each.endpoint)));
  const own = run.listed.filter(isOwn).map(idOf).filter(Boolean).sort();
  const listed = run.listed.filter((each) => !isOwn(each));

  const subscribers = new Set(known.subscribers.flatMap(({ id, until }) => (until === undefined ? id : [])));
  const wereRead = shortIdsOf(known);
  // In turn from the cursor, so that each is reached even where no list of those that were read fits.
  const readable = listed.filter(idOf).sort((a, b) => (idOf(a) < idOf(b) ? -1 : 1));
  const rest = [
    ...readable.filter((each) => idOf(each) > lastCursor),
    ...readable.filter((each) => idOf(each) <= lastCursor),
  ].filter((each) => !subscribers.has(idOf(each)));
  const fresh = rest.filter((each) => !wereRead.has(shortId(idOf(each))));

  const states = new Map<string, SubscriptionState>();
  let cursor = lastCursor;
  async function read(some: readonly ListedSubscription[], until: number): Promise<boolean> {
    for (const chunk of chunks(some, READS_AT_A_TIME)) {
      if (Date.now() > until) return false;
      const arns = chunk.map(({ arn }) => arn);
      const found = await readSubscriptions(sns, arns, callsPerSecond);
      for (const [at, each] of chunk.entries()) states.set(idOf(each), found[at] as SubscriptionState);
    }
    return true;
  }
  const lastRead = (some: readonly ListedSubscription[]): string =>
    some.map(idOf).findLast((id) => states.has(id)) ?? cursor;

  const leaving = leavingPolicies(record, known.since, settleMillis, startedAt);
  let [storedDigest, storedLive] = [stored?.digest, ''];
  async function store(earlier: Discovery): Promise<Discovery> {
    const findings = { listed, states, leaving, lastCheckedAt, now: Date.now(), settleMillis };
    const { discovery, digest, parts } = fitDiscovery(mergeDiscovery(earlier, findings));
    const names = discoveryParameterNames(liveParameter);
    const live = writeLive({ ...record.live, discovery: { digest, checkedAt: startedAt, cursor } });
    // The live parameter comes last, so that it names only what is whole.
    const writes = digest === storedDigest ? [] : parts.map((part, at) => [names[at], part]);
    for (const [Name, Value] of live === storedLive ? writes : [...writes, [liveParameter, live]]) {
      await sleep((1000 * READS_PER_WRITE) / callsPerSecond);
      await ssm.send(new PutParameterCommand({ Name, Value, Overwrite: true }));
    }
    [storedDigest, storedLive] = [digest, live];
    return discovery;
  }

  const deadline = startedAt + READING_MILLIS;
  await read(
    readable.filter((each) => subscribers.has(idOf(each))),
    Infinity,
  );
  if (!(await read(fresh, deadline))) cursor = lastRead(fresh);
  const first = await store({ ...known, own });

  const waiting = rest.filter((each) => !states.has(idOf(each)));
  if (waiting.length === 0 || Date.now() > deadline) return;
  if (!(await read(waiting, deadline))) cursor = lastRead(waiting);
  await store(first);
}

/** Of a destination that was removed by the deploy that turned discovery on, only its policy is known. */
function leavingPolicies(record: PlanRecord, since: number, settleMillis: number, now: number): Set<string> {
  const { versions } = record;
  const latest = readPlan(versions.at(-1)?.value ?? '');
  const recent = versions.filter(
    (_, at) =>
      (versions[at + 1]?.since ?? Infinity) < since && now < seenAt(record, at + 1, settleMillis) + settleMillis,
  );
  const removed = recent.flatMap(({ value }) => [...readPlan(value)].filter(([name]) => !latest.has(name)));
  return new Set(
    removed.flatMap(([, entry]) => {
      const planned = entry && resolveEntry(entry, undefined);
      return planned ? canonicalJson(planned.policy) : [];
    }),
  );
}
