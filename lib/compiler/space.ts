import { type Clause, type Condition, type Field, leavesOf } from '../routes/table';
import { append } from '../util/collections';
import type { Axis } from './axis';
import { BooleanAxis } from './boolean-axis';
import { Budget } from './budget';
import { ALL, Diagrams, type MessageSet, NONE, type Run } from './diagram';
import { ListAxis } from './list-axis';
import { NumberAxis } from './number-axis';
import { StringAxis } from './string-axis';

/** One set of values for each axis. It stands for the messages that have a value from each. */
export type Box = readonly MessageSet[];

const AXES = { string: StringAxis, number: NumberAxis, boolean: BooleanAxis };

/** All well-formed messages, as finely split as some clauses need. */
export class Space {
  readonly budget = new Budget();
  readonly diagrams = new Diagrams(this.budget);
  /** The headers that most clauses test come first, which keeps the diagrams small. */
  readonly axes: readonly Axis[];
  private readonly byName: ReadonlyMap<string, Axis>;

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
  project(messages: MessageSet, axis: Axis, seen = new Map<MessageSet, MessageSet>()): MessageSet {
    if (messages.level >= axis.end) return messages === NONE ? NONE : ALL;
    let result = seen.get(messages);
    if (!result) {
      const { diagrams } = this;
      const runs = diagrams
        .runs(messages, messages.level)
        .map(([from, to, child]): Run => [from, to, this.project(child, axis, seen)]);
      result =
        messages.level < axis.level
          ? diagrams.union([...new Set(runs.map(([, , child]) => child))])
          : diagrams.fromRuns(messages.level, runs);
      seen.set(messages, result);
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
    const descend = (rest: MessageSet, sets: readonly MessageSet[]): void => {
      const axis = this.axes[sets.length];
      if (!axis) {
        boxes.push(sets);
        return;
      }
      const parts = [...this.split(rest, axis)].sort(([a, x], [b, y]) => b.weight * y.weight - a.weight * x.weight);
      for (const [next, set] of parts) if (boxes.length < max) descend(next, [...sets, set]);
    };
    descend(messages, []);
    return boxes;
  }

  /** Groups one header's values by what the set asks of the later headers. Earlier ones must be decided already. */
  private split(
    messages: MessageSet,
    axis: Axis,
    seen = new Map<MessageSet, Map<MessageSet, MessageSet>>(),
  ): Map<MessageSet, MessageSet> {
    if (messages.level >= axis.end) return new Map(messages === NONE ? [] : [[messages, ALL]]);
    let parts = seen.get(messages);
    if (!parts) {
      const runs = new Map<MessageSet, Run[]>();
      for (const [from, to, child] of this.diagrams.runs(messages, messages.level)) {
        for (const [rest, set] of this.split(child, axis, seen)) append(runs, rest, [from, to, set]);
      }
      this.budget.spend(8 * runs.size);
      parts = new Map([...runs].map(([rest, each]) => [rest, this.diagrams.fromRuns(messages.level, each)]));
      seen.set(messages, parts);
    }
    return parts;
  }
}
