// Send, then hold, then acknowledge: a crash in between repeats a message instead of losing it.

import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { fromEnveloped, receivedOf } from '../aws/message';
import type { Counted } from '../formats/counts';
import type { Owed } from '../formats/pack';
import type { Timeline } from '../formats/timeline';
import type { Action, Job } from './action';
import { countedReader, receiversOf } from './counting/counted';
import { SMALL_BATCH } from './counting/counter';
import { decider, notFromSns } from './decide';
import { expectedHistory } from './history';
import { type Holding, holding, isOnlyUnverified } from './hold';
import type { Instance, Invocation } from './instance';
import { owedReader } from './owed';
import type { ClaimRegistry, Registrations, SubscriberRegistry } from './registrations';
import { CircuitBreaker } from './senders/circuit-breaker';
import { Subscribers } from './subscribers';

export type BatchHandler = (event: SQSEvent, invocation?: Invocation) => Promise<SQSBatchResponse>;

const PROMPT_MILLIS = 30_000;
const NOBODY: readonly string[] = [];
const RECOUNT: Owed = { recount: true };

export function routerHandler(instance: Instance): BatchHandler {
  const { router, report } = instance;
  const decide = decider(router);
  const owedOf = owedReader(router, instance.variable('archiveBucket') !== '');
  const countedOf = countedReader(router.table);
  const breaker = new CircuitBreaker();
  const takesEnvelopes = (name: string): boolean => !router.destinations.get(name)?.raw;
  const needsSignature = (owed: Owed): boolean =>
    !isOnlyUnverified(owed) || Boolean(owed.unverified?.some(takesEnvelopes));
  let known: Timeline | undefined;
  let history = expectedHistory(router.destinations);
  let others: Subscribers | undefined;

  return async ({ Records: records }, invocation) => {
    const state = await instance.cache.current();
    if (state.timeline?.body !== known) {
      known = state.timeline?.body;
      history = expectedHistory(router.destinations, known);
      others = known && router.discoverSubscriptions ? new Subscribers(known, Infinity) : undefined;
    }
    const [ifTaken, ifNot] = [true, false].map((taken) =>
      leavingToVerifier(instance.claimsIn(state), router.discoverSubscriptions, taken),
    );
    // Each with the other teams' subscriptions that got it.
    const seen: Counted[] = [];
    const jobs = records.map((record) => {
      const message = fromEnveloped(record.body, record.attributes);
      if (!message) {
        const job = notFromSns(receivedOf(record));
        seen.push(countedOf(job.message.envelope, NOBODY));
        return job;
      }
      const reading = router.read(message.envelope);
      const audience = others?.audienceOf(message.envelope, reading);
      seen.push(countedOf(message.envelope, audience?.receivers ?? NOBODY, reading));
      const job = decide(message, history, audience?.taken ? ifTaken : ifNot, reading);
      return router.fifo ? deduplicatedWithSns(job, record) : job;
    });
    const results = await instance.run(jobs, breaker, invocation);

    // What failed stays owed. But a FIFO group must wait, and the verifier routes only what came from SNS.
    const failed = (job: Job): boolean => results.failed.has(job) && (router.fifo || !job.message.original);
    const returned = returning(records, router.fifo, (at) => failed(jobs[at] as Job));
    const held: Holding[] = [];
    const finished = new Map<number, Counted>();
    for (let at = 0; at < jobs.length; at++) {
      if (returned.has(at)) continue;
      const job = jobs[at] as Job;
      const counted = seen[at] as Counted;
      counted.receivers = joined(counted.receivers, receiversOf(job, results));
      const owed = owedOf(job, results);
      const first = owed[0] ?? (router.discoverSubscriptions && !others && RECOUNT);
      if (first) held.push(holding(job.message, first, needsSignature(first), counted));
      else finished.set(at, counted);
      if (owed[1]) held.push(holding(job.message, owed[1], needsSignature(owed[1])));
    }
    const unheld = await instance.hold(held, state.timeline?.digest);
    for (const [{ envelope }, cause] of unheld) report.willRetry(envelope.MessageId, cause);

    const retried = returning(records, router.fifo, (at) => returned.has(at) || unheld.has((jobs[at] as Job).message));
    report.jobs(jobs, results, retried);
    instance.watchCheck(instance.cache.state);
    for (const [at, counted] of finished) if (!retried.has(at)) instance.counter.tally.add(counted);
    await instance.counter.save(records.length === SMALL_BATCH, invocation?.getRemainingTimeInMillis());
    return responseOf(records, retried);
  };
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
export function returning(records: readonly SQSRecord[], fifo: boolean, fails: (at: number) => boolean): Set<number> {
  const [positions, stopped] = [new Set<number>(), new Set<string | undefined>()];
  for (let at = 0; at < records.length; at++) {
    const group = fifo ? records[at]?.attributes.MessageGroupId : undefined;
    if (!fails(at) && !(fifo && stopped.has(group))) continue;
    positions.add(at);
    stopped.add(group);
  }
  return positions;
}

export function responseOf(records: readonly SQSRecord[], returned: ReadonlySet<number>): SQSBatchResponse {
  return { batchItemFailures: [...returned].map((at) => ({ itemIdentifier: (records[at] as SQSRecord).messageId })) };
}
