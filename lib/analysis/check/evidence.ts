// Finds the sample message that proves a finding, and confirms it with the real matcher.

import type { Compilation } from '../../compiler/compilation';
import { type MessageSet, NONE } from '../../compiler/diagram';
import type { Reach } from '../../compiler/reach';
import { routeReaches } from '../../compiler/route-reaches';
import { tableMatcher } from '../../routes/match';
import type { Clause, Rule } from '../../routes/table';
import type { Match } from '../../routes/types';
import { failing } from '../explain/near-routes';
import { type Sample, Sampler } from '../samples/sample';

export interface Evidence {
  /** `null` where none was found. */
  readonly sample: Sample | null;
  /** What the table does with the sample. */
  readonly match?: Match;
}

const STEPS_PER_SET = 1_000_000;

export class EvidenceFinder {
  /** One for each route. */
  readonly reaches: readonly Reach[];
  private readonly sampler: Sampler;
  private readonly match: (sample: Sample) => Match;
  private readonly positions: ReadonlyMap<string, number>;

  constructor(readonly compiled: Compilation) {
    this.sampler = new Sampler(compiled.space, compiled.table.typeHeader);
    this.match = tableMatcher(compiled.table);
    this.reaches = routeReaches(compiled);
    this.positions = new Map(this.reaches.map(({ rule }, at) => [rule.name, at]));
  }

  /** A set, unless it takes too much work. */
  attempt(make: () => MessageSet): MessageSet | undefined {
    return this.compiled.space.budget.attempt(STEPS_PER_SET, make);
  }

  evidence(messages: MessageSet | undefined, confirm: (sample: Sample, match: Match) => boolean): Evidence {
    const sample = this.sampler.find(messages ?? NONE, (each) => confirm(each, this.match(each)));
    return sample ? { sample, match: this.match(sample) } : { sample: null };
  }

  reachOf(name: string): Reach {
    return this.reaches[this.positions.get(name) as number] as Reach;
  }

  /** The earlier route that kept a message from this one, if one did. */
  shadowingRoute(match: Match, { name }: Rule): Reach | undefined {
    const at = this.positions.get(match.routes.at(-1) ?? '') ?? Number.POSITIVE_INFINITY;
    const reach = at < (this.positions.get(name) as number) ? this.reaches[at] : undefined;
    return reach?.rule.continues ? undefined : reach;
  }
}

/** Whether any of the clauses holds. */
export function holds(clauses: readonly Clause[], sample: Sample): boolean {
  return clauses.some((clause) => failing(clause, sample).length === 0);
}
