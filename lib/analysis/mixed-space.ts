// A space in which a header may be a String in one message and a Number in another: two tables can declare it
// differently, and a foreign policy can test both. Each type of a header has an axis of its own.

import type { Axis } from '../compiler/axis';
import { ALL, type MessageSet, NONE } from '../compiler/diagram';
import { Space } from '../compiler/space';
import type { FilterPolicy } from '../filter/match';
import { attributeField, type Clause, type Condition, type Field, type ValueType } from '../routes/table';
import { append } from '../util/collections';
import { keyConditions, keysOf } from './policy-conditions';
import { type Confirm, type Sample, Sampler } from './samples/sample';

/** `unknown` is not a header, but a yes or no that no condition can see, such as the result of a `test`. */
export function axisName(type: ValueType | 'unknown', name: string): string {
  return `${type}:${name}`;
}

export interface MixedSpaceProps {
  /** A name may come more than once. */
  readonly headers: readonly Field[];
  /** A string header that samples should have. */
  readonly typeHeader: string;
  /** Keyed by `axisName`. */
  readonly clauses?: readonly Clause[];
  readonly policies: readonly FilterPolicy[];
}

export class MixedSpace {
  readonly space: Space;
  private readonly sampler: Sampler;
  private readonly axes = new Map<string, Axis[]>();

  constructor({ headers, typeHeader, clauses = [], policies }: MixedSpaceProps) {
    const merged = new Map<string, Field>();
    for (const { name: own, type, known } of headers) {
      const name = axisName(type, own);
      merged.set(name, attributeField(name, type, [...new Set([...(merged.get(name)?.known ?? []), ...known])]));
    }
    for (const name of clauses.flatMap((clause) => [...clause.keys()])) {
      if (!merged.has(name)) merged.set(name, attributeField(name, 'number'));
    }
    const fromPolicies = policies.flatMap(keysOf).map(([key, entries]): Clause => {
      const conditions = keyConditions(entries);
      return new Map<string, Condition>([
        [axisName('string', key), conditions.string],
        [axisName('number', key), conditions.number],
      ]);
    });
    const lead = axisName('string', typeHeader);
    this.space = new Space([...merged.values()], lead, [...clauses, ...fromPolicies]);
    this.sampler = new Sampler(this.space, lead);
    for (const axis of this.space.axes) {
      const name = headerName(axis.header.name);
      if (name !== undefined) append(this.axes, name, axis);
    }
  }

  /** The messages in which none of these headers has another type. */
  wellFormed(headers: readonly Field[]): MessageSet {
    const others = headers.flatMap(
      ({ name, type }) => this.axes.get(name)?.filter(({ header }) => header.type !== type) ?? [],
    );
    return this.space.diagrams.intersection(others.map(({ absent }) => absent));
  }

  /** The messages that can exist: no header has two types at once. */
  possible(): MessageSet {
    const { diagrams } = this.space;
    return diagrams.intersection(
      [...this.axes.values()].map(([a, b]) => (a && b ? diagrams.or(a.absent, b.absent) : ALL)),
    );
  }

  /** What a policy matches, of the messages that SNS's filters can see. It must be one that the space was made for. */
  policySet(policy: FilterPolicy | undefined): MessageSet {
    if (!policy) return NONE;
    const { diagrams } = this.space;
    const parts = Object.entries(policy).map(([key, entries]) => {
      if (key === '$or') return diagrams.union((entries as FilterPolicy[]).map((branch) => this.policySet(branch)));
      const conditions = keyConditions(entries as unknown[]);
      const axes = this.axes.get(key) ?? [];
      const absent = conditions.absent ? diagrams.intersection(axes.map((axis) => axis.absent)) : NONE;
      return diagrams.union([absent, ...axes.map((axis) => axis.matching(conditions[axis.header.type]))]);
    });
    return diagrams.intersection(parts);
  }

  find(messages: MessageSet, confirm: Confirm): Sample | undefined {
    const found = this.sampler.find(messages, (sample) => confirm(asMessage(sample)));
    return found && asMessage(found);
  }
}

function headerName(axis: string): string | undefined {
  return axis.startsWith('unknown:') ? undefined : axis.slice(axis.indexOf(':') + 1);
}

function asMessage(sample: Sample): Sample {
  return Object.fromEntries(
    Object.entries(sample).flatMap(([axis, value]) => {
      const name = headerName(axis);
      return name === undefined ? [] : [[name, value]];
    }),
  );
}
