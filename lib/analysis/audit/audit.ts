// Hand-written subscriptions: policies that SNS would refuse, pairs that overlap, and messages that nobody gets.

import { bodyBranches } from '../../filter/leaves';
import type { FilterPolicy, FilterScope } from '../../filter/match';
import { filterPolicyProblems } from '../../filter/problems';
import { append } from '../../util/collections';
import { canonicalJson, isObject, tryParseJson } from '../../util/json';
import { quote } from '../../util/text';
import { ListLimiter } from '../list-limiter';
import type { Sample } from '../samples/sample';
import type { DeclaredSubscription, Mistaken, Skipped, Subscriptions } from './subscriptions';
import { type Filtered, TopicPolicies } from './topic-policies';

interface Gap {
  readonly topic: string;
  readonly samples: readonly Sample[];
  /** What was not judged, or may be on this topic, and so may get them. */
  readonly unless: readonly string[];
}

export interface Audit {
  /** There is no mistake, no subscription is refused, and no message is sure to reach none. An overlap is often meant. */
  readonly ok: boolean;
  /** Everything was judged, and every gap is sure. */
  readonly complete: boolean;
  readonly counts: { readonly topics: number; readonly subscriptions: number };
  readonly mistakes: readonly Mistaken[];
  readonly refused: readonly { readonly subscription: string; readonly problems: readonly string[] }[];
  readonly overlaps: readonly Overlap[];
  readonly gaps: readonly Gap[];
  /** Those with no policy. They get every message, so their overlaps are not listed. */
  readonly unfiltered: readonly string[];
  readonly unjudged: readonly Skipped[];
  readonly omitted: Readonly<Record<string, number>>;
}

interface Overlap {
  readonly topic: string;
  readonly subscriptions: readonly [string, string];
  /** `null` where none was found. */
  readonly sample: Sample | null;
}

const MAX_PROBLEMS = 10;

export function auditSubscriptions({ subscriptions: all, unread, mistakes = [] }: Subscriptions, max: number): Audit {
  const limiter = new ListLimiter(max);
  const byTopic = new Map<string, DeclaredSubscription[]>();
  for (const subscription of all) append(byTopic, subscription.topic, subscription);
  const refused: Audit['refused'][number][] = [];
  const [overlaps, gaps, unfiltered, unjudged]: [Overlap[], Gap[], string[], Skipped[]] = [[], [], [], []];
  for (const { name, why } of unread) unjudged.push({ name, why });
  const possible = new Map<string, string[]>();
  for (const { name, possibleTopics = [] } of all) for (const topic of possibleTopics) append(possible, topic, name);

  for (const [topic, subscriptions] of byTopic) {
    const filtered: Filtered[] = [];
    const unless: string[] = [];
    const endpoints = new Map<string, DeclaredSubscription>();
    let catchesAll = false;
    for (const subscription of subscriptions) {
      const { name, policy: given = {} } = subscription;
      const problems = [...filterProblems(subscription), ...endpointConflicts(subscription, endpoints)];
      if (problems.length > 0) {
        refused.push({ subscription: name, problems: problems.slice(0, MAX_PROBLEMS) });
        continue;
      }
      const policy: FilterPolicy = typeof given === 'string' ? JSON.parse(given) : given;
      const scope = subscription.scope as FilterScope | undefined;
      const why = subscription.skipReason ?? unknownShape(policy, scope);
      if (why) {
        unjudged.push({ name, why });
        unless.push(name);
      } else if (Object.keys(policy).length > 0) filtered.push({ name, policy, scope });
      else {
        unfiltered.push(name);
        catchesAll = true;
      }
    }
    if (filtered.length === 0) continue;

    const policies = new TopicPolicies(filtered);
    const { pairs, complete } = policies.overlaps();
    if (!complete)
      unjudged.push({ name: topic, why: 'Its policies are too many or too complex to compare every pair.' });
    const shown = pairs.slice(0, max - overlaps.length);
    limiter.omit('overlaps', pairs.length - shown.length);
    for (const [a, b, messages] of shown) {
      overlaps.push({
        topic,
        subscriptions: [a.name, b.name],
        sample: policies.sample(messages, [a, b], true) ?? null,
      });
    }
    if (catchesAll) continue;
    const hidden = unread.filter(({ topics }) => topics?.includes(topic) ?? true).map(({ name }) => name);
    const mayFill = [...unless, ...(possible.get(topic) ?? []), ...hidden];
    const samples = policies.gapSamples();
    if (samples.length > 0) gaps.push({ topic, samples, unless: mayFill.slice(0, max) });
    else
      unjudged.push({
        name: topic,
        why: 'No gap was found, but whether exists: false matches a body that is not JSON is not known.',
      });
  }

  return {
    ok: mistakes.length === 0 && refused.length === 0 && gaps.every(({ unless }) => unless.length > 0),
    complete: unjudged.length === 0 && gaps.every(({ unless }) => unless.length === 0),
    counts: { topics: byTopic.size, subscriptions: all.length },
    mistakes: limiter
      .take('mistakes', mistakes)
      .map(({ name, problems }) => ({ name, problems: problems.slice(0, MAX_PROBLEMS) })),
    refused: limiter.take('refused', refused),
    overlaps,
    gaps: limiter.take('gaps', gaps),
    unfiltered: limiter.take('unfiltered', unfiltered),
    unjudged: limiter.take('unjudged', unjudged),
    omitted: limiter.omitted,
  };
}

export function filterProblems({ policy = {}, scope }: DeclaredSubscription): string[] {
  return filterPolicyProblems(policy, scope as FilterScope | undefined);
}

export function endpointConflicts(
  subscription: DeclaredSubscription,
  seen: Map<string, DeclaredSubscription>,
): string[] {
  const { protocol, endpoint, rawDelivery, skipReason } = subscription;
  if (endpoint === undefined || skipReason) return [];
  const first = seen.get(`${protocol} ${endpoint}`) ?? subscription;
  seen.set(`${protocol} ${endpoint}`, first);
  const conflict = (what: string): string[] => [
    `${first.name} subscribes the same endpoint with another ${what}, and SNS allows it one subscription a topic.`,
  ];
  if (filterKey(first) !== filterKey(subscription)) return conflict('policy');
  return rawDelivery !== undefined && first.rawDelivery === !rawDelivery ? conflict('RawMessageDelivery') : [];
}

function filterKey({ policy = {}, scope = 'MessageAttributes' }: DeclaredSubscription): string {
  const text = canonicalJson(parsed(policy));
  return text === '{}' ? '' : `${quote(scope)} ${text}`;
}

function parsed(policy: unknown): unknown {
  return typeof policy === 'string' ? tryParseJson(policy) : policy;
}

export function unknownShape(policy: FilterPolicy, scope: unknown): string | undefined {
  const text = JSON.stringify(policy);
  for (const { path, entries } of scope === 'MessageBody' ? bodyBranches(policy).flat() : []) {
    if (entries.includes(null)) return 'Its policy matches null in the body, and the audit compares only values.';
    if (path.length > 1 && entries.some((entry) => isObject(entry) && entry.exists === false))
      return 'Its policy has exists: false on a nested key, and what SNS does where the parent is missing is not known.';
  }
  if (text.includes('\\\\')) return 'Its policy holds a backslash, and how SNS reads one is not known.';
  return /"cidr":"[^"]*:\d+\./.test(text)
    ? 'Its policy holds an IPv6 range with a dotted quad, and how SNS reads one is not known.'
    : undefined;
}
