// Hand-written subscriptions: policies that SNS would refuse, pairs that overlap, and messages that nobody gets.

import type { FilterPolicy } from '../../filter/match';
import { filterPolicyProblems } from '../../filter/problems';
import { append } from '../../util/collections';
import { ListLimiter } from '../list-limiter';
import type { Sample } from '../samples/sample';
import { type Filtered, TopicPolicies } from './topic-policies';

export interface AuditedSubscription {
  readonly name: string;
  readonly topic: string;
  /** Equal for two subscriptions that deliver to the same place. */
  readonly endpoint?: string;
  /** In the MessageAttributes scope, as an object or as JSON text. */
  readonly policy?: unknown;
  /** Why the audit cannot tell which messages it gets. */
  readonly skipReason?: string;
}

interface Gap {
  readonly topic: string;
  readonly samples: readonly Sample[];
  /** The subscriptions of the topic that were not checked, and so may get them. */
  readonly unless: readonly string[];
}

export interface Audit {
  /** No subscription is refused, and no message is sure to reach none. An overlap is often meant. */
  readonly ok: boolean;
  readonly counts: { readonly topics: number; readonly subscriptions: number };
  readonly refused: readonly { readonly subscription: string; readonly problems: readonly string[] }[];
  readonly overlaps: readonly Overlap[];
  readonly gaps: readonly Gap[];
  /** Those with no policy. They get every message, so their overlaps are not listed. */
  readonly unfiltered: readonly string[];
  readonly unjudged: readonly Skipped[];
  readonly omitted: Readonly<Record<string, number>>;
}

export interface Skipped {
  readonly name: string;
  readonly why: string;
}

interface Overlap {
  readonly topic: string;
  readonly subscriptions: readonly [string, string];
  /** `null` where none was found. */
  readonly sample: Sample | null;
}

const MAX_PROBLEMS = 10;

export interface Subscriptions {
  readonly subscriptions: readonly AuditedSubscription[];
  /** Resources that may hold further subscriptions. */
  readonly unread: readonly Skipped[];
}

export function auditSubscriptions({ subscriptions: all, unread }: Subscriptions, max: number): Audit {
  const limiter = new ListLimiter(max);
  const byTopic = new Map<string, AuditedSubscription[]>();
  for (const subscription of all) append(byTopic, subscription.topic, subscription);
  const refused: Audit['refused'][number][] = [];
  const [overlaps, gaps, unfiltered, unjudged]: [Overlap[], Gap[], string[], Skipped[]] = [[], [], [], [...unread]];

  for (const [topic, subscriptions] of byTopic) {
    const filtered: Filtered[] = [];
    const unless: string[] = [];
    const endpoints = new Map<string, AuditedSubscription>();
    let catchesAll = false;
    for (const subscription of subscriptions) {
      const { name, policy: given = {} } = subscription;
      const problems = [...filterPolicyProblems(given), ...endpointConflicts(subscription, endpoints)];
      if (problems.length > 0) {
        refused.push({ subscription: name, problems: problems.slice(0, MAX_PROBLEMS) });
        continue;
      }
      const policy: FilterPolicy = typeof given === 'string' ? JSON.parse(given) : given;
      const why = subscription.skipReason ?? unknownShape(policy);
      if (why) {
        unjudged.push({ name, why });
        unless.push(name);
      } else if (Object.keys(policy).length > 0) filtered.push({ name, policy });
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
    if (!catchesAll) gaps.push({ topic, samples: policies.gapSamples(), unless: unless.slice(0, max) });
  }

  return {
    ok: refused.length === 0 && gaps.every(({ unless }) => unless.length > 0),
    counts: { topics: byTopic.size, subscriptions: all.length },
    refused: limiter.take('refused', refused),
    overlaps,
    gaps: limiter.take('gaps', gaps),
    unfiltered: limiter.take('unfiltered', unfiltered),
    unjudged: limiter.take('unjudged', unjudged),
    omitted: limiter.omitted,
  };
}

function endpointConflicts(subscription: AuditedSubscription, seen: Map<string, AuditedSubscription>): string[] {
  const { endpoint, policy, skipReason } = subscription;
  if (endpoint === undefined || skipReason) return [];
  const first = seen.get(endpoint) ?? subscription;
  seen.set(endpoint, first);
  if (JSON.stringify(first.policy) === JSON.stringify(policy)) return [];
  return [
    `${first.name} subscribes the same endpoint with another policy, and SNS allows it one subscription a topic.`,
  ];
}

function unknownShape(policy: FilterPolicy): string | undefined {
  return JSON.stringify(policy).includes('\\\\')
    ? 'Its policy holds a backslash, and how SNS reads one is not known.'
    : undefined;
}
