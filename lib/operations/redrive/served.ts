// Who has a message, as the labels in its note, and how it is stored again once more of them have it.

import { envelopeText, type SnsMessage } from '../../aws/message';
import type { QueueEntry } from '../../aws/queue-entry';
import { NOTE_ATTRIBUTE, type ParkedNote } from '../../formats/parked-note';
import { type Action, type Job, labelOf, PARTS_PUBLISHED } from '../../router/action';
import { claimLabel } from '../../router/claims';
import { type Results, reachedBy } from '../../router/execute';
import { type Findings, type Parked, parkedForms } from '../../router/parked';
import { isReason } from '../reasons';
import type { Keeper } from './sources';

/** Stands beside a claim's own label. One claim gets a message, so no other is then tried. */
const CLAIMED = '(claim)';

/** Where every claim denied a message, an earlier release's note may name the last of them all the same. */
export function holdersOf({ reason, delivered = [] }: Parked): readonly string[] {
  return isReason(reason, 'denied') ? delivered.filter((label) => !isClaim(label)) : delivered;
}

/** The job less what those who have the message need not get again. */
export function without(job: Job, has: readonly string[]): Job {
  const labels = new Set(has);
  const claimed = labels.has(CLAIMED);
  const actions = job.actions.flatMap((action): Action | [] => {
    if (labels.has(labelOf(action)) || (claimed && isClaim(labelOf(action)))) return [];
    if (action.kind !== 'split') return action;
    return { ...action, parts: action.parts.filter((part) => !labels.has(partLabel(part))) };
  });
  return { ...job, actions, reached: [...(job.reached ?? []), ...has] };
}

/** Who got the message from the job. `labels` are for its note, and add the parts that were published. */
export function servedBy(job: Job, results: Results): { destinations: string[]; labels: string[] } {
  const undone = results.undone.get(job) ?? [];
  const done = job.actions.filter((action) => !undone.includes(action));
  const parts = job.actions.flatMap((action) => {
    if (action.kind !== 'split') return [];
    return done.includes(action)
      ? PARTS_PUBLISHED
      : action.parts.filter((part) => results.published.has(part)).map(partLabel);
  });
  const destinations = reachedBy(job, results, done);
  return { destinations, labels: [...destinations, ...parts, ...(destinations.some(isClaim) ? [CLAIMED] : [])] };
}

/** Only the forms that hold the note, which is the reason to store it again. */
export function notedForms(message: SnsMessage, findings: Findings, { raw }: Keeper): QueueEntry[] {
  return parkedForms(message, findings).filter(
    ({ MessageAttributes = {}, MessageBody }) =>
      NOTE_ATTRIBUTE in MessageAttributes && (raw || MessageBody === envelopeText(message)),
  );
}

type Noted = Pick<ParkedNote, 'delivered' | 'again'>;

/** Whether the first copy makes the second needless. It never holds both ways, so two runs cannot delete both. */
export function supersedes(kept: Noted, other: Noted): boolean {
  const [has, otherHas] = [new Set(kept.delivered), new Set(other.delivered)];
  if (![...otherHas].every((label) => has.has(label))) return false;
  return has.size > otherHas.size || (kept.again?.notedAt ?? '') > (other.again?.notedAt ?? '');
}

function isClaim(label: string): boolean {
  return label.startsWith(claimLabel(''));
}

function partLabel({ envelope: { MessageId } }: SnsMessage): string {
  return `(part ${MessageId.slice(MessageId.lastIndexOf('#') + 1)})`;
}
