// The counts that one instance has yet to store. Nothing here fails a batch, so counting never repeats a delivery.

import { randomUUID } from 'node:crypto';
import { SendMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { journalKey, type TrafficTable } from '../../aws/traffic-table';
import { COUNT_LIMITS, decompressed, Tally } from '../../formats/counts';
import { emptyPack, type Unsaved } from '../../formats/pack';
import { messageOf } from '../../util/text';

/** All that Lambda takes from a FIFO queue, or without waiting. A write for each would cost $0.07 a million messages. */
export const SMALL_BATCH = 10;
const CALL_MILLIS = 2_000;
/** For a write, a send and the reply to Lambda. An invocation that timed out would repeat its deliveries. */
const SAVE_MILLIS = 3 * CALL_MILLIS;

interface Dependencies {
  readonly table: TrafficTable;
  readonly sqs: SQSClient;
  readonly holdQueue: string;
  /** The longest that it gathers, and how long it leaves a table alone that has failed. */
  readonly pauseMillis: number;
  warn(message: string): void;
}

export class Counter {
  tally = new Tally();
  private gatheringSince: number | undefined;
  private failedAt = -Infinity;

  constructor(private readonly deps: Dependencies) {}

  /**
   * Ends an invocation. It is `busy` after a small batch that was full, as another is then likely to follow. What
   * DynamoDB does not take waits in the hold queue, or else for the next invocation.
   */
  async save(busy: boolean, remainingMillis = Infinity): Promise<void> {
    if (this.tally.isEmpty) return;
    this.gatheringSince ??= Date.now();
    const gathers = busy && Date.now() - this.gatheringSince < this.deps.pauseMillis;
    if ((gathers && this.tally.messages < COUNT_LIMITS.gathered) || remainingMillis < SAVE_MILLIS) return;

    const [key, data] = [journalKey(), this.tally.compressed()];
    [this.tally, this.gatheringSince] = [new Tally(), undefined];
    if (await this.ask((table, signal) => table.append(key, data, signal).then(() => true))) return;
    try {
      await this.hold({ key, data: data.toString('base64') });
    } catch (error) {
      this.deps.warn(`Counts could not be held: ${messageOf(error)}`);
      this.tally.merge(decompressed(data));
    }
  }

  /** Takes up counts from the hold queue, unless their write succeeded after all. False if that is unknown. */
  async resume({ key, data }: Unsaved, remainingMillis = Infinity): Promise<boolean> {
    if (remainingMillis < CALL_MILLIS + SAVE_MILLIS) return false;
    const written = await this.ask((table, signal) => table.has(key, signal));
    if (written === false) this.tally.merge(decompressed(Buffer.from(data, 'base64')));
    return written !== undefined;
  }

  private async ask<T>(call: (table: TrafficTable, signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const { table, pauseMillis, warn } = this.deps;
    if (Date.now() - this.failedAt < pauseMillis) return undefined;
    try {
      return await call(table, AbortSignal.timeout(CALL_MILLIS));
    } catch (error) {
      this.failedAt = Date.now();
      warn(`Counts will be stored later, as the state table failed: ${messageOf(error)}`);
      return undefined;
    }
  }

  private async hold(unsaved: Unsaved): Promise<void> {
    const { sqs, holdQueue: QueueUrl } = this.deps;
    // In a group of its own, so that no message waits behind it.
    const order = QueueUrl.endsWith('.fifo') && { MessageGroupId: randomUUID(), MessageDeduplicationId: unsaved.key };
    const send = new SendMessageCommand({ QueueUrl, MessageBody: emptyPack({ unsaved }), ...order });
    await sqs.send(send, { abortSignal: AbortSignal.timeout(CALL_MILLIS) });
  }
}
