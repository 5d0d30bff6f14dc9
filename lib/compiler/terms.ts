// One key of a filter policy: SNS's closest approximation of a set of a header's values, from inside or outside.

import { FILTER_LIMITS } from '../filter/limits';
import type { FilterScope } from '../filter/match';
import { entrySize, policyUsage } from '../filter/usage';
import { isObject } from '../util/json';
import type { Axis, PolicyEntry } from './axis';
import { ALL, type Diagrams, type MessageSet, NONE } from './diagram';
import { PairCache } from './pair-cache';
import { type KeySyntax, syntaxOf } from './syntax';

export interface Term {
  /** Empty where the header is left out of the policy, or where nothing could be said. */
  readonly entries: readonly unknown[];
  /** Exactly the values that the entries match. */
  readonly messages: MessageSet;
  /** What it counts for in SNS's combinations, at each level of its path. */
  readonly size: number;
  /** Its place in the policy. */
  readonly path: readonly string[];
}

export const ANY_VALUE: Term = { entries: [], messages: ALL, size: 1, path: [] };
const NO_VALUE: Term = { entries: [], messages: NONE, size: 0, path: [] };

export class TermBuilder {
  /** By set and size. */
  private readonly inner = new PairCache<Term>();
  private readonly outer = new PairCache<Term>();

  constructor(
    private readonly diagrams: Diagrams,
    readonly scope: FilterScope,
  ) {}

  canTest(axis: Axis): boolean {
    return syntaxOf(axis.header, this.scope) !== undefined;
  }

  /** The largest part of a set that a term of this size matches. Its set is `NONE` if there is none. */
  within(axis: Axis, set: MessageSet, max: number = FILTER_LIMITS.policyCombinations): Term {
    if (set === ALL) return ANY_VALUE;
    return this.memoize(this.inner, set, max, () => {
      const { diagrams } = this;
      const syntax = syntaxOf(axis.header, this.scope);
      if (!syntax) return NO_VALUE;
      const absent = this.absence(axis, set);
      const unwanted = diagrams.minus(axis.present, set);
      const present = { entry: { exists: true }, messages: axis.present };
      if (unwanted === NONE && syntax.allows(present.entry)) return this.termOf([present], syntax);
      const options: Term[] = [];
      for (const base of [
        ...axis.negations(unwanted, true, max).filter(({ entry }) => syntax.allows(entry)),
        undefined,
      ]) {
        const positives = axis.entriesWithin(base ? diagrams.minus(set, base.messages) : set, max);
        options.push(this.pick([...(base ? [base] : []), ...heaviestFirst([...absent, ...positives])], max, syntax));
        if (options.at(-1)?.messages === set) break;
      }
      return options.reduce((best, term) => (better(term, best, 1) ? term : best));
    });
  }

  /** The smallest term of this size that matches all of a set. */
  covering(axis: Axis, set: MessageSet, max: number): Term {
    if (set === ALL) return ANY_VALUE;
    return this.memoize(this.outer, set, max, () => {
      const { diagrams } = this;
      const syntax = syntaxOf(axis.header, this.scope);
      if (!syntax) return ANY_VALUE;
      const absent = this.absence(axis, set);
      const negations = axis.negations(diagrams.minus(axis.present, set), false, max - absent.length);
      const options = [[], ...negations.map((candidate) => [candidate])].map((base) => {
        const positives = heaviestFirst(axis.entriesWithin(diagrams.minus(set, base[0]?.messages ?? NONE), max));
        const inner = this.pick([...absent, ...base, ...positives], max, syntax);
        let left = diagrams.minus(set, inner.messages);
        const wider = left === NONE ? [] : heaviestFirst(axis.entriesOverlapping(left)).reverse();
        const needed = wider.filter(({ messages }) => {
          const before = left;
          left = diagrams.minus(left, messages);
          return left !== before;
        });
        return needed.length === 0
          ? inner
          : this.pick([...absent, ...base, ...needed.reverse(), ...positives], max, syntax);
      });
      const present = absent.length > 0 ? ANY_VALUE : this.within(axis, axis.present);
      const anyPresent = present.messages === axis.present ? present : ANY_VALUE;
      return options
        .filter((term) => diagrams.covers(term.messages, set) && term.messages !== ALL)
        .reduce((best, term) => (better(term, best, -1) ? term : best), anyPresent);
    });
  }

  private absence(axis: Axis, set: MessageSet): PolicyEntry[] {
    return this.diagrams.covers(set, axis.absent) ? [{ entry: { exists: false }, messages: axis.absent }] : [];
  }

  /** Takes the candidates in order, passing over those that add nothing or do not fit. */
  private pick(candidates: readonly PolicyEntry[], max: number, syntax: KeySyntax): Term {
    const taken: PolicyEntry[] = [];
    let patterns = NONE;
    let size = 0;
    for (const candidate of candidates) {
      if (size === max) break;
      if (!syntax.allows(candidate.entry)) continue;
      if (size + entrySize(candidate.entry) > max || this.diagrams.covers(patterns, candidate.messages)) continue;
      if (typeof candidate.entry === 'object') {
        const entries = [...taken, candidate].map(({ entry }) => entry);
        this.diagrams.budget.spend(entries.length);
        const wild = entries.some((entry) => isObject(entry) && 'wildcard' in entry);
        if (wild && policyUsage({ key: entries }).wildcardPoints > FILTER_LIMITS.wildcardPoints) continue;
        patterns = this.diagrams.or(patterns, candidate.messages);
      }
      taken.push(candidate);
      size += entrySize(candidate.entry);
    }
    return this.termOf(taken, syntax);
  }

  private termOf(candidates: readonly PolicyEntry[], { path }: KeySyntax): Term {
    // In the order of their cells, which puts `exists: false` first, where it must be.
    const firstCell = ({ messages }: PolicyEntry): number =>
      messages.children[0] === NONE ? (messages.starts[1] as number) : 0;
    const entries = candidates.toSorted((a, b) => firstCell(a) - firstCell(b)).map(({ entry }) => entry);
    const messages = this.diagrams.union(candidates.map((candidate) => candidate.messages));
    return { entries, messages, path, size: entries.reduce((size: number, entry) => size + entrySize(entry), 0) };
  }

  private memoize(known: PairCache<Term>, set: MessageSet, max: number, make: () => Term): Term {
    this.diagrams.budget.spend(4);
    const size = Math.min(max, 2 ** 30);
    let term = known.get(set.id, size);
    if (!term) {
      term = make();
      known.set(set.id, size, term);
    }
    return term;
  }
}

function heaviestFirst(candidates: readonly PolicyEntry[]): PolicyEntry[] {
  return candidates.toSorted((a, b) => b.messages.weight - a.messages.weight);
}

function better(term: Term, best: Term, sign: 1 | -1): boolean {
  return term.messages === best.messages
    ? term.size < best.size
    : sign * (term.messages.weight - best.messages.weight) > 0;
}
