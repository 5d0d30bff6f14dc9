import type { Condition, Header, Value } from '../routes/table';
import { ALL, type Diagrams, type Region } from './diagram';

/** One entry of a key's array in a filter policy, and exactly the values that it matches. */
export interface Piece {
  readonly entry: unknown;
  readonly region: Region;
}

/**
 * The values of one header, split into cells that no condition can tell apart. It takes one or more neighbouring
 * levels of the diagrams. Cell 0 of the first is "absent".
 */
export abstract class Axis {
  readonly level: number;
  /** One past the last level. */
  abstract readonly end: number;
  readonly absent: Region;
  readonly present: Region;

  protected constructor(
    protected readonly diagrams: Diagrams,
    readonly header: Header,
    /** Every simple condition on this header. */
    readonly leaves: readonly Condition[],
    presentWeights: readonly number[],
    absentShare: number,
  ) {
    const total = presentWeights.reduce((sum, weight) => sum + weight, 0);
    this.level = diagrams.addLevel([total * absentShare, ...presentWeights]);
    this.absent = this.cells(0, 1);
    this.present = this.cells(1, presentWeights.length + 1);
  }

  region(condition: Condition): Region {
    const { diagrams } = this;
    switch (condition.op) {
      case 'exists':
        return condition.present ? this.present : this.absent;
      case 'not':
        return diagrams.minus(this.present, this.region(condition.of));
      case 'all':
        return diagrams.intersection(condition.of.map((part) => this.region(part)));
      case 'any':
        return diagrams.union(condition.of.map((part) => this.region(part)));
      case 'in':
        return this.only(condition.values);
      default:
        return this.comparison(condition);
    }
  }

  /** The values must be known ones, or literals of some condition. */
  only(values: readonly Value[]): Region {
    const cells = [...new Set(values.map((value) => this.cellOf(value)))].sort((a, b) => a - b);
    return this.diagrams.fromRuns(
      this.level,
      cells.map((cell) => [cell, cell + 1, ALL]),
    );
  }

  /** The cell of a value at each of this header's levels. */
  locate(value: Value | undefined): number[] {
    return [value === undefined ? 0 : this.cellOf(value)];
  }

  cellCount(level: number): number {
    return this.diagrams.cellCount(level);
  }

  /** The positive entries, in shapes that SNS is known to handle, that match only values of the set. */
  abstract piecesIn(set: Region, mostLiterals: number): Piece[];

  /** Such entries that match some value of the set, and may match others. */
  abstract piecesTouching(set: Region): Piece[];

  /** The `anything-but` entries that leave out all of these values (`every`), or as many as they can and few others. */
  abstract negations(unwanted: Region, every: boolean, most: number): Piece[];

  protected abstract cellOf(value: Value): number;
  protected abstract comparison(condition: Condition): Region;

  protected cells(from: number, to: number): Region {
    return this.diagrams.fromRuns(this.level, [[from, to, ALL]]);
  }
}
