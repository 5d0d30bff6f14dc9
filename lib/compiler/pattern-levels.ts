// A string that is not a literal of the table is known by its longest prefix, and by the levels made here: its longest
// suffix, its folded case, its address range, and a yes or no for each wildcard and regex. Some combinations describe
// no real string. That can only make the compiler emit less, and the analysis claim less.

import { type AddressRange, parseAddress, parseCidr } from '../routes/address';
import { patternTest } from '../routes/condition';
import { foldCase } from '../routes/strings';
import type { Pattern } from '../routes/table';
import { lowerBound } from '../util/collections';
import { AffixCells } from './affix-cells';
import { ALL, type Diagrams, follow, type MessageSet } from './diagram';
import { affixesOf, isOpaque } from './string-patterns';

/** Bounds the depth of a diagram. A route with a further wildcard or regex on the header is left to the router Lambda. */
const MAX_OPAQUE_PATTERNS = 500;

/** What a string must satisfy to be in a cell. A cell of all other strings has no such thing. */
export type Constraint = Pattern | AddressRange | undefined;

export class PatternLevels {
  readonly levels = new Map<number, { cellOf(value: string): number; constraintOf(cell: number): Constraint }>();
  /** By operator and text, the level of a pattern and its run of cells there. */
  private readonly runs = new Map<string, [level: number, from: number, to: number]>();

  constructor(
    private readonly diagrams: Diagrams,
    patterns: readonly Pattern[],
  ) {
    const texts = (op: Pattern['op']): string[] => patterns.filter((each) => each.op === op).map(({ text }) => text);
    this.addSuffixes(patterns.map((pattern) => affixesOf(pattern)[1]).filter(Boolean));
    this.addFoldedValues(texts('equalsIgnoreCase').sort());
    this.addAddressRanges(texts('cidr'));
    const opaque = patterns.filter(isOpaque);
    for (const pattern of opaque.slice(0, MAX_OPAQUE_PATTERNS)) {
      let test: ((value: string) => boolean) | undefined;
      const cellOf = (value: string): number => {
        test ??= patternTest(pattern);
        return Number(test(value));
      };
      const level = this.add(2, cellOf, () => pattern);
      this.runs.set(patternKey(pattern), [level, 1, 2]);
    }
  }

  /** What must hold at these levels for a pattern to match. */
  matching(pattern: Pattern): MessageSet {
    const suffix = affixesOf(pattern)[1];
    const needed = suffix === '' ? [pattern] : [{ op: 'suffix', text: suffix } as const, pattern];
    return this.diagrams.intersection(
      needed.map((each) => {
        const run = this.runs.get(patternKey(each));
        return run ? this.diagrams.fromRuns(run[0], [[run[1], run[2], ALL]]) : this.diagrams.budget.abort();
      }),
    );
  }

  /** Runs only the patterns that the set asks about on the value's way through it. */
  restrict(set: MessageSet, value: string): MessageSet {
    let rest = set;
    for (let level = this.levels.get(rest.level); level; level = this.levels.get(rest.level)) {
      rest = follow(rest, rest.level, level.cellOf(value));
    }
    return rest;
  }

  constraintOf(level: number, cell: number): Constraint {
    return cell === 0 ? undefined : this.levels.get(level)?.constraintOf(cell);
  }

  private add(cells: number, cellOf: (value: string) => number, constraintOf: (cell: number) => Constraint): number {
    const level = this.diagrams.addLevel(new Array(cells).fill(1));
    this.levels.set(level, { cellOf, constraintOf });
    return level;
  }

  private addSuffixes(suffixes: readonly string[]): void {
    if (suffixes.length === 0) return;
    const reverse = (text: string): string => text.split('').reverse().join('');
    const cells = new AffixCells(suffixes.map(reverse));
    const level = this.add(
      cells.texts.length,
      (value) => cells.cellOf(reverse(value)),
      (cell) => ({ op: 'suffix', text: reverse(cells.text(cell)) }),
    );
    for (const text of suffixes)
      this.runs.set(patternKey({ op: 'suffix', text }), [level, ...cells.run(reverse(text))]);
  }

  private addFoldedValues(folded: readonly string[]): void {
    if (folded.length === 0) return;
    const level = this.add(
      folded.length + 1,
      (value) => folded.indexOf(foldCase(value)) + 1,
      (cell) => ({ op: 'equalsIgnoreCase', text: folded[cell - 1] as string }),
    );
    folded.forEach((text, at) => {
      this.runs.set(patternKey({ op: 'equalsIgnoreCase', text }), [level, at + 1, at + 2]);
    });
  }

  private addAddressRanges(cidrs: readonly string[]): void {
    if (cidrs.length === 0) return;
    const ranges = cidrs.map((text) => ({ text, first: 0n, last: 0n, ...parseCidr(text) }));
    const edges = [...new Set(ranges.flatMap(({ first, last }) => [first, last + 1n]))].sort((a, b) => Number(a - b));
    const cellOf = (address = -1n): number => lowerBound(edges, address + 1n);
    const rangeOf = (cell: number): Constraint => {
      const [first = 0n, end] = [edges[cell - 1], edges[cell]];
      return end === undefined ? undefined : { first, last: end - 1n };
    };
    const level = this.add(edges.length + 1, (value) => cellOf(parseAddress(value)), rangeOf);
    for (const { text, first, last } of ranges) {
      this.runs.set(patternKey({ op: 'cidr', text }), [level, cellOf(first), cellOf(last) + 1]);
    }
  }
}

export function patternKey({ op, text }: Pattern): string {
  return `${op} ${text}`;
}
