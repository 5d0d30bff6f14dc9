// A sender's frames, counted in fixed windows. The counts have a partition of their own, so that a storm does not
// slow what others send to that user.

import { rateKey } from '../../formats/signalling-items';
import { RATE_WINDOW_SECONDS, type SignallingSettings } from '../settings';
import { Refusal } from './refusal';
import { expiresIn, type StateTable } from './state-table';

export interface Cost {
  readonly frames: number;
  readonly fanOuts: number;
}

const WINDOW_MILLIS = RATE_WINDOW_SECONDS * 1000;

export class RateLimiter {
  private window = 0;
  /** Those whom this instance has seen pass their limit in this window. Their frames cost no more writes. */
  private readonly overLimit = new Set<string>();

  constructor(
    private readonly table: StateTable,
    private readonly limits: Pick<SignallingSettings, 'frameRate' | 'fanOutRate'>,
  ) {}

  /** Throws the refusal. */
  async charge(user: string, cost: Cost): Promise<void> {
    const { frameRate, fanOutRate } = this.limits;
    const window = Math.floor(Date.now() / WINDOW_MILLIS);
    if (window !== this.window) this.overLimit.clear();
    this.window = window;
    const refusal = (limit: string): Refusal => {
      const wait = Math.max(1, (window + 1) * WINDOW_MILLIS - Date.now());
      return new Refusal('rate-limited', `A user may send ${limit} in ${RATE_WINDOW_SECONDS} seconds.`, wait);
    };
    if (!this.overLimit.has(user)) {
      const used = (await this.table.update(rateKey(user, window), {
        update: 'SET #v = :v, #expires = :expires ADD #frames :frames, #fanOuts :fanOuts',
        values: { ...cost, expires: expiresIn(60) },
      })) as Cost;
      if (used.frames <= frameRate) {
        if (cost.fanOuts > 0 && used.fanOuts > fanOutRate) throw refusal(`${fanOutRate} frames to rooms`);
        return;
      }
      this.overLimit.add(user);
    }
    throw refusal(`${frameRate} frames`);
  }
}
