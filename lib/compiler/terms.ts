// One key of a filter policy: the nearest that SNS can say to a set of a header's values, from inside or outside.

import { FILTER_LIMITS } from '../filter/limits';
import { entrySize, policyUsage } from '../filter/usage';
import { isObject } from '../util/json';
import type { Axis, Piece } from './axis';
import { ALL, type Diagrams, NONE, type Region } from './diagram';

export interface Term {
  /** Empty where the header is left out of the policy, or where nothing could be said. */
  readonly entries: readonly unknown[];
  /** Exactly the values that the entries match. */
  readonly region: Region;
  /** What it counts for in SNS's combinations. */
  readonly size: number;
}

export const ANY_VALUE: Term = { entries: [], region: ALL, size: 1 };

export class Terms {
  private readonly known = new Map<string, Term>();

  constructor(private readonly diagrams: Diagrams) {}

  /** The largest part of a set that a term of this size matches. Its region is `NONE` if there is none. */
  within(axis: Axis, set: Region, most: number = FILTER_LIMITS.policyCombinations): Term {
    if (set === ALL) return ANY_VALUE;
    return this.remember(`in ${set.id} ${most}`, () => {
      const { diagrams } = this;
      const absent = this.absence(axis, set);
      const unwanted = diagrams.minus(axis.present, set);
      if (unwanted === NONE) return this.termOf([{ entry: { exists: true }, region: axis.present }]);
      const options: Term[] = [];
      for (const base of [...axis.negations(unwanted, true, most), undefined]) {
        const positives = axis.piecesIn(base ? diagrams.minus(set, base.region) : set, most);
        options.push(this.pick([...(base ? [base] : []), ...heaviestFirst([...absent, ...positives])], most));
        if (options.at(-1)?.region === set) break;
      }
      return options.reduce((best, term) => (better(term, best, 1) ? term : best));
    });
  }

  /** The smallest term of this size that matches all of a set. */
  around(axis: Axis, set: Region, most: number): Term {
    if (set === ALL) return ANY_VALUE;
    return this.remember(`around ${set.id} ${most}`, () => {
      const { diagrams } = this;
      const absent = this.absence(axis, set);
      const negations = axis.negations(diagrams.minus(axis.present, set), false, most - absent.length);
      const options = [[], ...negations.map((piece) => [piece])].map((base) => {
        const positives = heaviestFirst(axis.piecesIn(diagrams.minus(set, base[0]?.region ?? NONE), most));
        const inner = this.pick([...absent, ...base, ...positives], most);
        let left = diagrams.minus(set, inner.region);
        const wider = left === NONE ? [] : heaviestFirst(axis.piecesTouching(left)).reverse();
        const needed = wider.filter(({ region }) => {
          const before = left;
          left = diagrams.minus(left, region);
          return left !== before;
        });
        return needed.length === 0 ? inner : this.pick([...absent, ...base, ...needed.reverse(), ...positives], most);
      });
      const anyPresent = absent.length > 0 ? ANY_VALUE : this.within(axis, axis.present);
      return options
        .filter((term) => diagrams.covers(term.region, set) && term.region !== ALL)
        .reduce((best, term) => (better(term, best, -1) ? term : best), anyPresent);
    });
  }

  private absence(axis: Axis, set: Region): Piece[] {
    return this.diagrams.covers(set, axis.absent) ? [{ entry: { exists: false }, region: axis.absent }] : [];
  }

  /** Takes the pieces in order, passing over those that add nothing or do not fit. */
  private pick(pieces: readonly Piece[], most: number): Term {
    const taken: Piece[] = [];
    let patterns = NONE;
    let size = 0;
    for (const piece of pieces) {
      if (size === most) break;
      if (size + entrySize(piece.entry) > most || this.diagrams.covers(patterns, piece.region)) continue;
      if (typeof piece.entry === 'object') {
        const entries = [...taken, piece].map(({ entry }) => entry);
        this.diagrams.budget.spend(entries.length);
        const wild = entries.some((entry) => isObject(entry) && 'wildcard' in entry);
        if (wild && policyUsage({ key: entries }).wildcardPoints > FILTER_LIMITS.wildcardPoints) continue;
        patterns = this.diagrams.or(patterns, piece.region);
      }
      taken.push(piece);
      size += entrySize(piece.entry);
    }
    return this.termOf(taken);
  }

  private termOf(pieces: readonly Piece[]): Term {
    // In the order of their cells, which puts `exists: false` first, where it must be.
    const firstCell = ({ region }: Piece): number => (region.kids[0] === NONE ? (region.starts[1] as number) : 0);
    const entries = pieces.toSorted((a, b) => firstCell(a) - firstCell(b)).map(({ entry }) => entry);
    const region = this.diagrams.union(pieces.map((piece) => piece.region));
    return { entries, region, size: entries.reduce((size: number, entry) => size + entrySize(entry), 0) };
  }

  private remember(key: string, make: () => Term): Term {
    this.diagrams.budget.spend(4);
    const term = this.known.get(key) ?? make();
    this.known.set(key, term);
    return term;
  }
}

function heaviestFirst(pieces: readonly Piece[]): Piece[] {
  return pieces.toSorted((a, b) => b.region.weight - a.region.weight);
}

function better(term: Term, best: Term, sign: 1 | -1): boolean {
  return term.region === best.region ? term.size < best.size : sign * (term.region.weight - best.region.weight) > 0;
}
