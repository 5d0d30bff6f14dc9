import { type BatchCall, type EntryFailure, retryBatch, splitBatches } from '../../aws/batch';
import type { SnsMessage } from '../../aws/message';
import { append } from '../../util/collections';
import { mapConcurrently } from '../../util/concurrency';

/** A target at run time: how messages are sent to one destination, in batches. */
export interface Sender<Entry = unknown> {
  readonly kind: 'queue' | 'topic' | 'function';
  /** The URL or ARN that it sends to. */
  readonly address: string;
  readonly maxBatchBytes: number;
  entryOf(message: SnsMessage): Entry;
  bytesOf(entry: Entry): number;
  /** Entries share a call only if this is the same for them. */
  batchKey?(entry: Entry): string | undefined;
  call(entries: (Entry & { Id: string })[], abortSignal?: AbortSignal): ReturnType<BatchCall<Entry>>;
}

interface Send {
  readonly sender: Sender;
  readonly entry: unknown;
}

const CONCURRENCY = 16;

/** Sends in no particular order, and never throws. Whatever is not among the failures has arrived. */
export async function sendAll<S extends Send>(sends: readonly S[]): Promise<Map<S, EntryFailure>> {
  const groups = new Map<string, S[]>();
  for (const send of sends) {
    const key = send.sender.batchKey?.(send.entry);
    append(groups, key ? `${send.sender.address} ${key}` : send.sender.address, send);
  }
  const batches = [...groups.values()].flatMap((some) => {
    const { sender } = some[0] as S;
    return splitBatches(some, ({ entry }) => sender.bytesOf(entry), sender.maxBatchBytes);
  });
  const failures = new Map<S, EntryFailure>();
  await mapConcurrently(batches, CONCURRENCY, async (batch) => {
    const entries = batch.map(({ entry }) => entry);
    const results = await retryBatch(entries, (batch[0] as S).sender.call);
    for (const [at, { failure }] of results.entries()) if (failure) failures.set(batch[at] as S, failure);
  });
  return failures;
}
