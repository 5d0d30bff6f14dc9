import { type Clause, type Condition, type Field, leavesOf } from '../routes/table';
import { append } from '../util/collections';
import type { Axis } from './axis';
import { BooleanAxis } from './boolean-axis';
import { Budget } from './budget';
import { ALL, Diagrams, type MessageSet, NONE, type Run } from './diagram';
import { ListAxis } from './list-axis';
import { NumberAxis } from './number-axis';
import { PairCache } from './pair-cache';
import { StringAxis } from './string-axis';

/** One set of values for each axis. It stands for the messages that have a value from each. */
export type Box = readonly MessageSet[];

/** Some values of one header, and what a set asks of the later headers where it has one of those. */
interface Part {
  readonly values: MessageSet;
  readonly rest: MessageSet;
  readonly weight: number;
}

const AXES = { string: StringAxis, number: NumberAxis, boolean: BooleanAxis };

/** All well-formed messages, as finely split as some clauses need. */
export class Space {
  readonly budget = new Budget();
  readonly diagrams = new Diagrams(this.budget);
  /** The headers that most clauses test come first, which keeps the diagrams small. */
  readonly axes: readonly Axis[];
  private readonly byName: ReadonlyMap<string, Axis>;
  /** Both by axis and set. They hold sets, so `project` and `boxes` must not be called while sweeping. */
  private readonly projections = new PairCache<MessageSet>();
  private readonly parts = new PairCache<readonly Part[]>();

  constructor(headers: readonly Field[], typeHeader: string, clauses: readonly Clause[]) {
    const conditions = new Map<string, Condition[]>();
    for (const clause of clauses) for (const [name, condition] of clause) append(conditions, name, condition);
    const rank = ({ name }: Field): number => (conditions.get(name)?.length ?? 0) + (name === typeHeader ? 0.5 : 0);
    this.axes = headers
      .toSorted((a, b) => rank(b) - rank(a))
      .map((header) => {
        const own = conditions.get(header.name) ?? [];
        const absentShare = header.name === typeHeader ? 0.002 : 0.1;
        if (header.list) return new ListAxis(this.diagrams, header, own, absentShare);
        return new AXES[header.type](this.diagrams, header, own.flatMap(leavesOf), absentShare);
      });
    this.byName = new Map(this.axes.map((axis) => [axis.header.name, axis]));
  }

  /** The messages for which any of these clauses holds. They must be among those that the space was made for. */
  matching(clauses: readonly Clause[]): MessageSet {
    const { diagrams } = this;
    const all = (clause: Clause): MessageSet =>
      diagrams.intersection(
        [...clause]
          .map(([name, condition]) => (this.byName.get(name) as Axis).matching(condition))
          .sort((a, b) => a.level - b.level),
      );
    return diagrams.union(clauses.map(all));
  }

  /** The values that one header takes anywhere in a set. */
  project(messages: MessageSet, axis: Axis): MessageSet {
    if (messages.level >= axis.end) return messages === NONE ? NONE : ALL;
    let result = this.projections.get(axis.level, messages.id);
    if (!result) {
      const { diagrams } = this;
      const projected = (child: MessageSet): MessageSet => this.project(child, axis);
      if (messages.level < axis.level) {
        this.budget.spend(messages.children.length);
        const children = new Set(messages.children.map(projected));
        children.delete(NONE);
        result = children.has(ALL) ? ALL : diagrams.union([...children]);
      } else result = diagrams.mapChildren(messages, projected);
      this.projections.set(axis.level, messages.id, result);
    }
    return result;
  }

  /** The part of a set that stays inside it whatever values these headers have. */
  regardlessOf(messages: MessageSet, axes: readonly Axis[]): MessageSet {
    const { diagrams } = this;
    const seen = new Map<MessageSet, MessageSet>();
    const forSome = (set: MessageSet): MessageSet => {
      if (set.children.length === 0) return set;
      let result = seen.get(set);
      if (!result) {
        const runs = diagrams.runs(set, set.level).map(([from, to, child]): Run => [from, to, forSome(child)]);
        const ignored = axes.some(({ level, end }) => level <= set.level && set.level < end);
        result = ignored ? diagrams.union(runs.map(([, , child]) => child)) : diagrams.fromRuns(set.level, runs);
        seen.set(set, result);
      }
      return result;
    };
    return axes.length === 0 ? messages : diagrams.minus(ALL, forSome(diagrams.minus(ALL, messages)));
  }

  /** Disjoint boxes that make up a set, heavy ones early. There may be more than `max`. */
  boxes(messages: MessageSet, max: number): Box[] {
    const boxes: Box[] = [];
    const box = Array.from(this.axes, () => ALL);
    const descend = (rest: MessageSet, at: number): void => {
      this.budget.spend(1);
      if (at === box.length) {
        boxes.push(box.slice());
        return;
      }
      const parts = this.split(rest, this.axes[at] as Axis);
      for (const part of parts.length > 1 ? parts.toSorted((a, b) => b.weight - a.weight) : parts) {
        if (boxes.length >= max) return;
        box[at] = part.values;
        descend(part.rest, at + 1);
      }
    };
    descend(messages, 0);
    return boxes;
  }

  /** Groups one header's values by what the set asks of the later ones. Earlier ones must be decided. */
  private split(messages: MessageSet, axis: Axis): readonly Part[] {
    if (messages.level >= axis.end)
      return messages === NONE ? [] : [{ values: ALL, rest: messages, weight: messages.weight }];
    let parts = this.parts.get(axis.level, messages.id);
    if (!parts) {
      const runs = new Map<MessageSet, Run[]>();
      for (const run of this.diagrams.runs(messages, messages.level)) {
        for (const { values, rest } of this.split(run[2], axis)) append(runs, rest, [run[0], run[1], values]);
      }
      this.budget.spend(8 * runs.size);
      const found: Part[] = [];
      runs.forEach((each, rest) => {
        const values = this.diagrams.fromRuns(messages.level, each);
        found.push({ values, rest, weight: values.weight * rest.weight });
      });
      parts = found;
      this.parts.set(axis.level, messages.id, parts);
    }
    return parts;
  }
}
