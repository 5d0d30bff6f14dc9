// How the subscriptions in SNS differ from the plans, and what the live parameter should then say.

import type { SubscriptionState } from '../../aws/subscriptions';
import { type DriftInterval, EVERY_DESTINATION, type LiveState } from '../../formats/live-parameter';
import { type PlanEntry, type PlanVersion, readPlan, resolveEntry } from '../../formats/plan-parameter';
import type { DestinationSettings } from '../../formats/settings';
import { canonicalJson, tryParseJson } from '../../util/json';
import { type PlanRecord, seenAt } from '../history';

export interface Difference {
  readonly destination: string;
  /** `pending`: a deploy may not have reached it yet. `drift`: no plan accounts for it. */
  readonly kind: 'pending' | 'drift';
  readonly problem: string;
}

/** A message can wait this long in a dead-letter queue before a redrive asks what SNS did with it. */
const DRIFT_MEMORY_MILLIS = 14 * 24 * 3_600_000;
export const UNKNOWN_PLAN = 'a deploy is changing it';

export function compareSubscriptions(
  record: PlanRecord,
  destinations: readonly DestinationSettings[],
  states: ReadonlyMap<string, SubscriptionState>,
  settleMillis: number,
): Difference[] {
  const known = new Map(destinations.map((destination) => [destination.name, destination]));
  const unsuperseded = record.versions.filter((_, at) => seenAt(record, at + 1, settleMillis) === Infinity);
  const [latest = new Map<string, PlanEntry>(), ...earlier] = unsuperseded
    .reverse()
    .map(({ value }) => readPlan(value, known.keys()));

  return [...latest.keys()].flatMap((name): Difference | [] => {
    const problemUnder = (plan: ReadonlyMap<string, PlanEntry>): string | undefined =>
      problemOf(plan.get(name), known.get(name), states.get(name));
    const problem = problemUnder(latest);
    if (!problem) return [];
    const pending =
      problem === UNKNOWN_PLAN || earlier.some((plan) => [undefined, UNKNOWN_PLAN].includes(problemUnder(plan)));
    return { destination: name, kind: pending ? 'pending' : 'drift', problem };
  });
}

/** A plan that gives a destination no subscription vouches for no delivery, so whatever SNS holds agrees with it. */
function problemOf(
  entry: PlanEntry | undefined,
  destination: DestinationSettings | undefined,
  state: SubscriptionState | undefined,
): string | undefined {
  if (!entry) return undefined;
  const planned = resolveEntry(entry, destination?.subscription);
  if (!planned || !state || planned.target !== destination?.target) return UNKNOWN_PLAN;
  switch (state.status) {
    case 'missing':
      return 'it has no subscription';
    case 'unconfirmed':
      return 'its subscription is not confirmed';
    case 'unreadable':
      return undefined;
    case 'confirmed': {
      if (state.raw !== destination.raw) return `its subscription has raw delivery ${state.raw ? 'on' : 'off'}`;
      const policy = canonicalJson(tryParseJson(state.policyText));
      if (policy !== canonicalJson(planned.policy)) return 'its filter policy is not the deployed one';
      return policy === '{}' || state.scope === (planned.scope ?? 'MessageAttributes')
        ? undefined
        : `its filter scope is ${state.scope}`;
    }
  }
}

/** SNS was read between the two times. */
export function nextLiveState(
  live: LiveState,
  latest: PlanVersion,
  differences: readonly Difference[],
  { startedAt, endedAt }: { readonly startedAt: number; readonly endedAt: number },
): LiveState {
  const seen = new Map(live.seen);
  // A drifted destination is distrusted by itself, and must not keep the old plans of all the others live.
  const applied = startedAt >= latest.since && differences.every(({ kind }) => kind === 'drift');
  if (applied && !((seen.get(latest.version) ?? 0) >= latest.since)) seen.set(latest.version, endedAt);

  const drift = new Map<string, DriftInterval>();
  for (const [name, { from, until }] of live.drift) {
    const lasts = differences.some(({ destination }) => destination === name || name === EVERY_DESTINATION);
    if (until === undefined) drift.set(name, { from, until: lasts ? undefined : endedAt });
    else if (until > endedAt - DRIFT_MEMORY_MILLIS) drift.set(name, { from, until });
  }
  // It began after the last check that was recorded. Before the first, it may always have been so.
  const began = live.seen.size > 0 ? live.checkedAt : 0;
  for (const { destination, kind } of differences) {
    if (kind === 'drift') drift.set(destination, { from: drift.get(destination)?.from ?? began });
  }
  return { since: live.since, checkedAt: startedAt, seen, drift };
}

/** What someone must put right: drift, and a deploy that has not reached SNS within the settle time. */
export function overdue(
  record: PlanRecord,
  differences: readonly Difference[],
  settleMillis: number,
  now: number,
): Difference[] {
  const at = record.versions.length - 1;
  const stopped =
    seenAt(record, at, settleMillis) === Infinity && (record.versions[at] as PlanVersion).since + settleMillis < now;
  return differences.filter(({ kind }) => kind === 'drift' || stopped);
}
