// Runs actions, for the router Lambda and for the commands that do its work.

import type { EntryFailure } from '../aws/batch';
import type { QueueEntry } from '../aws/queue-entry';
import { reason } from '../routes/match';
import { append } from '../util/collections';
import { quote } from '../util/text';
import { destinationsIn, type Job, parkReason } from './action';
import { parkedForms } from './parked';
import { type Sender, sendAll } from './senders/sender';

export interface Targets {
  readonly unmatched: Sender<QueueEntry>;
  readonly destinations: ReadonlyMap<string, Sender>;
  /** Whether a message that a destination refuses for good is parked. If not, its job fails. */
  readonly parkRefused: boolean;
}

export interface JobFailure {
  readonly description: string;
  /** Where a send failed. */
  readonly send?: EntryFailure & { readonly address: string };
}

export class Results {
  /** These must be tried again. All other jobs are done. */
  readonly failed = new Map<Job, JobFailure>();
  /** Why each is in the unmatched queue. */
  readonly parked = new Map<Job, string>();
}

/** In no particular order. The note on a parked message says who has it, so parking comes last. */
export async function execute(jobs: readonly Job[], targets: Targets, results = new Results()): Promise<Results> {
  const sends = jobs.flatMap((job) =>
    job.actions.flatMap((action) => {
      if (action.kind !== 'deliver') return [];
      const { destination, message } = action;
      const sender = targets.destinations.get(destination);
      if (sender) return { job, destination, sender, entry: sender.entryOf(message) };
      results.failed.set(job, { description: `destination ${quote(destination)} is not in the directory` });
      return [];
    }),
  );
  const refusals = new Map<Job, { readonly destination: string; readonly why: string }[]>();
  for (const [{ job, destination, sender }, cause] of await sendAll(sends)) {
    const failure = sendFailure(`the queue of ${quote(destination)}`, sender, cause);
    if (cause.kind !== 'invalid' || !targets.parkRefused) results.failed.set(job, failure);
    else append(refusals, job, { destination, why: reason('refused', failure.description) });
  }

  const parking = jobs.flatMap((job) => {
    const refused = refusals.get(job) ?? [];
    const why = parkReason(job) ?? refused[0]?.why;
    if (why === undefined || results.failed.has(job)) return [];
    const sent = destinationsIn(job).filter((name) => !refused.some(({ destination }) => destination === name));
    return { job, why, forms: parkedForms(job.message, why, [...job.delivered, ...sent]) };
  });
  await park(parking, targets.unmatched, results);
  return results;
}

/** For FIFO. One entry of a batch can fail while a later one succeeds, so a call holds one message of each group. */
export async function executeInOrder(jobs: readonly Job[], targets: Targets): Promise<Results> {
  const results = new Results();
  for (let waiting = jobs; waiting.length > 0; ) {
    const heads = new Map(waiting.toReversed().map((job) => [job.message.groupId, job]));
    await execute([...heads.values()], targets, results);
    waiting = waiting.filter((job) => {
      const head = heads.get(job.message.groupId) as Job;
      if (head === job) return false;
      if (results.failed.has(head)) results.failed.set(job, { description: 'an earlier message of its group failed' });
      return !results.failed.has(job);
    });
  }
  return results;
}

/** Should SQS refuse a form for a reason that we did not foresee, the next may still keep the message. */
async function park(
  messages: readonly { readonly job: Job; readonly why: string; readonly forms: readonly QueueEntry[] }[],
  sender: Sender<QueueEntry>,
  results: Results,
): Promise<void> {
  if (messages.length === 0) return;
  const attempts = messages.flatMap(({ job, why, forms: [entry, ...forms] }) => {
    if (entry) return { job, why, forms, entry, sender };
    results.failed.set(job, { description: 'the unmatched queue takes it in no form' });
    return [];
  });
  const failures = await sendAll(attempts);
  const refused = attempts.filter((attempt) => {
    const cause = failures.get(attempt);
    if (cause?.kind === 'invalid') return true;
    if (cause) results.failed.set(attempt.job, sendFailure('the unmatched queue', sender, cause));
    else results.parked.set(attempt.job, attempt.why);
    return false;
  });
  await park(refused, sender, results);
}

function sendFailure(who: string, { address }: Sender, cause: EntryFailure): JobFailure {
  const { name, message } = cause.error;
  return { description: `${who} answered ${name}: ${quote(message)}`, send: { ...cause, address } };
}
