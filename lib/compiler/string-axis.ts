import { patternTest } from '../routes/condition';
import { foldCase } from '../routes/strings';
import type { Condition, Header, Pattern, Value } from '../routes/table';
import { AffixCells } from './affix-cells';
import { Axis, type Piece } from './axis';
import { ALL, type Diagrams, follow, NONE, type Region, type Run } from './diagram';
import { OpenLevels, patternKey } from './open-levels';
import { affixesOf, isPolicyLiteral, policyEntry, simplify } from './string-shapes';

interface PatternPiece extends Piece, Pattern {
  /** The cells that it can match are among these. */
  readonly from: number;
  readonly to: number;
}

/** Every pattern is decided here for each literal and known value, which is what makes a regex native for those. */
export class StringAxis extends Axis {
  readonly end: number;
  /** Cell `n` of the first level is cell `n - 1` of these. */
  readonly strings: AffixCells;
  readonly known: ReadonlySet<string>;
  readonly open: OpenLevels;
  private readonly regions = new Map<string, Region>();
  /** The patterns met so far that SNS takes. */
  private readonly native: PatternPiece[] = [];

  constructor(diagrams: Diagrams, header: Header, leaves: readonly Condition[], absentShare: number) {
    const known = new Set(header.known as string[]);
    const terms = leaves.flatMap((leaf) => {
      if (leaf.op === 'in') return leaf.values as string[];
      return 'text' in leaf ? simplify(leaf) : [];
    });
    const patterns = new Map(terms.filter((term) => typeof term !== 'string').map((term) => [patternKey(term), term]));
    const strings = new AffixCells(
      [...patterns.values()].map((pattern) => affixesOf(pattern)[0]),
      [...known, ...terms.filter((term) => typeof term === 'string')],
    );
    const weights = strings.texts.map((text, cell) => {
      if (strings.isLiteral[cell]) return known.size === 0 || known.has(text) ? 1 : 0.5;
      return known.size === 0 ? 1 : 0.02;
    });
    super(diagrams, header, leaves, weights, absentShare);
    this.strings = strings;
    this.known = known;
    this.open = new OpenLevels(diagrams, [...patterns.values()]);
    this.end = diagrams.levels;
  }

  override locate(value: Value | undefined): number[] {
    return [...super.locate(value), ...this.open.locate(String(value ?? ''))];
  }

  piecesIn(set: Region, mostLiterals: number): Piece[] {
    const { diagrams } = this;
    const inside = this.patternsNear(set).filter(({ region }) => diagrams.covers(set, region));
    const rest = diagrams.minus(set, diagrams.union(inside.map(({ region }) => region)));
    const literals = this.literalsIn(rest, mostLiterals);
    return [...inside, ...literals.map((entry) => ({ entry, region: this.only([entry]) }))];
  }

  piecesTouching(set: Region): Piece[] {
    return this.patternsNear(set).filter(({ region }) => this.diagrams.intersects(set, region));
  }

  negations(unwanted: Region, every: boolean, most: number): Piece[] {
    const { diagrams } = this;
    const negation = (operand: unknown, excluded: Region): Piece => ({
      entry: { 'anything-but': operand },
      region: diagrams.minus(this.present, excluded),
    });
    const affixes = this.patternsNear(unwanted, every).filter(({ op }) => op === 'prefix' || op === 'suffix');
    const pieces = affixes
      .filter(({ region }) => (every ? diagrams.covers(region, unwanted) : diagrams.covers(unwanted, region)))
      .sort((a, b) => (every ? 1 : -1) * (a.region.weight - b.region.weight))
      .slice(0, 3)
      .map(({ op, text, region }) => negation({ [op]: text }, region));

    const literals = this.literalsIn(unwanted, most);
    const listed = this.only(literals);
    if (literals.length > 0 && (!every || listed === unwanted)) pieces.unshift(negation(literals, listed));
    if (every) return pieces;

    // A list of prefixes is accepted by SNS, but its matching is not recorded, so only the complement uses one.
    const prefixes: PatternPiece[] = [];
    for (const piece of affixes.filter(({ op }) => op === 'prefix').sort((a, b) => a.from - b.from)) {
      const outermost = piece.from >= (prefixes.at(-1)?.to ?? 0);
      if (outermost && prefixes.length < most && follow(unwanted, this.level, piece.from) === ALL) prefixes.push(piece);
    }
    const texts = prefixes.map(({ text }) => text);
    const excluded = diagrams.union(prefixes.map(({ region }) => region));
    return texts.length === 0
      ? pieces
      : [...pieces, negation({ prefix: texts.length > 1 ? texts : texts[0] }, excluded)];
  }

