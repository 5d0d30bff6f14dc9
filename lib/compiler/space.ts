import { type Clause, type Condition, type Header, leavesOf, type Value } from '../routes/table';
import { append } from '../util/collections';
import type { Axis } from './axis';
import { Budget } from './budget';
import { ALL, Diagrams, follow, NONE, type Region, type Run } from './diagram';
import { NumberAxis } from './number-axis';
import { StringAxis } from './string-axis';

/** One set of values for each axis. It stands for the messages that have a value from each. */
export type Box = readonly Region[];

/** All well-formed messages, as finely split as some clauses need. */
export class Space {
  readonly budget = new Budget();
  readonly diagrams = new Diagrams(this.budget);
  /** The headers that most clauses test come first, which keeps the diagrams small. */
  readonly axes: readonly Axis[];
  private readonly byName: ReadonlyMap<string, Axis>;

  constructor(headers: readonly Header[], typeHeader: string, clauses: readonly Clause[]) {
    const conditions = new Map<string, Condition[]>();
    for (const clause of clauses) for (const [name, condition] of clause) append(conditions, name, condition);
    const rank = ({ name }: Header): number => (conditions.get(name)?.length ?? 0) + (name === typeHeader ? 0.5 : 0);
    this.axes = headers
      .toSorted((a, b) => rank(b) - rank(a))
      .map((header) => {
        const leaves = (conditions.get(header.name) ?? []).flatMap(leavesOf);
        const Kind = header.type === 'string' ? StringAxis : NumberAxis;
        return new Kind(this.diagrams, header, leaves, header.name === typeHeader ? 0.002 : 0.1);
      });
    this.byName = new Map(this.axes.map((axis) => [axis.header.name, axis]));
  }

  /** The messages for which any of these clauses holds. They must be among those that the space was made for. */
  region(clauses: readonly Clause[]): Region {
    const { diagrams } = this;
    const all = (clause: Clause): Region =>
      diagrams.intersection(
        [...clause]
          .map(([name, condition]) => (this.byName.get(name) as Axis).region(condition))
          .sort((a, b) => a.level - b.level),
      );
    return diagrams.union(clauses.map(all));
  }

  contains(region: Region, headers: Readonly<Record<string, Value | undefined>>): boolean {
    let rest = region;
    for (const axis of this.axes) {
      const { name } = axis.header;
      const cells = axis.locate(Object.hasOwn(headers, name) ? headers[name] : undefined);
      rest = cells.reduce((left, cell, at) => follow(left, axis.level + at, cell), rest);
    }
    return rest === ALL;
  }

  /** The values that one header takes anywhere in a set. */
  project(region: Region, axis: Axis, seen = new Map<Region, Region>()): Region {
    if (region.level >= axis.end) return region === NONE ? NONE : ALL;
    let result = seen.get(region);
    if (!result) {
      const { diagrams } = this;
      const runs = diagrams
        .runs(region, region.level)
        .map(([from, to, kid]): Run => [from, to, this.project(kid, axis, seen)]);
      result =
        region.level < axis.level
          ? diagrams.union([...new Set(runs.map(([, , kid]) => kid))])
          : diagrams.fromRuns(region.level, runs);
      seen.set(region, result);
    }
    return result;
  }

  /** Disjoint boxes that make up a set, heavy ones early. There may be more than `most`. */
  boxes(region: Region, most: number): Box[] {
    const boxes: Box[] = [];
    const descend = (rest: Region, sets: readonly Region[]): void => {
      const axis = this.axes[sets.length];
      if (!axis) {
        boxes.push(sets);
        return;
      }
      const parts = [...this.split(rest, axis)].sort(([a, x], [b, y]) => b.weight * y.weight - a.weight * x.weight);
      for (const [next, set] of parts) if (boxes.length < most) descend(next, [...sets, set]);
    };
    descend(region, []);
    return boxes;
  }

  /** Groups one header's values by what the set asks of the later headers. Earlier ones must be decided already. */
  private split(region: Region, axis: Axis, seen = new Map<Region, Map<Region, Region>>()): Map<Region, Region> {
    if (region.level >= axis.end) return new Map(region === NONE ? [] : [[region, ALL]]);
    let parts = seen.get(region);
    if (!parts) {
      const runs = new Map<Region, Run[]>();
      for (const [from, to, kid] of this.diagrams.runs(region, region.level)) {
        for (const [rest, set] of this.split(kid, axis, seen)) append(runs, rest, [from, to, set]);
      }
      this.budget.spend(8 * runs.size);
      parts = new Map([...runs].map(([rest, each]) => [rest, this.diagrams.fromRuns(region.level, each)]));
      seen.set(region, parts);
    }
    return parts;
  }
}
