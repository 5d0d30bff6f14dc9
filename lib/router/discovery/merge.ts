// Adds what a check has read to what was known. It is pure.

import type { ListedSubscription, SubscriptionState } from '../../aws/subscriptions';
import type { FilterScope } from '../../filter/match';
import { filterPolicyProblems } from '../../filter/problems';
import {
  type Discovery,
  type IgnoredSubscription,
  SHORT_ID_LENGTH,
  type Subscriber,
  type SubscriberFilter,
  type SubscriptionName,
  shortId,
  writeDiscovery,
} from '../../formats/discovery';
import { canonicalJson, isObject, tryParseJson } from '../../util/json';

export interface Findings {
  /** All but the router's own. */
  readonly listed: readonly ListedSubscription[];
  /** By id. It has every subscriber that is still listed. */
  readonly states: ReadonlyMap<string, SubscriptionState>;
  /** In canonical JSON, the policies that may be those of destinations which a deploy is removing. */
  readonly leaving: ReadonlySet<string>;
  /** When what was known was last found to hold. */
  readonly lastCheckedAt: number;
  readonly now: number;
  readonly settleMillis: number;
}

/** How long a filter is kept after its end, for the messages of a backlog. */
const MEMORY_MILLIS = 3_600_000;
const MAX_IGNORED = 200;
/** As CloudFormation names the queue. Its filter takes what that router parks, not what anyone consumes. */
const FALLBACK_QUEUE = /Fallback(Queue)?[0-9A-F]{8}/;

export function idOf({ arn }: ListedSubscription): string {
  return arn.startsWith('arn:') ? arn.slice(arn.lastIndexOf(':') + 1) : '';
}

export function shortIdsOf({ others }: Discovery): Set<string> {
  return new Set(others.match(new RegExp(`.{${SHORT_ID_LENGTH}}`, 'g')));
}

export function mergeDiscovery(known: Discovery, findings: Findings): Discovery {
  const { listed, states, leaving, lastCheckedAt, now } = findings;
  const current = new Map(known.subscribers.flatMap((each) => (each.until === undefined ? [[each.id, each]] : [])));
  const [wasIgnored, wasRead] = [new Map(known.ignored.map((each) => [each.id, each])), shortIdsOf(known)];
  const subscribers: Subscriber[] = [];
  const ignored: IgnoredSubscription[] = [];
  const others: string[] = [];

  for (const subscription of listed) {
    const { arn, protocol, endpoint } = subscription;
    const id = idOf(subscription);
    const name: SubscriptionName = { id, protocol, endpoint: endpoint.startsWith('arn:') ? endpoint : undefined };
    const state = states.get(id);
    if (arn === 'PendingConfirmation') ignored.push({ ...name, problem: 'unconfirmed' });
    else if (!state) {
      const earlier = id && wasIgnored.get(id);
      if (earlier) ignored.push(earlier);
      if (wasRead.has(shortId(id))) others.push(shortId(id));
    } else {
      const found = filterOf(state, name);
      if (found && 'problem' in found) ignored.push(found);
      if (!found || 'problem' in found) {
        // One that awaits confirmation is read at every check, as a new one is.
        if (state.status !== 'unconfirmed') others.push(shortId(id));
      } else if (!leaving.has(canonicalJson(found.policy))) {
        const earlier = current.get(id);
        subscribers.push(earlier ? withFilter(earlier, found, findings) : { ...name, from: now, filters: [found] });
        current.delete(id);
      }
    }
  }
  const gone = known.subscribers
    .map((each) => (current.get(each.id) === each ? { ...each, until: lastCheckedAt } : each))
    .filter(({ until }) => until !== undefined && until > now - MEMORY_MILLIS);
  // SNS promises no order, and a new order would be a new digest.
  const keyOf = ({ id, endpoint = '' }: SubscriptionName): string => `${id} ${endpoint}`;
  const inOrder = (a: SubscriptionName, b: SubscriptionName): number => keyOf(a).localeCompare(keyOf(b));
  return {
    ...known,
    subscribers: [...subscribers, ...gone].sort(inOrder),
    ignored: ignored.sort((a, b) => a.problem.localeCompare(b.problem) || inOrder(a, b)).slice(0, MAX_IGNORED),
    others: others.sort().join(''),
  };
}

/** Nothing, for one that is gone or has no filter. */
function filterOf(
  state: SubscriptionState,
  name: SubscriptionName,
): SubscriberFilter | IgnoredSubscription | undefined {
  if (state.status === 'missing') return undefined;
  if (state.status !== 'confirmed') return { ...name, problem: state.status };
  const [policy, scope] = [tryParseJson(state.policyText), state.scope as FilterScope];
  if (isObject(policy) && Object.keys(policy).length === 0) return undefined;
  const [detail] = filterPolicyProblems(state.policyText, scope);
  if (detail || !isObject(policy)) return { ...name, problem: 'not-understood', detail: detail?.slice(0, 200) };
  if (!state.raw && FALLBACK_QUEUE.test(name.endpoint ?? '')) return { ...name, problem: 'router-fallback' };
  return { policy, scope, raw: state.raw };
}

/** A change was made at some time since the last check, and SNS may apply the old filter until it has settled. */
function withFilter(subscriber: Subscriber, found: SubscriberFilter, findings: Findings): Subscriber {
  const { lastCheckedAt, now, settleMillis } = findings;
  const latest = subscriber.filters.at(-1) as SubscriberFilter;
  const textOf = ({ policy, scope, raw }: SubscriberFilter): string => canonicalJson([policy, scope, raw]);
  const filters =
    textOf(latest) === textOf(found)
      ? subscriber.filters
      : [
          ...subscriber.filters.slice(0, -1),
          { ...latest, until: now + settleMillis },
          { ...found, from: lastCheckedAt },
        ];
  return withoutFiltersEnded({ ...subscriber, filters }, now - MEMORY_MILLIS);
}

/** Nothing is known of the times at which a forgotten filter may have been in force. */
function withoutFiltersEnded(subscriber: Subscriber, time: number): Subscriber {
  const ended = subscriber.filters.filter(({ until }) => until !== undefined && until < time);
  const from = Math.max(subscriber.from, ...ended.map(({ until = 0 }) => until));
  return { ...subscriber, from, filters: subscriber.filters.filter((filter) => !ended.includes(filter)) };
}

/** What does not fit the parameters is left out: the list of others, then the past, then the largest filters. */
export function fitDiscovery(whole: Discovery): { discovery: Discovery; digest: string; parts: string[] } {
  const sizeOf = ({ filters }: Subscriber): number => JSON.stringify(filters).length;
  for (let discovery = whole; ; ) {
    const written = writeDiscovery(discovery);
    if (written) return { discovery, ...written };
    const { subscribers, ignored, others, own } = discovery;
    const present = subscribers.filter(({ until }) => until === undefined);
    if (others) discovery = { ...discovery, others: '' };
    else if (present.length < subscribers.length) discovery = { ...discovery, subscribers: present };
    else if (present.length > 0) {
      const largest = present.toSorted((a, b) => sizeOf(b) - sizeOf(a)).slice(0, Math.ceil(present.length / 20));
      const left = largest.map(({ id, protocol, endpoint }) => ({
        id,
        protocol,
        endpoint,
        problem: 'too-large' as const,
      }));
      discovery = {
        ...discovery,
        subscribers: present.filter((each) => !largest.includes(each)),
        ignored: [...left, ...ignored].slice(0, MAX_IGNORED),
      };
    } else
      discovery = { ...discovery, ignored: ignored.slice(0, ignored.length >> 1), own: own.slice(0, own.length >> 1) };
  }
}
