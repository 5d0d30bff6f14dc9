// Send, then hold, then acknowledge: a crash in between repeats a message instead of losing it.

import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { parseEnvelope, withoutSignature } from '../aws/envelope';
import { envelopeText, fromEnveloped, receivedOf } from '../aws/message';
import type { Counted } from '../formats/counts';
import type { Owed } from '../formats/pack';
import type { Timeline } from '../formats/timeline';
import type { Action, Job } from './action';
import { countedReader, receiversOf } from './counting/counted';
import { SMALL_BATCH } from './counting/counter';
import { decider, notFromSns } from './decide';
import { Results } from './execute';
import { expectedHistory } from './history';
import { type Holding, isOnlyUnverified } from './hold';
import type { Instance, Invocation } from './instance';
import { owedReader } from './owed';
import type { ClaimRegistry, Registrations, SubscriberRegistry } from './registrations';
import { CircuitBreaker } from './senders/circuit-breaker';
import { Subscribers } from './subscribers';

export type BatchHandler = (event: SQSEvent, invocation?: Invocation) => Promise<SQSBatchResponse>;

/** What is left to do for a batch's records once their actions have been run. */
interface Remaining {
  /** Each has its record's position as its key. */
  readonly held: Holding<number>[];
  /** Of those that are not held, which the router counts itself. */
  readonly finished: Map<number, Counted>;
}

/** A record whose actions have yet to be run. */
interface Pending {
  readonly at: number;
  readonly job: Job;
  /** With the other teams' subscriptions that got it. */
  readonly counted: Counted;
}

const PROMPT_MILLIS = 30_000;
const NOBODY: readonly string[] = [];
const RECOUNT: readonly Owed[] = [{ recount: true }];
const NO_RESULTS = new Results();

export function routerHandler(instance: Instance): BatchHandler {
  const { router, report } = instance;
  const decide = decider(router);
  const owedOf = owedReader(router, instance.variable('archiveBucket') !== '');
  const countedOf = countedReader(router.table);
  const breaker = new CircuitBreaker();
  let known: Timeline | undefined;
  let history = expectedHistory(router.destinations);
  let others: Subscribers | undefined;

  const takesEnvelopes = (name: string): boolean => !router.destinations.get(name)?.raw;
  const needsSignature = (owed: Owed): boolean =>
    !isOnlyUnverified(owed) || Boolean(owed.unverified?.some(takesEnvelopes));

  function addTo(remaining: Remaining, at: number, job: Job, counted: Counted, results: Results): void {
    const { envelope, groupId, traceHeader } = job.message;
    const signed = envelopeText(job.message);
    counted.receivers = joined(counted.receivers, receiversOf(job, results));
    const owing = owedOf(job, results);
    const all = owing.length === 0 && router.discoverSubscriptions && !others ? RECOUNT : owing;
    if (all.length === 0) remaining.finished.set(at, counted);
    for (let nth = 0; nth < all.length; nth++) {
      const owed = all[nth] as Owed;
      const text = needsSignature(owed) ? signed : withoutSignature(signed, envelope);
      remaining.held.push({
        key: at,
        owed,
        envelope: text,
        groupId,
        traceHeader,
        counted: nth === 0 ? counted : undefined,
      });
    }
  }

  /** Most records need no action. Each of those is finished at once, so that its parsed envelope dies young. */
  function decideAll(records: readonly SQSRecord[], claims: ClaimRegistry | undefined) {
    const [ifTaken, ifNot] = [true, false].map((taken) =>
      leavingToVerifier(claims, router.discoverSubscriptions, taken),
    );
    const pending: Pending[] = [];
    const remaining: Remaining = { held: [], finished: new Map() };
    for (let at = 0; at < records.length; at++) {
      const record = records[at] as SQSRecord;
      const message = fromEnveloped(record.body, record.attributes);
      if (!message) {
        const job = notFromSns(receivedOf(record));
        pending.push({ at, job, counted: countedOf(job.message.envelope, NOBODY) });
        continue;
      }
      const reading = router.read(message.envelope);
      const audience = others?.audienceOf(message.envelope, reading);
      const counted = countedOf(message.envelope, audience?.receivers ?? NOBODY, reading);
      const job = decide(message, history, audience?.taken ? ifTaken : ifNot, reading);
      if (job.actions.length === 0) addTo(remaining, at, job, counted, NO_RESULTS);
      else pending.push({ at, job: router.fifo ? deduplicatedWithSns(job, record) : job, counted });
    }
    return { remaining, pending };
  }

  return async ({ Records: records }, invocation) => {
    const state = await instance.cache.current();
    if (state.timeline?.body !== known) {
      known = state.timeline?.body;
      history = expectedHistory(router.destinations, known);
      others = known && router.discoverSubscriptions ? new Subscribers(known, Infinity) : undefined;
    }
    const { remaining, pending } = decideAll(records, instance.claimsIn(state));
    const jobs = pending.map(({ job }) => job);
    const results = await instance.runner.run(jobs, breaker, invocation?.getRemainingTimeInMillis());

    const failed = new Set<number>();
    for (const { at, job, counted } of pending) {
      // What failed stays owed. But a FIFO group must wait, and the verifier routes only what came from SNS.
      if (results.failed.has(job) && (router.fifo || !job.message.original)) failed.add(at);
      else addTo(remaining, at, job, counted, results);
    }
    const returned = returning(records, router.fifo, failed);
    // In the batch's order, on which a FIFO group depends.
    const held =
      pending.length === 0
        ? remaining.held
        : remaining.held.filter(({ key }) => !returned.has(key)).sort((a, b) => a.key - b.key);
    const unheld = await instance.hold(held, state.timeline?.digest);
    for (const [at, cause] of unheld) report.willRetry(messageIdOf(records[at] as SQSRecord), cause);

    const retried = returning(records, router.fifo, [...returned, ...unheld.keys()]);
    report.jobs(jobs, results, { has: (nth) => retried.has((pending[nth] as Pending).at) });
    report.lastCheck(instance.cache.state.timeline?.mark.checkedAt);
    for (const [at, counted] of remaining.finished) if (!retried.has(at)) instance.counter.tally.add(counted);
    await instance.counter.save(records.length === SMALL_BATCH, invocation?.getRemainingTimeInMillis());
    return responseOf(records, retried);
  };
}

