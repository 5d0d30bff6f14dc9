import { patternTest } from '../routes/condition';
import { foldCase } from '../routes/strings';
import type { Bound, Condition, Field, FieldValue, Pattern, Value } from '../routes/table';
import { AffixCells } from './affix-cells';
import { Axis, type PolicyEntry } from './axis';
import { ALL, type Diagrams, follow, type MessageSet, NONE, type Run } from './diagram';
import { PatternLevels, patternKey } from './pattern-levels';
import { affixesOf, isPolicyLiteral, policyEntry, simplify, wildcardFor } from './string-patterns';

interface PatternEntry extends PolicyEntry, Pattern {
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
  readonly patternLevels: PatternLevels;
  private readonly sets = new Map<string, MessageSet>();
  /** The patterns met so far that SNS takes. */
  private readonly native: PatternEntry[] = [];
  /** The wildcards among them that stand for a prefix with a suffix. */
  private readonly joined = new Set<string>();
  /** For each cell of `strings` met so far, whether it is a literal that a policy can hold. */
  private readonly listable: (boolean | undefined)[];

  constructor(diagrams: Diagrams, header: Field, leaves: readonly Condition[], absentShare: number) {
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
    super(diagrams, header, weights, absentShare);
    this.strings = strings;
    this.known = known;
    this.listable = strings.isLiteral.map((literal) => (literal ? undefined : false));
    this.patternLevels = new PatternLevels(diagrams, [...patterns.values()]);
    this.end = this.level + 1 + this.patternLevels.levels.size;
  }

  /** A folder and an extension is the usual way to pick S3 keys, and SNS can say it only as a wildcard. */
  override matching(condition: Condition): MessageSet {
    const wildcard = this.header.source.kind === 'body' ? wildcardFor(condition) : undefined;
    const entry = wildcard && policyEntry(wildcard);
    if (wildcard && entry && !this.joined.has(wildcard.text)) {
      const [prefix, suffix] = affixesOf(wildcard);
      const messages = this.diagrams.and(
        this.patternSet({ op: 'prefix', text: prefix }),
        this.patternSet({ op: 'suffix', text: suffix }),
      );
      const [from, to] = this.strings.run(prefix).map((cell) => cell + 1) as [number, number];
      this.native.push({ ...wildcard, entry, messages, from, to });
      this.joined.add(wildcard.text);
    }
    return super.matching(condition);
  }

  override restrict(set: MessageSet, value: FieldValue | undefined): MessageSet {
    return this.patternLevels.restrict(super.restrict(set, value), String(value ?? ''));
  }

  entriesWithin(set: MessageSet, maxLiterals: number): PolicyEntry[] {
    const { diagrams } = this;
    const inside = this.patternsNear(set).filter(({ messages }) => diagrams.covers(set, messages));
    const rest = diagrams.minus(set, diagrams.union(inside.map(({ messages }) => messages)));
    const literals = this.literalsIn(rest, maxLiterals);
    return [...inside, ...literals.map((entry) => ({ entry, messages: this.only([entry]) }))];
  }

  entriesOverlapping(set: MessageSet): PolicyEntry[] {
    return this.patternsNear(set).filter(({ messages }) => this.diagrams.intersects(set, messages));
  }

  negations(unwanted: MessageSet, every: boolean, max: number): PolicyEntry[] {
    const { diagrams } = this;
    const negation = (operand: unknown, excluded: MessageSet): PolicyEntry => ({
      entry: { 'anything-but': operand },
      messages: diagrams.minus(this.present, excluded),
    });
    const affixes = this.patternsNear(unwanted, every).filter(({ op }) => op === 'prefix' || op === 'suffix');
    const entries = affixes
      .filter(({ messages }) => (every ? diagrams.covers(messages, unwanted) : diagrams.covers(unwanted, messages)))
      .sort((a, b) => (every ? 1 : -1) * (a.messages.weight - b.messages.weight))
      .slice(0, 3)
      .map(({ op, text, messages }) => negation({ [op]: text }, messages));

    const literals = every && !this.mayBeListed(unwanted, max) ? [] : this.literalsIn(unwanted, max);
    const listed = this.only(literals);
    if (literals.length > 0 && (!every || listed === unwanted)) entries.unshift(negation(literals, listed));
    if (every) return entries;

    // A list of prefixes is accepted by SNS, but its matching is not recorded, so only the complement uses one.
    const prefixes: PatternEntry[] = [];
    for (const entry of affixes.filter(({ op }) => op === 'prefix').sort((a, b) => a.from - b.from)) {
      const outermost = entry.from >= (prefixes.at(-1)?.to ?? 0);
      if (outermost && prefixes.length < max && follow(unwanted, this.level, entry.from) === ALL) prefixes.push(entry);
    }
    const texts = prefixes.map(({ text }) => text);
    const excluded = diagrams.union(prefixes.map(({ messages }) => messages));
    return texts.length === 0
      ? entries
      : [...entries, negation({ prefix: texts.length > 1 ? texts : texts[0] }, excluded)];
  }