  protected cellOf(value: Value): number {
    return this.strings.cellOf(value as string) + 1;
  }

  protected comparison(condition: Condition): Region {
    const pattern = simplify(condition as Pattern);
    return typeof pattern === 'string' ? this.only([pattern]) : this.patternRegion(pattern);
  }

  private patternRegion(pattern: Pattern): Region {
    const known = this.regions.get(patternKey(pattern));
    if (known) return known;
    if (pattern.text === '' && (pattern.op === 'prefix' || pattern.op === 'suffix')) return this.present;

    const [prefix] = affixesOf(pattern);
    const [from, to] = this.strings.run(prefix).map((cell) => cell + 1) as [number, number];
    const region = pattern.op === 'prefix' ? this.cells(from, to) : this.decide(pattern, from, to);
    // Everything outside the prefix of a regex is outside the regex, and that much SNS can say.
    if (pattern.op !== 'prefix') this.patternRegion({ op: 'prefix', text: prefix });
    this.regions.set(patternKey(pattern), region);
    const entry = policyEntry(pattern);
    if (entry) this.native.push({ ...pattern, entry, region, from, to });
    return region;
  }

  private decide(pattern: Pattern, from: number, to: number): Region {
    const { budget } = this.diagrams;
    const test = patternTest(pattern);
    const open = this.open.region(pattern);
    const runs: Run[] = [];
    for (let cell = from; cell < to; cell++) {
      const text = this.strings.text(cell - 1);
      budget.spend(pattern.op === 'regex' ? 20 + text.length * (1 + (pattern.text.length >> 4)) : 1);
      if (this.strings.isLiteral[cell - 1]) runs.push([cell, cell + 1, test(text) ? ALL : NONE]);
      else runs.push([cell, cell + 1, mayStartWith(pattern, text) ? open : NONE]);
    }
    return this.diagrams.fromRuns(this.level, runs);
  }

  /** Those whose cells meet the span of a set, or hold all of it. */
  private patternsNear(set: Region, holding = false): PatternPiece[] {
    const runs = this.diagrams.runs(set, this.level);
    const [first, last] = [runs[0]?.[0] ?? 0, runs.at(-1)?.[1] ?? 0];
    this.diagrams.budget.spend(this.native.length >> 4);
    return this.native.filter(({ from, to }) => (holding ? from <= first && to >= last : from < last && to > first));
  }

  /** Those that a policy can hold, known values first. */
  private literalsIn(set: Region, most: number): string[] {
    const [known, others]: [string[], string[]] = [[], []];
    const enough = (): boolean => (this.known.size > 0 ? known : others).length >= most;
    for (const [from, to, kid] of this.diagrams.runs(set, this.level)) {
      for (let cell = Math.max(from, 1); kid === ALL && cell < to && !enough(); cell++) {
        this.diagrams.budget.spend(2);
        const text = this.strings.text(cell - 1);
        if (this.strings.isLiteral[cell - 1] && isPolicyLiteral(text))
          (this.known.has(text) ? known : others).push(text);
      }
    }
    return [...known, ...others].slice(0, most);
  }
}

function mayStartWith({ op, text }: Pattern, prefix: string): boolean {
  if (op === 'cidr') return /^[0-9a-f.:]*$/i.test(prefix);
  // Outside ASCII, the folding of a letter can depend on what follows it.
  return op !== 'equalsIgnoreCase' || /[^ -~]/.test(prefix) || text.startsWith(foldCase(prefix));
}
