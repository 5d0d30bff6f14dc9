import { isPolicyNumber } from '../filter/problems';
import type { Bound, Condition, Field, Pattern, Value } from '../routes/table';
import { lowerBound } from '../util/collections';
import { Axis, type PolicyEntry } from './axis';
import { type Diagrams, type MessageSet, NONE } from './diagram';

/** Even cells from 2 on are the numbers that the table names. Odd cells are the open intervals around them. */
export class NumberAxis extends Axis {
  readonly end = this.level + 1;
  readonly points: readonly number[];

  constructor(diagrams: Diagrams, header: Field, leaves: readonly Condition[], absentShare: number) {
    const literals = new Set([...header.known, ...leaves.flatMap((leaf) => (leaf.op === 'in' ? leaf.values : []))]);
    const bounds = leaves.flatMap((leaf) => ('bound' in leaf ? leaf.bound : []));
    const points = [...new Set([...literals, ...bounds] as number[])].sort((a, b) => a - b);
    const between = header.known.length > 0 ? 0.02 : 1;
    const weights = points.flatMap((point) => [literals.has(point) ? 1 : between / 5, between]);
    super(diagrams, header, [between, ...weights], absentShare);
    this.points = points;
  }

  entriesWithin(set: MessageSet): PolicyEntry[] {
    return this.diagrams
      .runs(this.diagrams.and(set, this.present), this.level)
      .flatMap(([from, to]) => this.entry(from, to));
  }

  entriesOverlapping(set: MessageSet): PolicyEntry[] {
    const runs = this.diagrams.runs(this.diagrams.and(set, this.present), this.level);
    const [first, last] = [runs[0], runs.at(-1)];
    return first && last ? this.entry(first[0], last[1]) : [];
  }

  /** Ranges can leave out any number, and unlike `anything-but` on numbers they are recorded on SNS. */
  negations(): PolicyEntry[] {
    return [];
  }

  protected cellOf(value: Value): number {
    const at = lowerBound(this.points, value as number);
    return 2 * at + (this.points[at] === value ? 2 : 1);
  }

  protected comparison(condition: Pattern | Bound): MessageSet {
    if ('text' in condition) return NONE;
    const [cell, end] = [this.cellOf(condition.bound), 2 * this.points.length + 2];
    switch (condition.op) {
      case 'gt':
        return this.cells(cell + 1, end);
      case 'gte':
        return this.cells(cell, end);
      case 'lt':
        return this.cells(1, cell);
      case 'lte':
        return this.cells(1, cell + 1);
    }
  }

  private entry(from: number, to: number): PolicyEntry[] {
    const last = to - 1;
    const lower = this.points[(from >> 1) - 1];
    const upper = this.points[(last - 1) >> 1];
    const bounds = [lower, upper].filter((bound) => bound !== undefined);
    if (bounds.length === 0 || !bounds.every(isPolicyNumber)) return [];
    const numeric = [
      ...(lower === undefined ? [] : [from % 2 ? '>' : '>=', lower]),
      ...(upper === undefined ? [] : [last % 2 ? '<' : '<=', upper]),
    ];
    return [{ entry: lower === upper ? lower : { numeric }, messages: this.cells(from, to) }];
  }
}
