// The batch calls of SNS and SQS. A call that succeeds can still fail some of its entries.

import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMillis } from '../util/backoff';
import { LIMITS } from './limits';

export interface EntryFailure {
  /** Its `name` is AWS's error code. */
  readonly error: Error;
  /**
   * `invalid`: AWS will never take this entry. `rejected`: another fault of the sender's, such as a missing permission.
   * Both are permanent. Only `throttled` and `transient` are worth a retry, and after `transient` the entry may
   * have succeeded unheard.
   */
  readonly kind: 'invalid' | 'rejected' | 'throttled' | 'transient';
  /** The whole call failed, after whatever retries its client makes. */
  readonly thrown: boolean;
}

export interface EntryResult {
  readonly messageId?: string | undefined;
  readonly failure?: EntryFailure;
}

export type BatchCall<Entry> = (entries: (Entry & { Id: string })[]) => Promise<{
  Successful?: { Id?: string | undefined; MessageId?: string | undefined }[];
  Failed?: { Id: string | undefined; Code: string | undefined; Message?: string; SenderFault: boolean | undefined }[];
}>;

const INVALID = /InvalidMessageContents|InvalidParameter|ParameterValueInvalid|InvalidAttributeValue|RequestTooLong/;
const THROTTLED = /Throttl|TooManyRequests|RequestTimeout/;
const ENTRY_ATTEMPTS = 4;

export function isPermanent({ kind }: EntryFailure): boolean {
  return kind === 'invalid' || kind === 'rejected';
}

/** One attempt, with a result for each entry, in order. It never rejects. */
export async function callBatch<Entry>(entries: readonly Entry[], call: BatchCall<Entry>): Promise<EntryResult[]> {
  const numbered = entries.map((entry, at) => ({ ...entry, Id: String(at) }));
  try {
    const { Successful = [], Failed = [] } = await call(numbered).catch((error: unknown) => {
      if (isClockSkew(error)) return call(numbered);
      throw error;
    });
    return entries.map((_, at) => {
      const success = Successful.find(({ Id }) => Id === String(at));
      if (success) return { messageId: success.MessageId };
      const { Code = 'NoAnswer', Message = '', SenderFault } = Failed.find(({ Id }) => Id === String(at)) ?? {};
      return { failure: classify(Object.assign(new Error(Message), { name: Code }), SenderFault === true, false) };
    });
  } catch (thrown) {
    const error = (thrown instanceof Object ? thrown : new Error(String(thrown))) as Error & { $fault?: string };
    const failure = classify(error, error.$fault === 'client' || error.name === 'CredentialsProviderError', true);
    if (failure.kind !== 'invalid' || entries.length === 1) return entries.map(() => ({ failure }));
    // One bad entry can fail a whole call, and must not take the others with it.
    return (await Promise.all(entries.map((entry) => callBatch([entry], call)))).flat();
  }
}

/** Like `callBatch`, and retries the entries that failed by themselves, which the SDK does not. */
export async function retryBatch<Entry>(
  entries: readonly Entry[],
  call: BatchCall<Entry>,
  attempt = 1,
): Promise<EntryResult[]> {
  const results = await callBatch(entries, call);
  const retriable = results.map(({ failure }) => failure && !failure.thrown && !isPermanent(failure));
  const again = entries.filter((_, at) => retriable[at]);
  if (again.length === 0 || attempt === ENTRY_ATTEMPTS) return results;
  await sleep(backoffMillis(attempt, 50, 1_000));
  const retried = await retryBatch(again, call, attempt + 1);
  return results.map((result, at) => (retriable[at] ? (retried.shift() as EntryResult) : result));
}

/** The SDK has set its clock by the refusal. It would call again by itself, unless its retries are switched off. */
function isClockSkew(error: unknown): boolean {
  return Object(error).$metadata?.clockSkewCorrected === true;
}

function classify(error: Error, senderFault: boolean, thrown: boolean): EntryFailure {
  if (INVALID.test(error.name)) return { error, kind: 'invalid', thrown };
  if (!senderFault) return { error, kind: 'transient', thrown };
  return { error, kind: THROTTLED.test(error.name) ? 'throttled' : 'rejected', thrown };
}

/** Splits items, in order, into batches that SNS and SQS take. One that is too large by itself gets its own. */
export function splitBatches<T>(items: readonly T[], bytesOf: (item: T) => number, maxBytes: number): T[][] {
  const batches: T[][] = [];
  let bytes = 0;
  for (const item of items) {
    const size = bytesOf(item);
    const last = batches.at(-1);
    if (last && last.length < LIMITS.batchEntries && bytes + size <= maxBytes) {
      last.push(item);
      bytes += size;
    } else {
      batches.push([item]);
      bytes = size;
    }
  }
  return batches;
}
