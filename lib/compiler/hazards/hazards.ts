// Ways in which a valid table misroutes or loses messages while no alarm fires. Synth and `check` both ask here. What
// is certain to go wrong is refused. What its author may mean is only warned of.

import type { Compilation } from '../compilation';
import { type ExternalOverlap, externalOverlaps } from './external-overlaps';
import { type HeaderWarning, headerWarningsOf } from './headers';
import { type Overtaken, overtakenOf } from './order';
import { type SplitWarning, splitWarningsOf } from './splits';
import { type BlanketDrop, blanketDropsOf, type SoleMatch, soleMatchesOf } from './unknown-types';

/** A list is `undefined` where the table is too complex to tell. */
export interface Hazards {
  readonly externalOverlap: readonly ExternalOverlap[];
  readonly slipOverlap: readonly Overtaken[] | undefined;
  readonly tapOverlap: readonly Overtaken[] | undefined;
  readonly soleMatch: readonly SoleMatch[] | undefined;
  readonly blanketDrop: readonly BlanketDrop[];
  readonly split: readonly SplitWarning[] | undefined;
  readonly header: readonly HeaderWarning[];
}

export interface Hazard {
  readonly kind: keyof Hazards;
  /** The route, or else the header. */
  readonly subject: string;
  /** What happens, and the fix. */
  readonly message: string;
  readonly refused: boolean;
}

type Finding = {
  readonly route?: string;
  readonly header?: string;
  readonly warning: string;
  readonly certain?: boolean;
};

/** `check` makes several plans of one compilation. */
const found = new WeakMap<Compilation, Hazards>();

export function hazardsOf(compilation: Compilation): Hazards {
  const hazards = found.get(compilation) ?? {
    externalOverlap: externalOverlaps(compilation),
    slipOverlap: overtakenOf(compilation, 'slip'),
    tapOverlap: overtakenOf(compilation, 'tap'),
    soleMatch: soleMatchesOf(compilation),
    blanketDrop: blanketDropsOf(compilation.table),
    split: splitWarningsOf(compilation.table),
    header: headerWarningsOf(compilation.table),
  };
  found.set(compilation, hazards);
  return hazards;
}

/** As plain data, with one of each kind for a route: the first that is certain, or else the first. */
export function listHazards(hazards: Hazards): Hazard[] {
  return (Object.keys(hazards) as (keyof Hazards)[]).flatMap((kind) => {
    const bySubject = new Map<string, Hazard>();
    for (const { route, header = '', warning: message, certain: refused = false } of (hazards[kind] ??
      []) as readonly Finding[]) {
      const subject = route ?? header;
      const earlier = bySubject.get(subject);
      if (!earlier || (refused && !earlier.refused)) bySubject.set(subject, { kind, subject, message, refused });
    }
    return [...bySubject.values()];
  });
}