  protected cellOf(value: Value): number {
    return this.strings.cellOf(value as string) + 1;
  }

  protected comparison(condition: Pattern | Bound): MessageSet {
    if ('bound' in condition) return NONE;
    const pattern = simplify(condition);
    return typeof pattern === 'string' ? this.only([pattern]) : this.patternSet(pattern);
  }

  private patternSet(pattern: Pattern): MessageSet {
    const known = this.sets.get(patternKey(pattern));
    if (known) return known;
    if (pattern.text === '' && (pattern.op === 'prefix' || pattern.op === 'suffix')) return this.present;

    const [prefix] = affixesOf(pattern);
    const [from, to] = this.strings.run(prefix).map((cell) => cell + 1) as [number, number];
    const messages = pattern.op === 'prefix' ? this.cells(from, to) : this.decide(pattern, from, to);
    // Everything outside the prefix of a regex is outside the regex, and SNS can filter on that.
    if (pattern.op !== 'prefix') this.patternSet({ op: 'prefix', text: prefix });
    this.sets.set(patternKey(pattern), messages);
    const entry = policyEntry(pattern);
    if (entry) this.native.push({ ...pattern, entry, messages, from, to });
    return messages;
  }

  private decide(pattern: Pattern, from: number, to: number): MessageSet {
    const { budget } = this.diagrams;
    const test = patternTest(pattern);
    const open = this.patternLevels.matching(pattern);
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
  private patternsNear(set: MessageSet, holding = false): PatternEntry[] {
    const runs = this.diagrams.runs(set, this.level);
    const [first, last] = [runs[0]?.[0] ?? 0, runs.at(-1)?.[1] ?? 0];
    this.diagrams.budget.spend(this.native.length >> 4);
    return this.native.filter(({ from, to }) => (holding ? from <= first && to >= last : from < last && to > first));
  }

  /** False if the set has more cells than this, or one that is no literal. */
  private mayBeListed(set: MessageSet, max: number): boolean {
    let count = 0;
    for (const [from, to] of this.diagrams.lazyRuns(set, this.level)) {
      count += to - from;
      if (count > max || this.listable.slice(from - 1, to - 1).includes(false)) return false;
    }
    return true;
  }

  /** Those that a policy can hold, known values first. */
  private literalsIn(set: MessageSet, max: number): string[] {
    const [known, others]: [string[], string[]] = [[], []];
    const enough = (): boolean => (this.known.size > 0 ? known : others).length >= max;
    for (const [from, to, child] of this.diagrams.runs(set, this.level)) {
      for (let cell = Math.max(from, 1); child === ALL && cell < to && !enough(); cell++) {
        this.diagrams.budget.spend(2);
        const text = this.strings.text(cell - 1);
        this.listable[cell - 1] ??= isPolicyLiteral(text);
        if (this.listable[cell - 1]) (this.known.has(text) ? known : others).push(text);
      }
    }
    return [...known, ...others].slice(0, max);
  }
}

/** Of a prefix that agrees with the pattern's own. */
function mayStartWith({ op, text }: Pattern, prefix: string): boolean {
  switch (op) {
    case 'cidr':
      return /^[0-9a-f.:]*$/i.test(prefix);
    case 'equalsIgnoreCase':
      // Outside ASCII, the folding of a letter can depend on what follows it.
      return /[^ -~]/.test(prefix) || text.startsWith(foldCase(prefix));
    case 'prefix':
    case 'suffix':
    case 'wildcard':
    case 'regex':
      return true;
  }
}
