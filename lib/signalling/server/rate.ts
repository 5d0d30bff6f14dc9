// A sender's frames, counted in fixed windows. The counts have a partition of their own, so that a storm does not
// slow what others send to that user.

import { RATE_WINDOW_SECONDS, type Settings } from '../settings';
import { expiresIn, type Items } from './items';
import { Refusal } from './refusal';

export interface Cost {
  readonly frames: number;
  readonly fanOuts: number;
}

const WINDOW_MILLIS = RATE_WINDOW_SECONDS * 1000;

export class Rate {
  private window = 0;
  /** Those whom this instance has seen pass their limit in this window. Their frames cost no more writes. */
  private readonly over = new Set<string>();

  constructor(
    private readonly items: Items,
    private readonly limits: Pick<Settings, 'frameRate' | 'fanOutRate'>,
  ) {}

  /** Throws the refusal. */
  async charge(user: string, cost: Cost): Promise<void> {
    const { frameRate, fanOutRate } = this.limits;
    const window = Math.floor(Date.now() / WINDOW_MILLIS);
    if (window !== this.window) this.over.clear();
    this.window = window;
    const refusal = (limit: string): Refusal => {
      const wait = Math.max(1, (window + 1) * WINDOW_MILLIS - Date.now());
      return new Refusal('rate-limited', `A user may send ${limit} in ${RATE_WINDOW_SECONDS} seconds.`, wait);
    };
    if (!this.over.has(user)) {
      const used = (await this.items.change(
        { pk: `rate#${user}`, sk: String(window) },
        {
          update: 'SET #v = :v, #expires = :expires ADD #frames :frames, #fanOuts :fanOuts',
          values: { ...cost, v: 1, expires: expiresIn(60) },
        },
      )) as Cost;
      if (used.frames <= frameRate) {
        if (cost.fanOuts > 0 && used.fanOuts > fanOutRate) throw refusal(`${fanOutRate} frames to rooms`);
        return;
      }
      this.over.add(user);
    }
    throw refusal(`${frameRate} frames`);
  }
}
