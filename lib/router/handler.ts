// Send, then hold, then acknowledge: a crash in between repeats a message instead of losing it.

import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { isWellSigned, parseEnvelope } from '../aws/envelope';
import { envelopeText } from '../aws/message';
import type { Counted } from '../formats/counts';
import type { Owed } from '../formats/pack';
import { receiversOf } from './counting/counted';
import { SMALL_BATCH } from './counting/counter';
import { batchDecider, type Decided } from './decide-batch';
import { Results } from './execute';
import { HoldBatch, isOnlyUnverified } from './hold';
import type { Instance, Invocation } from './instance';
import { owedReader } from './owed';
import { CircuitBreaker } from './senders/circuit-breaker';

export type BatchHandler = (event: SQSEvent, invocation?: Invocation) => Promise<SQSBatchResponse>;

/** What is left to do for a batch's records once their actions have been run, by each record's position. */
interface Remaining {
  readonly held: HoldBatch<number>;
  /** Of those that are not held, which the router counts itself. */
  readonly finished: Map<number, Counted>;
  /** The router does not know the other teams' subscriptions, so the verifier must count for them. */
  readonly recounts: boolean;
}

const RECOUNT: readonly Owed[] = [{ recount: true }];
const NO_RESULTS = new Results();

export function routerHandler(instance: Instance): BatchHandler {
  const { router, report } = instance;
  const decideBatch = batchDecider(router);
  const owedOf = owedReader(router, instance.variable('archiveBucket') !== '');
  const breaker = new CircuitBreaker();

  const takesEnvelopes = (name: string): boolean => !router.destinations.get(name)?.raw;
  const needsSignature = (owed: Owed): boolean =>
    !isOnlyUnverified(owed) || Boolean(owed.unverified?.some(takesEnvelopes));

  function addTo(remaining: Remaining, { at, job, counted, cut }: Decided, results: Results): void {
    const { groupId, traceHeader } = job.message;
    counted.receivers = joined(counted.receivers, receiversOf(job, results));
    const owing = owedOf(job, results);
    const all = owing.length === 0 && remaining.recounts ? RECOUNT : owing;
    if (all.length === 0) remaining.finished.set(at, counted);
    for (let nth = 0; nth < all.length; nth++) {
      const owed = all[nth] as Owed;
      // One envelope that is not JSON would make its whole pack unreadable.
      const envelope = !cut || (needsSignature(owed) && isWellSigned(cut)) ? envelopeText(job.message) : cut.unsigned;
      remaining.held.add(at, { owed, envelope, groupId, traceHeader }, nth === 0 ? counted : undefined);
    }
  }

  return async ({ Records: records }, invocation) => {
    const state = await instance.cache.current();
    const recounts = router.discoverSubscriptions && !state.timeline;
    const remaining: Remaining = { held: new HoldBatch(instance.holdQueue), finished: new Map(), recounts };
    const pending: Decided[] = [];
    // Most records need no action. Each of those is finished at once, so that its parsed envelope dies young. But on a
    // FIFO router it waits for those before it, as its group must be held in order.
    for (const slice of decideBatch(records, state.timeline?.body, instance.claimsIn(state))) {
      for (const decided of slice) {
        if (router.fifo || decided.job.actions.length > 0) pending.push(decided);
        else addTo(remaining, decided, NO_RESULTS);
      }
    }
    const jobs = pending.map(({ job }) => job);
    const results = await instance.runner.run(jobs, breaker, invocation?.getRemainingTimeInMillis());

    // What failed stays owed. But a FIFO group must wait, and the verifier routes only what came from SNS.
    const failed = pending.filter(({ job }) => results.failed.has(job) && (router.fifo || !job.message.original));
    const returned = returning(
      records,
      router.fifo,
      failed.map(({ at }) => at),
    );
    for (const decided of pending) if (!returned.has(decided.at)) addTo(remaining, decided, results);
    const unheld = await remaining.held.send(state.timeline?.digest);
    for (const [at, cause] of unheld) report.willRetry(messageIdOf(records[at] as SQSRecord), cause);

    const retried = returning(records, router.fifo, [...returned, ...unheld.keys()]);
    report.jobs(jobs, results, { has: (nth) => retried.has((pending[nth] as Decided).at) });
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
