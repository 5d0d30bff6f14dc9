import { lowerBound } from '../util/collections';

/**
 * Strings split by a set of literals and prefixes. Each literal is a cell, and so is each prefix's "open" class: the
 * other strings for which it is the longest prefix. Cells are sorted, so all that starts with a prefix is one run.
 */
export class AffixCells {
  /** The text of each cell. The first is the empty prefix, and a prefix comes before the equal literal. */
  readonly texts: readonly string[];
  readonly isLiteral: readonly boolean[];
  /** For each cell, the open class of the longest prefix before it that it starts with. */
  private readonly parents: number[] = [];
  private readonly ends: number[];
  private readonly literalCells = new Map<string, number>();

  constructor(prefixes: Iterable<string>, literals: Iterable<string> = []) {
    const cells = [
      ...[...new Set(['', ...prefixes])].map((text) => ({ text, literal: false })),
      ...[...new Set(literals)].map((text) => ({ text, literal: true })),
    ].sort((a, b) => (a.text < b.text ? -1 : a.text > b.text ? 1 : 0));
    this.texts = cells.map(({ text }) => text);
    this.isLiteral = cells.map(({ literal }) => literal);
    this.ends = cells.map(() => cells.length);

    let open = 0;
    cells.forEach(({ text, literal }, cell) => {
      for (; !text.startsWith(this.text(open)); open = this.parents[open] as number) this.ends[open] = cell;
      this.parents.push(open);
      if (literal) this.literalCells.set(text, cell);
      else open = cell;
    });
  }

  text(cell: number): string {
    return this.texts[cell] as string;
  }

  /** The cells of everything that starts with one of the prefixes. */
  run(prefix: string): [from: number, to: number] {
    const cell = lowerBound(this.texts, prefix);
    return [cell, this.ends[cell] as number];
  }

  cellOf(value: string): number {
    const literal = this.literalCells.get(value);
    if (literal !== undefined) return literal;
    let cell = lowerBound(this.texts, `${value}\0`) - 1;
    if (this.texts[cell] === value) return cell;
    while (this.isLiteral[cell] || !value.startsWith(this.text(cell))) cell = this.parents[cell] as number;
    return cell;
  }
}
