// What a message is still owed once its job has been run. It is pure.

import type { ArchivedDecision } from '../formats/archive';
import type { Owed } from '../formats/pack';
import type { Match } from '../routes/types';
import { type Action, type Job, labelOf, parkReason } from './action';
import type { RouterDescription } from './description';
import { type Results, reachedBy } from './execute';

const NONE: readonly Owed[] = [];

/** For the router. Most messages need no action, and those with one match are owed the same. */
export function owedReader(
  router: RouterDescription,
  archives: boolean,
): (job: Job, results: Results) => readonly Owed[] {
  const usual = new WeakMap<Match, readonly Owed[]>();

  function owedOf(job: Job, results: Results): readonly Owed[] {
    const reached = reachedLabels(job, results);
    const [undecided, taken] = [isUndecided(job, results), router.discoverSubscriptions && job.external];
    const later = {
      unverified: listOf(job.delivered),
      published: publishedBy(router, job, results),
      reroute: undecided || taken || undefined,
      taken: (taken && !undecided) || undefined,
      archive: archives ? decisionOf(job, results) : undefined,
    };
    const unsent = unsentBy(job, results);
    // Apart, so that a retry does not wait for a reading of SNS.
    return [
      ...(Object.values(later).some(Boolean) ? [{ ...later, reached }] : NONE),
      ...(unsent ? [{ unsent, reached, tries: 1 }] : NONE),
    ];
  }

  return (job, results) => {
    const { match, actions } = job;
    if (!match || actions.length > 0) return owedOf(job, results);
    let owed = usual.get(match);
    if (!owed) {
      owed = owedOf(job, results);
      usual.set(match, owed);
    }
    return owed;
  };
}

/** What a message was owed before a deploy, by the destinations' names of today. */
export function withCurrentNames({ currentName }: RouterDescription, owed: Owed): Owed {
  const [unverified, published, unsent, reached] = [owed.unverified, owed.published, owed.unsent, owed.reached].map(
    (labels) => labels?.map(currentName),
  );
  return { ...owed, unverified, published, unsent, reached };
}

/** Who has the message or is owed it by name, beyond those that are `unverified`. */
export function reachedLabels(job: Job, results: Results): readonly string[] | undefined {
  const undone = results.undone.get(job) ?? [];
  const done = job.actions.filter(
    (action) => action.kind !== 'hold' && (isForTable(action) || !undone.includes(action)),
  );
  return listOf(done.map(labelOf));
}

export function unsentBy(job: Job, { undone }: Results): readonly string[] | undefined {
  return listOf((undone.get(job) ?? []).filter(isForTable).map(labelOf));
}

/** The `subscribers` destinations that the job has published to, or has yet to dead-letter for. */
export function publishedBy(
  { destinations }: RouterDescription,
  job: Job,
  { undone }: Results,
): readonly string[] | undefined {
  const failed = undone.get(job) ?? [];
  const published = job.actions.flatMap((action) => {
    if (action.kind === 'dead-letter') return failed.includes(action) ? action.destination : [];
    const sent = action.kind === 'deliver' && !failed.includes(action);
    return sent && destinations.get(action.destination)?.subscribers ? action.destination : [];
  });
  return listOf(published);
}

/** Whatever else is not done is decided again. */
export function isUndecided(job: Job, { undone }: Results): boolean {
  const failed = undone.get(job)?.some((action) => !isForTable(action) && action.kind !== 'dead-letter');
  return failed || job.actions.some(({ kind }) => kind === 'hold');
}

/** What the archive says of the job. */
export function decisionOf(job: Job, results: Results): ArchivedDecision {
  const { match } = job;
  const reason = results.parked.get(job) ?? parkReason(job);
  const [routes, to] = [match?.routes ?? [], [...job.delivered, ...reachedBy(job, results)]];
  if (reason) return { outcome: 'unmatched', routes, to, reason };
  if (job.external) return { outcome: 'external', routes, to };
  if (match && match.outcome !== 'unmatched') return { outcome: match.outcome, routes, to };
  // The table left it unmatched and it is not parked, so a destination that registered itself has it.
  return { outcome: 'routed', routes, to };
}

function isForTable(action: Action): boolean {
  return action.kind === 'deliver' && !action.queue;
}

function listOf(names: readonly string[]): readonly string[] | undefined {
  return names.length > 0 ? names : undefined;
}
