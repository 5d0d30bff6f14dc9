// A queue that a redrive reads, and what it is to do with each of its messages.

import type { SnsMessage } from '../../aws/message';
import type { QueueEntry } from '../../aws/queue-entry';
import type { Owed } from '../../formats/pack';
import { type Job, tableDestinationsIn } from '../../router/action';
import type { Targets } from '../../router/execute';
import type { HoldQueue } from '../../router/hold';
import type { Parked } from '../../router/parked';
import type { Sender } from '../../router/senders/sender';
import { quote } from '../../util/text';
import type { ScannedMessage } from '../queues/scan';
import type { Change } from './correction';

type RedriveOutcome = 'redriven' | 'dropped' | 'parked' | 'alreadyDelivered';

/** What must be done before the message is deleted and counted under its outcome. */
export interface Move {
  readonly outcome: RedriveOutcome;
  readonly job: Job;
  /** What the verifier has yet to do for it. The source's `holdQueue` must take this first. */
  readonly owed?: Owed | undefined;
  /** Why it stays even once the job is done: someone who wants it cannot be sent to. */
  readonly obstacle?: string | undefined;
}

export type RedriveDecision = {
  /** As it was published, by which it is chosen. */
  readonly message: SnsMessage;
  /** What the source's `keeper` is given, if only some of the job is done. */
  readonly stored?: Parked;
  readonly changes?: readonly Change[];
  /** It is not for the one who is being served, so it is skipped unless it was asked for by id. */
  readonly unwanted?: boolean;
} & ({ readonly stays: string } | Move);

/** Where a message is stored again, with a note of who has it. */
export interface Keeper {
  readonly sender: Sender<QueueEntry>;
  /** Whether that queue may hold a message outside its envelope. */
  readonly raw: boolean;
}

export interface Source {
  readonly queueUrl: string;
  readonly targets: Targets;
  readonly holdQueue?: HoldQueue | undefined;
  /** A FIFO queue has none, as a message that is stored again would lose its place in its group. */
  readonly keeper?: Keeper | undefined;
  /** A message stays although its job is done, because others may want it. */
  readonly keepsAll?: boolean | undefined;
  /** Its dead-letter queue is retired with it, so a message that our receives move there is still found. */
  readonly retired?: boolean | undefined;
  decide(received: ScannedMessage): RedriveDecision;
}

export const EXTERNAL = 'external: its route is external, and that subscription may never have had it';

export function decisionOf(
  { destinations }: Targets,
  received: ScannedMessage,
  job: Job,
  more?: Pick<Move, 'owed' | 'obstacle'>,
): RedriveDecision {
  const { message } = job;
  const missing = tableDestinationsIn(job).find((name) => !destinations.has(name));
  if (missing) return { message, stays: `no-queue: the stack has no destination ${quote(missing)}` };
  const actions = job.actions.map((action) => ({ ...action, message: renewed(action.message, received) }));
  return { message, outcome: outcomeOf(job), ...more, job: { ...job, actions } };
}

function outcomeOf({ actions }: Job): RedriveOutcome {
  const kinds = new Set(actions.map(({ kind }) => kind));
  if (kinds.has('park')) return 'parked';
  if (kinds.has('drop')) return 'dropped';
  return kinds.has('deliver') || kinds.has('split') ? 'redriven' : 'alreadyDelivered';
}

/** A FIFO queue would discard the old id as a repeat. The new one is the same in a run that follows a killed one. */
export function renewed(message: SnsMessage, { id }: ScannedMessage): SnsMessage {
  return { ...message, deduplicationId: `redrive-${id}` };
}
