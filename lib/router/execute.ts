// Runs actions, for the router Lambda and for the commands that do its work.

import type { EntryFailure } from '../aws/batch';
import type { SnsMessage } from '../aws/message';
import type { QueueEntry } from '../aws/queue-entry';
import { reason } from '../routes/match';
import { append } from '../util/collections';
import { quote } from '../util/text';
import { type Action, type Job, PARTS_PUBLISHED, parkReason, type Recipient, type RegisteredQueue } from './action';
import { deadLetterForms, parkedForms } from './parked';
import { type Sender, sendAll } from './senders/sender';
import { publishParts } from './split/publish';

export interface Destination {
  readonly sender: Sender;
  /** Why a message is to be parked instead of sent, if it is. */
  readonly refusal?: ((message: SnsMessage) => string | undefined) | undefined;
  /** Takes what the destination denies, as a subscription's dead-letter queue does. With none, the job fails. */
  readonly deadLetters?: Sender<QueueEntry> | undefined;
}

export interface Targets {
  readonly unmatched: Sender<QueueEntry>;
  readonly destinations: ReadonlyMap<string, Destination>;
  registered(queue: RegisteredQueue): Destination;
  /** For the parts of a split. */
  ownTopic(): Sender;
  /** Whether a message that a destination refuses for good is parked. If not, its job fails. */
  readonly parkRefused: boolean;
  /**
   * Whether a job that fails will be run again whole. Its parts are then not published, and it is not parked, until
   * all else has succeeded. Otherwise each action is done whatever becomes of the others.
   */
  readonly retriesWhole: boolean;
  /** The caller notes who has a message whose job fails. Only its parking then waits for all else. */
  readonly remembers?: boolean | undefined;
}

export interface JobFailure {
  readonly description: string;
  /** Where a send failed. */
  readonly send?: EntryFailure & { readonly address: string };
}

/** A message on its way to the unmatched queue or a dead-letter queue. */
interface Keeping {
  readonly job: Job;
  /** They fail if it cannot be stored. */
  readonly actions: readonly Action[];
  readonly why: string;
  readonly place: string;
  readonly sender: Sender<QueueEntry>;
  readonly forms: readonly QueueEntry[];
}

/** A message on its way to a destination. */
interface Sending {
  readonly job: Job;
  readonly action: Action;
  readonly destination: string;
  readonly message: SnsMessage;
  readonly sender: Sender;
  readonly entry: unknown;
  readonly deadLetters?: Destination['deadLetters'];
  readonly standbys?: readonly Recipient[] | undefined;
}

export class Results {
  /** These must be tried again. All other jobs are done. */
  readonly failed = new Map<Job, JobFailure>();
  /** Of those jobs, what is not done. */
  readonly undone = new Map<Job, Action[]>();
  /** Why each is in the unmatched queue. */
  readonly parked = new Map<Job, string>();
  /** What a claim's queue answered, each time that it denied a message. */
  readonly claimDenials: string[] = [];
  /** The standby that each went on to. */
  readonly passedTo = new Map<Job, string>();
  /** The parts that the router's topic took, whatever became of the others. */
  readonly published = new Set<SnsMessage>();

  fail(job: Job, actions: readonly Action[], failure: JobFailure): void {
    if (!this.failed.has(job)) this.failed.set(job, failure);
    this.undone.set(job, [...(this.undone.get(job) ?? []), ...actions]);
  }
}

/** A destination, or the router's own topic, will never take the message. */
interface Refusal {
  readonly action: Action;
  readonly why: string;
}

/** In no particular order. The note on a parked message says who has it, so parking comes last. */
export async function execute(jobs: readonly Job[], targets: Targets, results = new Results()): Promise<Results> {
  const refusals = new Map<Job, Refusal[]>();
  const goesOn = (job: Job): boolean => !(targets.retriesWhole && results.failed.has(job));
  const sends = (job: Job): boolean => targets.remembers || goesOn(job);
  for (const job of jobs)
    for (const action of job.actions)
      if (action.kind === 'defer') results.fail(job, [action], { description: action.reason });
  await deliver(jobs.filter(sends), targets, results, refusals);

  const splitting = jobs.filter((job) => sends(job) && job.actions.some(isSplit));
  if (splitting.length > 0) {
    const topic = targets.ownTopic();
    for (const [job, cause] of await publishParts(splitting, topic, results.published)) {
      const [action, failure] = [job.actions.find(isSplit) as Action, sendFailure("the router's topic", topic, cause)];
      if (cause.kind === 'invalid' && targets.parkRefused)
        append(refusals, job, { action, why: reason('cannot-split', failure.description) });
      else results.fail(job, [action], failure);
    }
  }

  const parking = jobs.filter(goesOn).flatMap((job) => {
    const refused = (refusals.get(job) ?? []).map(({ action }) => action);
    const why = parkReason(job) ?? refusals.get(job)?.[0]?.why;
    if (why === undefined) return [];
    const lacking = [...refused, ...job.actions.filter((action) => action.kind === 'deliver' && action.partial)];
    const done = job.actions.filter((action) => !lacking.includes(action));
    const sent = [...reachedBy(job, results, done), ...(done.some(isSplit) ? [PARTS_PUBLISHED] : [])];
    const parks = job.actions.filter((action) => action.kind === 'park');
    const subscriptions = parks.flatMap((action) => action.subscriptions ?? []);
    const forms = parkedForms(job.message, {
      reason: why,
      delivered: [...new Set([...(job.reached ?? []), ...job.delivered, ...sent])],
      subscriptions,
    });
    return {
      job,
      actions: [...parks, ...refused],
      why,
      forms,
      place: 'the unmatched queue',
      sender: targets.unmatched,
    };
  });
  for (const { job, why } of await keep(parking, results)) results.parked.set(job, why);
  return results;
}

