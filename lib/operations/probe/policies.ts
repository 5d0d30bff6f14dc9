// Compares what SNS delivers for a table's policies with what the model predicts.

import { coveringSamples } from '../../analysis/samples/covering';
import type { Sample } from '../../analysis/samples/sample';
import type { SubscriptionState } from '../../aws/subscriptions';
import { FILTER_LIMITS } from '../../filter/limits';
import type { FilterPolicy } from '../../filter/match';
import { type Filter, passesFilter } from '../../filter/subscription';
import type { Field, Table } from '../../routes/table';
import { messageWith } from '../../routes/write-message';
import { messageOf } from '../../util/text';
import { type Check, readBackProblems, type Verdict, verdictOf } from './checks';
import { each, type Pacing, pause } from './pacing';
import type { ProbeMessage, ProbeTopic, SubscribeResult } from './topic';

export interface ProbeResult extends PolicyCase {
  readonly refusal?: string;
  /** How many samples our model says that the policy matches. */
  readonly predicted: number;
  readonly missing: readonly Sample[];
  readonly unexpected: readonly Sample[];
}

export interface PolicyCase extends Filter {
  /** A `control` has no policy, and shows that the messages were published. */
  readonly kind: 'destination' | 'fallback' | 'shape' | 'control';
  readonly name: string;
}

export interface ProbeCases {
  readonly policies: readonly PolicyCase[];
  /** Where the samples' headers go in a message. */
  readonly fields: readonly Field[];
  readonly samples: readonly Sample[];
  /** Destinations with a policy that no sample matches. */
  readonly uncovered: readonly string[];
}

/** Shapes that the compiler emits, and whose delivery nobody has recorded (docs/routing.md). */
const SHAPES: Readonly<Record<string, FilterPolicy>> = {
  'anything-but on an absent key': { probe_a: [{ 'anything-but': ['x'] }] },
  'exists: false beside anything-but': { probe_a: [{ exists: false }, { 'anything-but': ['x'] }] },
  'exists: false inside $or': { $or: [{ probe_a: [{ exists: false }], probe_b: ['x'] }, { probe_a: ['y'] }] },
  'anything-but with a list of prefixes': { probe_a: [{ 'anything-but': { prefix: ['x', 'z'] } }] },
};

const SHAPE_SAMPLES: readonly Sample[] = [
  { probe_b: 'x' },
  { probe_b: 'y' },
  { probe_a: 'x' },
  { probe_a: 'x', probe_b: 'x' },
  { probe_a: 'y' },
  { probe_a: 'xy' },
  { probe_a: 'zy' },
  { probe_a: 'yx' },
];

const MAX_SAMPLES = 500;

export async function probePolicies(
  topic: ProbeTopic,
  { policies, samples, fields }: ProbeCases,
  pacing: Pacing,
): Promise<{ results: ProbeResult[]; readBack: Check }> {
  // A message is known by its body, so each has its own.
  const messages = samples.map((sample, at): ProbeMessage => {
    const { body = '{}', ...rest } = messageWith(fields, sample);
    return { ...rest, body: JSON.stringify({ ...JSON.parse(body), probe_sample: at }) };
  });
  const subscribed = await each(pacing, policies, (filter) => topic.subscribe(filter));
  await pause(pacing);
  await each(pacing, messages, (message) => topic.publish(message));

  const results = await each(pacing, policies, async (tested, at): Promise<ProbeResult> => {
    const subscription = subscribed[at] as SubscribeResult;
    const matches = messages.map((message) => passesFilter(tested, message));
    const predicted = matches.filter(Boolean).length;
    if ('refusal' in subscription) return { ...tested, ...subscription, predicted, missing: [], unexpected: [] };
    const arrived = await topic.collect(subscription.queueUrl, pacing.waitSeconds);
    const delivered = messages.map(({ body }) => arrived.has(body));
    return {
      ...tested,
      predicted,
      missing: samples.filter((_, index) => matches[index] && !delivered[index]),
      unexpected: samples.filter((_, index) => delivered[index] && !matches[index]),
    };
  });

  const filtered = policies.flatMap((filter, at) => {
    const subscription = subscribed[at] as SubscribeResult;
    return 'arn' in subscription && Object.keys(filter.policy).length > 0 ? { ...filter, ...subscription } : [];
  });
  const verdict = await topic.read(filtered.map(({ arn }) => arn)).then(
    (states) => verdictOf(filtered.flatMap((filter, at) => readBackProblems(filter, states[at] as SubscriptionState))),
    (error): Verdict => ({ status: 'not-checked', detail: messageOf(error) }),
  );
  return { results, readBack: { id: 'read-back', assumption: 'SNS returns a policy as it was given', ...verdict } };
}

export function isAsPredicted({ refusal, missing, unexpected }: ProbeResult): boolean {
  return refusal === undefined && missing.length + unexpected.length === 0;
}

export function probeCases(table: Table): ProbeCases {
  const { samples, plan } = coveringSamples(table, MAX_SAMPLES);
  const fallbackPolicy = plan.fallback.policy;
  const destinations = [...plan.destinations].flatMap(([name, { policy, scope }]): PolicyCase[] =>
    policy ? [{ kind: 'destination', name, policy, scope }] : [],
  );
  const fallback: PolicyCase[] = fallbackPolicy
    ? [{ kind: 'fallback', name: 'safetyNet: false', policy: fallbackPolicy }]
    : [];
  const shapes = Object.entries(SHAPES).map(([name, policy]): PolicyCase => ({ kind: 'shape', name, policy }));
  const filtered = [...destinations, ...fallback, ...shapes];
  const needed = filtered.filter(({ policy }) => Object.keys(policy).length > 0).length;
  const max = FILTER_LIMITS.policiesPerTopic;
  if (needed > max) throw new Error(`The probe needs ${needed} policies, and a topic holds ${max}. Split the table.`);
  return {
    policies: [...filtered, { kind: 'control', name: 'no policy', policy: {} }],
    fields: table.headers,
    samples: [...samples.map(({ headers }) => headers), ...SHAPE_SAMPLES],
    uncovered: destinations.flatMap(({ name }) => (samples.some(({ native }) => native.includes(name)) ? [] : name)),
  };
}
