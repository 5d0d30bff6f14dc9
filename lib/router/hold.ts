// Writes messages to the hold queue, where they wait for the verifier.

import { randomUUID } from 'node:crypto';
import { SendMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { LIMITS } from '../aws/limits';
import { envelopeText, type SnsMessage } from '../aws/message';
import { splicedSend } from '../aws/spliced-send';
import type { Counted, StoredCounts } from '../formats/counts';
import type { Held, Owed } from '../formats/pack';
import { PackWriter } from '../formats/pack-writer';
import { mapConcurrently } from '../util/concurrency';
import { messageOf } from '../util/text';

const CONCURRENCY = 10;

export interface HoldQueue {
  readonly sqs: SQSClient;
  readonly url: string;
  /** What only the router Lambda gives, whose client is the one that we bundle. */
  readonly lambda?: {
    /** Takes the counts of a pack that had no room for them. */
    count(counts: StoredCounts): void;
  };
}

/** Never rejects. Gives the messages that may not be held, each with the cause. */
export function hold(
  queue: HoldQueue,
  messages: readonly { readonly message: SnsMessage; readonly owed: Owed }[],
): Promise<Map<SnsMessage, string>> {
  const batch = new HoldBatch<SnsMessage>(queue);
  for (const { message, owed } of messages) {
    const { groupId, traceHeader } = message;
    batch.add(message, { owed, envelope: envelopeText(message), groupId, traceHeader });
  }
  return batch.send();
}

/** `Key` is what the caller knows a message by. */
export class HoldBatch<Key> {
  private readonly fifo: boolean;
  /** A FIFO group has packs of its own, so that the verifier gets its messages in order. */
  private readonly lanes = new Map<string | boolean, PackWriter<Key>>();

  constructor(private readonly queue: HoldQueue) {
    this.fifo = queue.url.endsWith('.fifo');
  }

  add(key: Key, held: Held, counted?: Counted): void {
    const lane = this.fifo ? (held.groupId ?? '-') : needsReading(held.owed);
    let writer = this.lanes.get(lane);
    if (!writer) {
      writer = new PackWriter(LIMITS.queueBytes);
      this.lanes.set(lane, writer);
    }
    writer.add(key, held, counted);
  }

  /** As `hold`. `timeline` is the digest of the one by which the messages' destinations were left to SNS. */
  async send(timeline?: string): Promise<Map<Key, string>> {
    const { fifo } = this;
    const { sqs, url: QueueUrl, lambda } = this.queue;
    const failures = new Map<Key, string>();
    const at = Date.now();
    await mapConcurrently([...this.lanes], CONCURRENCY, async ([lane, writer]) => {
      const waits = writer.owed.some(needsReading);
      const settledBy = writer.owed.every(isOnlyUnverified) ? timeline : undefined;
      const packs = writer.packs({ at, waits, settledBy });
      await mapConcurrently(packs, fifo ? 1 : CONCURRENCY, async ({ header, content, base64, keys, leftOut }) => {
        try {
          if (!content) throw new Error('It is too large, even when compressed.');
          const order = fifo && { MessageGroupId: String(lane), MessageDeduplicationId: randomUUID() };
          await sqs.send(
            lambda && base64
              ? splicedSend({ QueueUrl, MessageBody: header, ...order }, base64)
              : new SendMessageCommand({ QueueUrl, MessageBody: header + content, ...order }),
          );
          if (leftOut) lambda?.count(leftOut);
        } catch (error) {
          for (const key of keys) failures.set(key, `it could not be held: ${messageOf(error)}`);
        }
      });
    });
    return failures;
  }
}

function needsReading({ unverified, published, reroute, recount }: Owed): boolean {
  return Boolean(unverified || published || reroute || recount);
}

export function isOnlyUnverified({ published, unsent, reroute, taken, archive }: Owed): boolean {
  return !(published || unsent || (reroute && !taken) || archive);
}
