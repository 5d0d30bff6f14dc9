import { queueKey } from '../../aws/addresses';
import { KEEP_DAYS } from '../../formats/idempotency-item';
import { checkInteger } from '../../util/check-integer';
import { quote } from '../../util/text';

export type Claim =
  | { readonly state: 'claimed' }
  /** Another owner holds it, and its lease has not run out. */
  | { readonly state: 'busy' }
  | { readonly state: 'done'; readonly result?: string | undefined };

/** Each step is atomic, and safe to repeat. `owner` is unique to one attempt, and `until` is in epoch milliseconds. */
export interface IdempotencyStore {
  /** What its keys start with, in place of the queue's account and name. */
  readonly scope?: string | undefined;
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
  /**
   * Consumers with the same scope skip each other's ids. A queue's URL or ARN is that queue's own scope, with the ids
   * that its consumer has stored.
   * @default - the queue that is consumed
   */
  readonly scope?: string;
}

const DAY = 86_400;
const QUEUE = /^(https?:\/\/.+\/\d+\/|arn:[\w-]+:sqs:[\w-]+:\d+:)[\w.-]+$/;
/** A "#" ends the scope in a key. */
const SCOPE = /^[^#]{1,256}$/;

export function keepMillis({ keepSeconds = KEEP_DAYS * DAY }: StoreOptions): number {
  return checkInteger('keepSeconds', keepSeconds, 1, 3650 * DAY) * 1000;
}

export function scopeOf({ scope }: StoreOptions): string | undefined {
  if (scope === undefined) return undefined;
  if (typeof scope === 'string' && SCOPE.test(scope)) return QUEUE.test(scope) ? queueKey(scope) : scope;
  throw new TypeError(
    `scope is ${quote(scope)}. Give a queue's URL or ARN, or a name of 1 to 256 characters with no "#".`,
  );
}
