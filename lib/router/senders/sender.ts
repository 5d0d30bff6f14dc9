import { type BatchCall, type EntryFailure, retryBatch, splitBatches } from '../../aws/batch';
import type { SnsMessage } from '../../aws/message';
import { append } from '../../util/collections';
import { mapConcurrently } from '../../util/concurrency';

/** A target at run time: how messages are sent to one destination, in batches. */
export interface Sender<Entry = unknown> {
  /** The URL or ARN that it sends to. */
  readonly address: string;
  readonly maxBatchBytes: number;
  entryOf(message: SnsMessage): Entry;
  bytesOf(entry: Entry): number;
  call(entries: (Entry & { Id: string })[]): ReturnType<BatchCall<Entry>>;
}

interface Send {
  readonly sender: Sender;
  readonly entry: unknown;
}

const CONCURRENCY = 16;

/** Sends in no particular order, and never throws. Whatever is not among the failures has arrived. */
export async function sendAll<S extends Send>(sends: readonly S[]): Promise<Map<S, EntryFailure>> {
  const byAddress = new Map<string, S[]>();
  for (const send of sends) append(byAddress, send.sender.address, send);
  const batches = [...byAddress.values()].flatMap((some) => {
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
