// What the construct tells requesters, workers and the sweeper.

import { quote } from '../util/text';

export interface PoolAddress {
  readonly v: 1;
  readonly name: string;
  readonly topicArn: string;
  readonly tableName: string;
  /** What the name of every reply queue starts with. */
  readonly replyPrefix: string;
  readonly keyArn?: string | undefined;
  /** URLs by service. */
  readonly queues: Readonly<Record<string, string>>;
}

export const PREFIX_VARIABLE = 'REPLY_PREFIX';
/** On a reply queue: the time until which its requester may use it, in ISO 8601. */
export const KEEP_TAG = 'sns-router.keep-until';

export function readAddress(text: string): PoolAddress {
  let cause: unknown;
  try {
    const address: PoolAddress = JSON.parse(text);
    if (address.v === 1 && address.replyPrefix) return address;
  } catch (error) {
    cause = error;
  }
  throw new TypeError(`pool is ${quote(text)}. Give the address of a WorkerPool, as its stack outputs it.`, { cause });
}

export function isReplyQueue(name: unknown, prefix: string): name is string {
  return typeof name === 'string' && name.startsWith(prefix) && /^[0-9a-f]{32}$/.test(name.slice(prefix.length));
}
