// Who subscribed, left or changed a filter between two readings. It is pure.

import type { Claims } from '../../formats/claim';
import { expiryOf, hourOf, subscribersReceiver } from '../../formats/counts';
import {
  type Change,
  type Changing,
  latestState,
  nameOf,
  type SubscriptionName,
  type Timeline,
} from '../../formats/timeline';
import { claimLabel } from '../../router/claims';
import { filterKey } from '../../router/history';
import { canonicalJson } from '../../util/json';

/** By what stays the same through a rename. `filter` is absent where it is unknown. */
type Members = Map<string, { readonly receiver: string; readonly filter?: string | undefined }>;

/** Past this, the oldest are forgotten. */
const MAX_CHANGES = 1_000;

export function subscriptionChanges(before: Timeline | undefined, after: Timeline, at: number): Changing['changes'] {
  if (!before) return undefined;
  // Nobody comes or goes because a deploy turns discovery on or off, or because a first reading takes several checks.
  const [discovers, unread] = [before.discovery && after.discovery, new Set(before.discovery?.unread)];
  const [old, current] = [before, after].map(({ tracks, discovery }) => {
    const members: Members = new Map();
    const add = (other: SubscriptionName, filter?: string): void => {
      const receiver = subscribersReceiver([nameOf(other)]);
      if (discovers && other.id && !unread.has(other.id)) members.set(receiver, { receiver, filter });
    };
    for (const track of tracks) {
      const [{ destination, protocol, key }, state] = [track, latestState(track)];
      if (state === 'absent') continue;
      const filter = state === 'unknown' ? undefined : filterKey(state);
      if (!destination) add(track, filter);
      else if (protocol === 'sqs') members.set(key, { receiver: destination.name, filter });
    }
    for (const each of discovery?.unfiltered ?? []) add(each, filterKey({ policy: {} }));
    for (const each of discovery?.ignored ?? []) add(each);
    return members;
  }) as [Members, Members];
  return withChanges(before, old, current, at);
}

export function claimChanges(before: (Claims & Changing) | undefined, after: Claims, at: number): Changing['changes'] {
  const membersOf = ({ active }: Claims): Members =>
    new Map(active.map(({ name, when }) => [name, { receiver: claimLabel(name), filter: canonicalJson(when) }]));
  return before && withChanges(before, membersOf(before), membersOf(after), at);
}

/** Old ones go only as new ones come, since each change of the timeline makes the verifier open its packs. */
function withChanges({ changes }: Changing, before: Members, after: Members, at: number): Changing['changes'] {
  const found: Change[] = [];
  for (const [key, { receiver }] of before) if (!after.has(key)) found.push({ at, receiver, change: 'left' });
  for (const [key, { receiver, filter }] of after) {
    const old = before.get(key);
    if (!old) found.push({ at, receiver, change: 'subscribed' });
    else if (old.filter && filter && old.filter !== filter) found.push({ at, receiver, change: 'changed-filter' });
  }
  if (found.length === 0) return changes;
  return [...(changes ?? []).filter((each) => expiryOf(hourOf(each.at)) > at), ...found].slice(-MAX_CHANGES);
}
