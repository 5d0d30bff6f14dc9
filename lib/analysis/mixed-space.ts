// A space in which one location may hold a string in one message and a number in another: two tables can declare it
// differently, and a foreign policy can test both. Each type at a location has an axis of its own.

import type { Axis } from '../compiler/axis';
import { type MessageSet, NONE } from '../compiler/diagram';
import { ListAxis } from '../compiler/list-axis';
import { Space } from '../compiler/space';
import type { Filter } from '../filter/subscription';
import { attributeField, type Clause, type Condition, type Field, typeName } from '../routes/table';
import { append } from '../util/collections';
import { branchesOf, keyConditions } from './policy-conditions';
import { isInside, locationOf } from './samples/locations';
import { type Confirm, type Sample, Sampler } from './samples/sample';

export function axisName(field: Field): string {
  return `${typeName(field)}:${locationOf(field)}`;
}

/** Not a header, but a yes or no that no condition can see, such as the result of a `test`. */
export function unknownAxisName(name: string): string {
  return `unknown:${name}`;
}

export interface MixedSpaceProps {
  /** A location may come more than once. */
  readonly headers: readonly Field[];
  /** The name of a header that samples should have. */
  readonly typeHeader: string;
  /** Keyed by `axisName`. */
  readonly clauses?: readonly Clause[];
  readonly filters: readonly Filter[];
}

export class MixedSpace {
  readonly space: Space;
  private readonly sampler: Sampler;
  /** By location. */
  private readonly axes = new Map<string, Axis[]>();
  private allPossible: MessageSet | undefined;

  constructor({ headers, typeHeader, clauses = [], filters }: MixedSpaceProps) {
    const merged = new Map<string, Field>();
    for (const field of headers) {
      const name = axisName(field);
      merged.set(name, { ...field, name, known: [...new Set([...(merged.get(name)?.known ?? []), ...field.known])] });
    }
    for (const name of clauses.flatMap((clause) => [...clause.keys()])) {
      if (!merged.has(name)) merged.set(name, attributeField(name, 'number'));
    }
    const fromPolicies = filters
      .flatMap(branchesOf)
      .flat()
      .map((key): Clause => {
        const conditions = keyConditions(key);
        return new Map<string, Condition>([
          [`string:${key[0]}`, conditions.string],
          [`string[]:${key[0]}`, conditions.string],
          [`number:${key[0]}`, conditions.number],
        ]);
      });
    const all = [...clauses, ...fromPolicies];
    // A string is a list of one, so its axis must tell apart whatever the list's does.
    const ofElements = [...merged.values()]
      .filter(({ list }) => list)
      .flatMap(({ name, known }) =>
        [{ op: 'in', values: known } as const, ...all.flatMap((clause) => clause.get(name) ?? [])].map(
          (condition): Clause => new Map([[name.replace('[]', ''), condition]]),
        ),
      );
    const typeField = headers.find(({ name }) => name === typeHeader);
    const lead = typeField ? axisName(typeField) : '';
    this.space = new Space([...merged.values()], lead, [...all, ...ofElements]);
    this.sampler = new Sampler(this.space, lead);
    for (const axis of this.space.axes) {
      const location = locationIn(axis.header.name);
      if (location !== undefined) append(this.axes, location, axis);
    }
  }

  /** The messages in which none of these headers has another type. */
  wellFormed(headers: readonly Field[]): MessageSet {
    const { diagrams } = this.space;
    return diagrams.intersection(
      headers.map((field) => {
        const axes = this.axesWithin(locationOf(field));
        const own = axes.find(({ header }) => header.name === axisName(field));
        return diagrams.or(own?.present ?? NONE, diagrams.intersection(axes.map(({ absent }) => absent)));
      }),
    );
  }

  /** The messages that can exist: no location holds two things at once. */
  possible(): MessageSet {
    this.allPossible ??= this.space.diagrams.intersection(
      [...this.axes].flatMap(([location, own]) =>
        own.flatMap((a, at) =>
          this.axesWithin(location)
            .slice(at + 1)
            .map((b) =>
              own.includes(b) && a.header.type === b.header.type
                ? this.listOfOne(a, b)
                : this.space.diagrams.or(a.absent, b.absent),
            ),
        ),
      ),
    );
    return this.allPossible;
  }

  /** What a filter matches, of the messages that it can see. It must be one that the space was made for. */
  filterSet(filter: Filter | undefined): MessageSet {
    if (!filter) return NONE;
    const { diagrams } = this.space;
    const branches = branchesOf(filter).map((keys) =>
      keys.map((key) => {
        const conditions = keyConditions(key);
        const axes = this.axes.get(key[0]) ?? [];
        const absent = conditions.absent ? diagrams.intersection(axes.map((axis) => axis.absent)) : NONE;
        return diagrams.union([absent, ...axes.map((axis) => axis.matching(conditions[axis.header.type]))]);
      }),
    );
    return diagrams.union(branches.map((parts) => diagrams.intersection(parts)));
  }

  /** The sample is keyed by location. */
  find(messages: MessageSet, confirm: Confirm): Sample | undefined {
    const found = this.sampler.find(messages, (sample) => confirm(byLocation(sample)));
    return found && byLocation(found);
  }

  /** Those of the location itself come first. */
  private axesWithin(location: string): Axis[] {
    const inner = [...this.axes].flatMap(([other, axes]) => (isInside(other, location) ? axes : []));
    return [...(this.axes.get(location) ?? []), ...inner];
  }

  /** Of a string's axis and a list's: where the string is there, the list holds just that. */
  private listOfOne(a: Axis, b: Axis): MessageSet {
    const { diagrams } = this.space;
    const [list, string] = a instanceof ListAxis ? [a, b] : [b as ListAxis, a];
    const disagreements = [...list.questions.values()].flatMap(({ element }) => {
      const [some, only] = [list.matching(element), string.matching(element)];
      return [diagrams.minus(some, only), diagrams.minus(only, some)];
    });
    return diagrams.or(string.absent, diagrams.minus(list.present, diagrams.union(disagreements)));
  }
}

function locationIn(axis: string): string | undefined {
  return axis.startsWith('unknown:') ? undefined : axis.slice(axis.indexOf(':') + 1);
}

function byLocation(sample: Sample): Sample {
  return Object.fromEntries(
    Object.entries(sample).flatMap(([axis, value]) => {
      const location = locationIn(axis);
      if (location === undefined) return [];
      return [[location, typeof value === 'object' ? (sample[`string:${location}`] ?? value) : value]];
    }),
  );
}
