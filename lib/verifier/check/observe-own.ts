// What a reading and the plans say of the router's own subscriptions. It is pure.

import { queueKey } from '../../aws/addresses';
import type { Directory } from '../../formats/directory';
import { type PlanEntry, type PlanVersion, readPlan, resolveEntry } from '../../formats/plan-parameter';
import type { DestinationSettings } from '../../formats/settings';
import { latestState, type Span, type State, type Timeline } from '../../formats/timeline';
import { stateOf } from './compare';
import type { OwnReading } from './read-own';
import { isSame, type Observation, type ReadingTimes } from './tracks';

/** A deploy that nobody watched is taken to have reached SNS within this time. */
export const DEPLOY_MILLIS = 3_600_000;

const SUBSCRIBED: State = { policy: {}, raw: false };

export interface Deploys {
  readonly destinations: ReadonlyMap<string, DestinationSettings>;
  readonly directory: Directory;
  /** From the last that was seen in SNS to the latest. */
  readonly plans: readonly PlanVersion[];
  /** What the URLs of queues in the router's own account start with. */
  readonly home: string;
}

/** With no reading, or where SNS will not show a subscription, the plan stands in. */
export function observeOwn(
  before: Timeline | undefined,
  { destinations, directory, plans, home }: Deploys,
  reading: Pick<OwnReading, 'queues' | 'confirmed'> | undefined,
  { changedAfter, endedAt, settleMillis }: ReadingTimes,
): Observation[] {
  const { planAt = 0, appliedAt = 0 } = before ?? {};
  const tracks = new Map(before?.tracks.map((track) => [track.key, track]));
  const names = [...directory].flatMap(([name, { renamedFrom = name }]) => [name, renamedFrom]);
  const parsed = plans.map(({ since, value }) => ({ since, entries: readPlan(value, names) }));
  const [latest, lastKnown] = [parsed.at(-1), parsed.findLast(({ since }) => since <= planAt)];

  return [...directory].flatMap(([name, entry]): Observation | [] => {
    const destination = { name, target: entry.target };
    if (entry.kind === 'topic') {
      if (entry.subscribers === undefined) return [];
      const [key, count] = [entry.topicArn, reading?.confirmed.get(name)];
      const track = tracks.get(key);
      const assumed = track ? latestState(track) : SUBSCRIBED;
      const state = count === undefined ? assumed : count >= entry.subscribers ? SUBSCRIBED : 'absent';
      return { key, id: '', protocol: 'sns', destination, state, backdated: true, immediate: true };
    }

    const planned = (plan: { readonly entries: ReadonlyMap<string, PlanEntry> } | undefined): State => {
      const stored = plan?.entries.get(name) ?? plan?.entries.get(entry.renamedFrom ?? name);
      const filter = stored && resolveEntry(stored, destinations.get(name)?.subscription);
      if (!filter) return stored ? 'unknown' : 'absent';
      return filter.target === entry.target ? { policy: filter.policy, scope: filter.scope, raw: entry.raw } : 'absent';
    };
    // The plans that were replaced since the last reading, and that no reading had found in SNS.
    const unseen = parsed.slice(0, -1).flatMap((plan, at): Span | [] => {
      const [replacedAt, state] = [parsed[at + 1]?.since as number, planned(plan)];
      if (plan.since <= appliedAt || replacedAt <= planAt || (before && state === 'absent')) return [];
      const until = Math.min(endedAt, replacedAt + DEPLOY_MILLIS) + (state === 'absent' ? 0 : settleMillis);
      return { from: Math.max(plan.since, changedAfter), until, state };
    });

    const key = queueKey(entry.url);
    const [track, found] = [tracks.get(key), reading?.queues.get(name)];
    // What was last seen holds until a deploy changes it, so drift is not forgotten while SNS hides it.
    const unchanged = track && (!found || found.id === track.id) && isSame(planned(lastKnown), planned(latest));
    // Only a listing shows that another account has confirmed its queue's subscription.
    const mayBeUnconfirmed = !found && !track?.id && !entry.url.startsWith(home) && planned(latest) !== 'absent';
    const assumed = mayBeUnconfirmed ? 'unknown' : planned(latest);
    const state = (found && stateOf(found)) ?? (unchanged ? latestState(track) : assumed);
    return { key, id: found?.id ?? track?.id ?? '', protocol: 'sqs', destination, state, unseen, backdated: !before };
  });
}
