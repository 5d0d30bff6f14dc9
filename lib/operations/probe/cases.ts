// What `probe` asks of SNS: filter policies, and messages to try on all of them.

import { coveringSamples } from '../../analysis/samples/covering';
import type { Sample } from '../../analysis/samples/sample';
import { FILTER_LIMITS } from '../../filter/limits';
import type { FilterPolicy } from '../../filter/match';
import type { Filter } from '../../filter/subscription';
import type { Field, Table } from '../../routes/table';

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
