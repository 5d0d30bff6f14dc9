// What a redrive has done so far.

import { partsIn } from '../../router/action';
import { idOf } from '../queues/stored';
import { Groups } from '../selection/groups';
import type { Change } from './correction';
import type { RedriveDecision } from './sources';

/** One message that `retype` or `set` changed. */
export interface Correction {
  readonly id: string;
  readonly changes: readonly Change[];
  readonly outcome: string;
  readonly to: readonly string[];
  /** How many parts it is split into. */
  readonly parts: number;
  /** Those that got it before it was corrected, and get no second copy. */
  readonly alreadyHad: readonly string[];
  /** Why it stays, as it was. */
  readonly reason: string | null;
}

const MAX_CORRECTIONS = 1_000;

export class Tally {
  readonly counts = {
    redriven: 0,
    dropped: 0,
    parked: 0,
    alreadyDelivered: 0,
    skipped: 0,
    unreached: 0,
    undeleted: 0,
    /** Stored again, with a note of who has them. */
    parkedAgain: 0,
    /** Someone got them, and that could not be noted. */
    unnoted: 0,
    /** Second copies that a killed run left, and that were deleted. */
    duplicates: 0,
    corrected: 0,
  };
  readonly to = new Map<string, number>();
  readonly staying = new Groups();
  readonly corrections: Correction[] = [];

  /** A message that stays can still have reached some. */
  add(decision: RedriveDecision & { readonly type: string | undefined }, to: readonly string[], stays?: string): void {
    const { message, type, changes = [] } = decision;
    const move = 'job' in decision ? decision : undefined;
    const outcome = stays === undefined && move ? move.outcome : 'stayed';
    if (outcome === 'stayed') this.staying.add(type, stays as string);
    else this.counts[outcome]++;
    for (const name of to) this.to.set(name, (this.to.get(name) ?? 0) + 1);
    if (changes.length === 0 || ++this.counts.corrected > MAX_CORRECTIONS) return;
    const [parts, alreadyHad] = [move ? partsIn(move.job).length : 0, move?.job.reached ?? []];
    this.corrections.push({ id: idOf(message), changes, outcome, to, parts, alreadyHad, reason: stays ?? null });
  }
}