/** Runs the actions that name a destination. */
async function deliver(
  jobs: readonly Job[],
  targets: Targets,
  results: Results,
  refusals: Map<Job, Refusal[]>,
): Promise<void> {
  const sends: Sending[] = [];
  const deadLetters: Keeping[] = [];
  const deadLetter = (job: Job, action: Action, why: string, sender: Sender<QueueEntry>): void => {
    const forms = deadLetterForms(action.message, why, sender.address);
    deadLetters.push({ job, actions: [action], why, place: 'a dead-letter queue', sender, forms });
  };
  for (const job of jobs) {
    for (const action of job.actions) {
      if (action.kind !== 'deliver' && action.kind !== 'dead-letter') continue;
      const { destination, message } = action;
      const queue = action.kind === 'deliver' && action.queue;
      const target = queue ? targets.registered(queue) : targets.destinations.get(destination);
      const why = target?.refusal?.(message);
      if (action.kind === 'dead-letter' && target?.deadLetters)
        deadLetter(job, action, action.reason, target.deadLetters);
      else if (!target || action.kind === 'dead-letter')
        results.fail(job, [action], { description: `destination ${quote(destination)} is not in the directory` });
      else if (why) append(refusals, job, { action, why });
      else sends.push({ ...target, ...action, job, action, entry: target.sender.entryOf(message) });
    }
  }
  for (const [send, cause] of await sendOrPassOn(sends, targets, results)) {
    const { job, action, destination, sender } = send;
    const failure = sendFailure(`the ${sender.kind} of ${quote(destination)}`, sender, cause);
    const why = reason(cause.kind === 'invalid' ? 'refused' : 'denied', failure.description);
    const final = cause.kind === 'invalid' || (cause.kind === 'rejected' && send.standbys);
    if (final && targets.parkRefused) append(refusals, job, { action, why });
    else if (cause.kind === 'rejected' && send.deadLetters) deadLetter(job, action, why, send.deadLetters);
    else results.fail(job, [action], failure);
  }
  await keep(deadLetters, results);
}

function isSplit({ kind }: Action): boolean {
  return kind === 'split';
}

/** The job's destinations, with a standby in the place of the claim that it stood in for. */
export function reachedBy(job: Job, { passedTo }: Pick<Results, 'passedTo'>, actions = job.actions): string[] {
  return actions.flatMap((action) =>
    action.kind === 'deliver' ? ((action.standbys && passedTo.get(job)) ?? action.destination) : [],
  );
}

/** Gives the failures that no standby made up for. */
async function sendOrPassOn(
  sends: readonly Sending[],
  targets: Targets,
  results: Results,
): Promise<[Sending, EntryFailure][]> {
  const failures: [Sending, EntryFailure][] = [];
  const passed: Sending[] = [];
  for (const [send, cause] of await sendAll(sends)) {
    const denied = cause.kind === 'rejected' && send.standbys;
    if (denied)
      results.claimDenials.push(sendFailure(`the queue of ${quote(send.destination)}`, send.sender, cause).description);
    const [next, ...standbys] = denied || [];
    if (next) {
      const { sender } = targets.registered(next.queue);
      results.passedTo.set(send.job, next.destination);
      passed.push({ ...send, destination: next.destination, standbys, sender, entry: sender.entryOf(send.message) });
    } else failures.push([send, cause]);
  }
  return passed.length > 0 ? [...failures, ...(await sendOrPassOn(passed, targets, results))] : failures;
}

/** For FIFO. One entry of a batch can fail while a later one succeeds, so a call holds one message of each group. */
export async function executeInOrder(
  jobs: readonly Job[],
  targets: Targets,
  results = new Results(),
): Promise<Results> {
  for (let waiting = jobs; waiting.length > 0; ) {
    const heads = new Map(waiting.toReversed().map((job) => [job.message.groupId, job]));
    await execute([...heads.values()], targets, results);
    waiting = waiting.filter((job) => {
      const head = heads.get(job.message.groupId) as Job;
      if (head === job) return false;
      if (results.failed.has(head))
        results.fail(job, job.actions, { description: 'an earlier message of its group failed' });
      return !results.failed.has(job);
    });
  }
  return results;
}

/** Gives those that were stored. Should SQS refuse a form for a reason that we did not foresee, the next may do. */
export async function keep(messages: readonly Keeping[], results: Results): Promise<Keeping[]> {
  if (messages.length === 0) return [];
  const attempts = messages.flatMap(({ forms: [entry, ...forms], ...message }) => {
    if (entry) return { ...message, forms, entry };
    results.fail(message.job, message.actions, { description: `${message.place} takes it in no form` });
    return [];
  });
  const failures = await sendAll(attempts);
  const refused: Keeping[] = [];
  for (const [attempt, cause] of failures) {
    if (cause.kind === 'invalid') refused.push(attempt);
    else results.fail(attempt.job, attempt.actions, sendFailure(attempt.place, attempt.sender, cause));
  }
  return [...attempts.filter((attempt) => !failures.has(attempt)), ...(await keep(refused, results))];
}

function sendFailure(who: string, { address }: Sender, cause: EntryFailure): JobFailure {
  const { name, message } = cause.error;
  return { description: `${who} answered ${name}: ${quote(message)}`, send: { ...cause, address } };
}
