// Writes messages to the hold queue, where they wait for the verifier.

import { randomUUID } from 'node:crypto';
import { SendMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { LIMITS } from '../aws/limits';
import { envelopeText, type SnsMessage } from '../aws/message';
import { splicedSend } from '../aws/spliced-send';
import { type Counted, type StoredCounts, Tally } from '../formats/counts';
import { type Held, type Owed, writePacks } from '../formats/pack';
import { append } from '../util/collections';
import { mapConcurrently } from '../util/concurrency';
import { messageOf } from '../util/text';

export interface Holding<Key = SnsMessage> extends Held {
  /** What the caller knows the message by. */
  readonly key: Key;
  /** Its pack carries this, so it is counted if and when the pack is done. */
  readonly counted?: Counted | undefined;
}

/**
 * Never rejects. Gives the messages that may not be held, each with the cause. `timeline` is the digest of the one by
 * which their destinations were left to SNS.
 */
export type Hold = <Key>(held: readonly Holding<Key>[], timeline?: string) => Promise<Map<Key, string>>;

const CONCURRENCY = 10;

export function holding(message: SnsMessage, owed: Owed): Holding {
  const { groupId, traceHeader } = message;
  return { key: message, owed, envelope: envelopeText(message), groupId, traceHeader };
}

/** What only the router Lambda gives, whose client is the one that we bundle. */
interface InLambda {
  /** Takes the counts of a pack that had no room for them. */
  count(counts: StoredCounts): void;
}

export function holdQueue(sqs: SQSClient, QueueUrl: string, lambda?: InLambda): Hold {
  const fifo = QueueUrl.endsWith('.fifo');

  return async <Key>(held: readonly Holding<Key>[], timeline?: string) => {
    const failures = new Map<Key, string>();
    // A FIFO group has packs of its own, so that the verifier gets its messages in order.
    const lanes = new Map<string | boolean, Holding<Key>[]>();
    for (const each of held) append(lanes, fifo ? (each.groupId ?? '-') : needsReading(each.owed), each);
    const at = Date.now();
    await mapConcurrently([...lanes], CONCURRENCY, async ([lane, some]) => {
      const waits = some.some(({ owed }) => needsReading(owed));
      const settledBy = some.every(({ owed }) => isOnlyUnverified(owed)) ? timeline : undefined;
      const packs = writePacks({ at, waits, settledBy }, some, LIMITS.queueBytes, countsOf);
      await mapConcurrently(packs, fifo ? 1 : CONCURRENCY, async ({ header, content, base64, messages, leftOut }) => {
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
          for (const { key } of messages) failures.set(key, `it could not be held: ${messageOf(error)}`);
        }
      });
    });
    return failures;
  };
}

function countsOf(held: readonly Holding<unknown>[]): StoredCounts | undefined {
  const tally = new Tally();
  for (const { counted } of held) if (counted) tally.add(counted);
  return tally.isEmpty ? undefined : tally.stored();
}

function needsReading({ unverified, published, reroute, recount }: Owed): boolean {
  return Boolean(unverified || published || reroute || recount);
}

export function isOnlyUnverified({ published, unsent, reroute, taken, archive }: Owed): boolean {
  return !(published || unsent || (reroute && !taken) || archive);
}