function messageIdOf({ body, messageId }: SQSRecord): string {
  return parseEnvelope(body)?.MessageId ?? messageId;
}

function joined(some: readonly string[], more: readonly string[]): readonly string[] {
  if (some.length === 0) return more;
  return more.length === 0 ? some : [...some, ...more];
}

/** A prompt repeat takes the id that SNS's own delivery has, so that a FIFO queue keeps one of the two. */
function deduplicatedWithSns(job: Job, { attributes }: SQSRecord): Job {
  if (Date.now() - Date.parse(job.message.envelope.Timestamp) > PROMPT_MILLIS) return job;
  const message = { ...job.message, deduplicationId: attributes.MessageDeduplicationId };
  const actions = job.actions.map((action) =>
    action.kind === 'deliver' && action.repeat ? { ...action, message } : action,
  );
  return { ...job, actions };
}

/** That nobody else wants a message is known only after a later reading of the claims and subscriptions. */
function leavingToVerifier(claims: ClaimRegistry | undefined, discovers: boolean, taken: boolean): Registrations {
  const hold = (message: Job['message']): Action[] => [{ kind: 'hold', message }];
  const subscribers: SubscriberRegistry = (message, reading, unmatched) => {
    if (reading.malformed || reading.visibility === 'no') return hold(message);
    if (!unmatched) return undefined;
    return taken ? [] : hold(message);
  };
  return {
    claims: claims && {
      mayWant: () => false,
      claim: (message, reading) => claims.claim(message, reading) ?? hold(message),
    },
    subscribers: discovers ? subscribers : undefined,
  };
}

/** The positions of the records that must come back. On a FIFO queue, so must all that follow one in its group. */
export function returning(records: readonly SQSRecord[], fifo: boolean, failed: Iterable<number>): Set<number> {
  const positions = new Set(failed);
  if (!fifo) return positions;
  const stopped = new Set<string | undefined>();
  for (const [at, { attributes }] of records.entries()) {
    if (positions.has(at)) stopped.add(attributes.MessageGroupId);
    else if (stopped.has(attributes.MessageGroupId)) positions.add(at);
  }
  return positions;
}

export function responseOf(records: readonly SQSRecord[], returned: ReadonlySet<number>): SQSBatchResponse {
  const failed = returned.size > 0 ? records.filter((_, at) => returned.has(at)) : [];
  return { batchItemFailures: failed.map(({ messageId }) => ({ itemIdentifier: messageId })) };
}
