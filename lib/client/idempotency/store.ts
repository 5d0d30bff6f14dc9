import { checkInteger } from '../../util/check-integer';

export type Claim =
  | { readonly state: 'claimed' }
  /** Another owner holds it, and its lease has not run out. */
  | { readonly state: 'busy' }
  | { readonly state: 'done'; readonly result?: string | undefined };

/** Each step is atomic, and safe to repeat. `owner` is unique to one attempt, and `until` is in epoch milliseconds. */
export interface IdempotencyStore {
  claim(key: string, owner: string, until: number): Promise<Claim>;
  /** False if the key has another owner now. */
  renew(key: string, owner: string, until: number): Promise<boolean>;
  /** False, and nothing is written, if the key has another owner now. */
  complete(key: string, owner: string, result?: string): Promise<boolean>;
  release(key: string, owner: string): Promise<void>;
}

export interface StoreOptions {
  /**
   * How long a completed id is remembered.
   * @default - 14 days, which is as long as a queue keeps a duplicate
   */
  readonly keepSeconds?: number;
}

const DAY = 86_400;

export function keepMillis({ keepSeconds = 14 * DAY }: StoreOptions): number {
  return checkInteger('keepSeconds', keepSeconds, 1, 3650 * DAY) * 1000;
}
