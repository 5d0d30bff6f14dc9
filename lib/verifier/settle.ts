// The verifier's one rule: whatever SNS is not certain to have delivered, it sends. This file is pure.

import type { SnsMessage } from '../aws/message';
import type { ArchivedDecision } from '../formats/archive';
import type { Owed } from '../formats/pack';
import { type Action, type Job, labelOf, PARTS_PUBLISHED } from '../router/action';
import { claimLabel } from '../router/claims';
import { decider } from '../router/decide';
import type { RouterDescription } from '../router/description';
import type { Results } from '../router/execute';
import type { SnsHistory } from '../router/history';
import { decisionOf, isUndecided, publishedBy, reachedLabels, unsentBy } from '../router/owed';
import type { Registrations } from '../router/registrations';
import type { Subscribers } from '../router/subscribers';
import { reason } from '../routes/match';
import type { Reading } from '../routes/read-message';
import { quote } from '../util/text';

export interface Evidence {
  readonly history: SnsHistory;
  readonly registrations: Registrations;
  /** With discovery, for the counts. */
  readonly others?: Subscribers | undefined;
}

/** Gives the job that pays a message what it is owed, but for the archive. */
export type Settle = (message: SnsMessage, owed: Owed, heldAt: number, evidence: Evidence) => Job;

export function settler(router: RouterDescription): Settle {
  const { destinations } = router;
  const decide = decider(router);

  return (message, owed, heldAt, { history, registrations }) => {
    const { unverified = [], published = [], unsent = [], reached = [] } = owed;
    const { envelope } = message;
    let reading: Reading | undefined;
    const isCertain = (name: string, time: number): boolean => {
      reading ??= router.read(envelope);
      return history.delivered(name, reading, time) === 'yes';
    };
    const missed = unverified.filter((name) => !isCertain(name, Date.parse(envelope.Timestamp)));
    const due = [...missed, ...unsent];
    const actions: Action[] = due
      .filter((name) => destinations.has(name))
      .map((destination) => ({ kind: 'deliver', message, destination, repeat: missed.includes(destination) }));
    for (const destination of published) {
      if (!destinations.get(destination)?.subscribers || isCertain(destination, heldAt)) continue;
      const why = reason('no-subscriber', `a subscriber of ${quote(destination)} was gone, or had not confirmed`);
      actions.push({ kind: 'dead-letter', message, destination, reason: why });
    }
    const has = [...reached, ...unverified];
    const served = has.filter((name) => !due.includes(name) && (name === PARTS_PUBLISHED || !name.startsWith('(')));
    if (!owed.reroute && due.every((name) => destinations.has(name)))
      return { message, actions, delivered: [], reached: served };

    // A destination has left the stack, or the router left the decision to us.
    const job = decide(message, history, registrations);
    const claimed = has.some(isClaim);
    const rest = job.actions.filter((action) => !has.includes(labelOf(action)) && !(claimed && isForClaim(action)));
    return { ...job, actions: [...actions, ...rest], reached: served };
  };
}

/** What the job has left undone, if anything. */
export function stillOwed(router: RouterDescription, owed: Owed, job: Job, results: Results): Owed | undefined {
  const left = {
    unsent: unsentBy(job, results),
    published: publishedBy(router, job, results),
    reroute: isUndecided(job, results) || undefined,
  };
  if (!Object.values(left).some(Boolean)) return undefined;
  const reached = new Set(
    [owed.reached, owed.unverified, job.delivered, reachedLabels(job, results)].flatMap((each) => each ?? []),
  );
  return { ...left, reached: [...reached] };
}

/** What the archive says of the message, if it is owed that. Where the verifier decided, it has the last word. */
export function finalDecision({ archive, reroute }: Owed, job: Job, results: Results): ArchivedDecision | undefined {
  if (!archive || job.actions.length + Number(reroute ?? 0) === 0) return archive;
  const latest = decisionOf(job, results);
  const to = [...new Set([...archive.to, ...latest.to])];
  return archive.reason || !(reroute || latest.reason) ? { ...archive, to } : { ...latest, routes: archive.routes, to };
}

function isClaim(label: string): boolean {
  return label.startsWith(claimLabel(''));
}

function isForClaim(action: Action): boolean {
  return action.kind === 'defer' || isClaim(labelOf(action));
}
