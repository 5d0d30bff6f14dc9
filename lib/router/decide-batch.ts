// Decides a batch of the fallback queue, by what the router Lambda knows now. It calls nothing on AWS.

import type { SQSRecord } from 'aws-lambda';
import { type CutEnvelope, cutSignature, parseEnvelope } from '../aws/envelope';
import { receivedOf, withSystem } from '../aws/message';
import type { Counted } from '../formats/counts';
import type { Timeline } from '../formats/timeline';
import type { Action, Job } from './action';
import { countedReader } from './counting/counted';
import { decider, notFromSns } from './decide';
import type { RouterDescription } from './description';
import { expectedHistory } from './history';
import { publishedAt } from './published-at';
import type { ClaimRegistry, Registrations, SubscriberRegistry } from './registrations';
import { Subscribers } from './subscribers';

export interface Decided {
  /** Its record's position in the batch. */
  readonly at: number;
  readonly job: Job;
  /** With the other teams' subscriptions that got it. */
  readonly counted: Counted;
  /** Absent if it is not from SNS. */
  readonly cut: CutEnvelope | undefined;
}

/** Gives the batch in order, a slice at a time. */
type DecideBatch = (
  records: readonly SQSRecord[],
  timeline: Timeline | undefined,
  claims: ClaimRegistry | undefined,
) => Generator<Decided[]>;

/**
 * Each step goes through this much text before the next begins, which takes a sixth less time than all steps for one
 * record after another. With far more, what is parsed would no longer die young.
 */
const SLICE_LENGTH = 48_000;
const PROMPT_MILLIS = 30_000;
const NOBODY: readonly string[] = [];

export function batchDecider(router: RouterDescription): DecideBatch {
  const decide = decider(router);
  const countedOf = countedReader(router.table);
  let known: Timeline | undefined;
  let history = expectedHistory(router.destinations);
  let others: Subscribers | undefined;

  return function* (records, timeline, claims) {
    if (timeline !== known) {
      known = timeline;
      history = expectedHistory(router.destinations, known);
      others = known && router.discoverSubscriptions ? new Subscribers(known, Infinity) : undefined;
    }
    const [ifTaken, ifNot] = [true, false].map((taken) =>
      leavingToVerifier(claims, router.discoverSubscriptions, taken),
    );
    for (const [from, slice] of slicesOf(records)) {
      const cuts = slice.map(({ body }) => cutSignature(body));
      const envelopes = cuts.map(({ unsigned }) => parseEnvelope(unsigned));
      const readings = envelopes.map((envelope) => envelope && router.read(envelope));
      yield slice.map((record, nth): Decided => {
        const [at, envelope, reading] = [from + nth, envelopes[nth], readings[nth]];
        if (!envelope || !reading) {
          const job = notFromSns(receivedOf(record));
          return { at, job, counted: countedOf(job.message.envelope, NOBODY), cut: undefined };
        }
        const audience = others?.audienceOf(envelope, reading);
        const counted = countedOf(envelope, audience?.receivers ?? NOBODY, reading);
        const message = withSystem(envelope, record.body, record.attributes);
        const job = decide(message, history, audience?.taken ? ifTaken : ifNot, reading);
        return { at, job: router.fifo ? deduplicatedWithSns(job, record) : job, counted, cut: cuts[nth] };
      });
    }
  };
}

/** Each with the position of its first record. */
function* slicesOf(records: readonly SQSRecord[]): Generator<[number, SQSRecord[]]> {
  for (let from = 0, until = 0; from < records.length; from = until) {
    for (let length = 0; until < records.length && length < SLICE_LENGTH; until++)
      length += (records[until] as SQSRecord).body.length;
    yield [from, records.slice(from, until)];
  }
}

/** A prompt repeat takes the id that SNS's own delivery has, so that a FIFO queue keeps one of the two. */
function deduplicatedWithSns(job: Job, { attributes }: SQSRecord): Job {
  if (job.actions.length === 0 || Date.now() - publishedAt(job.message.envelope) > PROMPT_MILLIS) return job;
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
