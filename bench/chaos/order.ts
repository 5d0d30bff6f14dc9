// With --fifo: each queue must get each group's messages in the order in which they were published.

import type { Arrival } from './audit';
import { UNMATCHED } from './table';

/** Both tables send it the same messages, by the same path. */
const UNCHANGED = 'audit';

export interface OrderCounts {
  checked: number;
  /** Where docs/routing.md says that order is not kept. */
  exempt: number;
  outOfOrder: number;
}

export class OrderCheck {
  readonly counts: OrderCounts = { checked: 0, exempt: 0, outOfOrder: 0 };
  phase: 'steady' | 'changing-rules' | 'redriving' = 'steady';
  private readonly latest = new Map<string, { readonly number: number; readonly piece: number }>();

  constructor(private readonly note: (line: string) => void) {}

  /** Call it in the queue's order. `group` is the one that the copy has. */
  record(queue: string, { message, piece = 0 }: Arrival, group: string | undefined): void {
    const { number, unordered, pieces } = message;
    if (group !== message.group) this.fail(`Message ${number} reached ${queue} in group ${group}.`);
    const moved = unordered === 'rule-change' && this.phase === 'changing-rules' && queue !== UNCHANGED;
    if (queue === UNMATCHED || unordered === 'rescue' || moved || this.phase === 'redriving') {
      this.counts.exempt++;
      return;
    }
    this.counts.checked++;
    // Parts and hops are published later than their message, so each is in order only among its like.
    const stream = `${queue} ${group} ${pieces?.kind === 'hop' ? piece : pieces?.kind}`;
    const last = this.latest.get(stream);
    if (last && (number - last.number || piece - last.piece) < 0)
      this.fail(`Message ${number}#${piece} reached ${queue} after ${last.number}#${last.piece}, in group ${group}.`);
    else this.latest.set(stream, { number, piece });
  }

  private fail(line: string): void {
    this.counts.outOfOrder++;
    this.note(line);
  }
}
