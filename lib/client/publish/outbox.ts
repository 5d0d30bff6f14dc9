// Messages on their way to a topic. Those that wait together share a call, and each is retried by itself.
// One entry of a batch can fail while a later one succeeds, so only the first of a FIFO group is ever in flight.

import { PublishBatchCommand, type SNSClient, type SNSServiceException } from '@aws-sdk/client-sns';
import { LIMITS } from '../../aws/limits';
import { backoffMillis } from '../../util/backoff';
import { FifoQueue } from '../../util/fifo-queue';
import { messageOf, quote } from '../../util/text';
import { PublishError } from '../errors';
import type { Entry } from './entry';
import type { Published } from './types';

export interface OutboxOptions {
  readonly sns: SNSClient;
  readonly topicArn: string;
  readonly fifo: boolean;
  readonly maxBytes: number;
  readonly maxAttempts: number;
}

interface Pending {
  readonly entry: Entry;
  readonly resolve: (published: Published) => void;
  readonly reject: (error: PublishError) => void;
  /** Resolves to whether it may be sent. */
  readonly checked: Promise<boolean>;
  attempts: number;
  /** An attempt may have succeeded unheard. */
  inDoubt: boolean;
}

const PARALLEL_CALLS = 16;
const THROTTLED = /Throttl|TooManyRequests|RequestTimeout/;
/** One bad entry can fail a whole call with these. */
const ABOUT_AN_ENTRY = /InvalidParameter|ParameterValueInvalid|BatchRequestTooLong/;

export class Outbox {
  private readonly ready = new FifoQueue<Pending>();
  /** For each group with a message under way, those behind it. */
  private readonly groups = new Map<string | undefined, FifoQueue<Pending>>();
  private calls = 0;
  private scheduled = false;

  constructor(private readonly options: OutboxOptions) {}

  /** It has its place in its group from now on, however long its check takes. */
  send(entry: Entry, check: Promise<void> = Promise.resolve()): Promise<Published> {
    return new Promise((resolve, reject) => {
      const checked = check.then(
        () => true,
        (error: unknown) => {
          reject(error);
          return false;
        },
      );
      const pending = { entry, resolve, reject, checked, attempts: 0, inDoubt: false };
      const behind = this.groups.get(entry.request.MessageGroupId);
      if (behind) return behind.push(pending);
      if (this.options.fifo) this.groups.set(entry.request.MessageGroupId, new FifoQueue());
      void this.begin(pending);
    });
  }

  private async begin(pending: Pending): Promise<void> {
    if (await pending.checked) this.offer(pending);
    else this.advance(pending.entry);
  }

  private advance({ request }: Entry): void {
    const next = this.groups.get(request.MessageGroupId)?.shift();
    if (next) void this.begin(next);
    else this.groups.delete(request.MessageGroupId);
  }

  /** Waits only for the end of this turn of the event loop, in which other calls may join. */
  private offer(pending: Pending): void {
    this.ready.push(pending);
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      this.startCalls();
    });
  }

  private startCalls(): void {
    while (this.calls < PARALLEL_CALLS && this.ready.size > 0) {
      this.calls++;
      void this.call(this.nextBatch()).finally(() => {
        this.calls--;
        this.startCalls();
      });
    }
  }

  private nextBatch(): Pending[] {
    const batch: Pending[] = [];
    let room = this.options.maxBytes;
    while (batch.length < LIMITS.batchEntries && this.ready.first && this.ready.first.entry.bytes <= room) {
      room -= this.ready.first.entry.bytes;
      batch.push(this.ready.shift() as Pending);
    }
    return batch;
  }

  private async call(batch: readonly Pending[]): Promise<void> {
    const { sns, topicArn: TopicArn } = this.options;
    const PublishBatchRequestEntries = batch.map(({ entry }, at) => ({ ...entry.request, Id: String(at) }));
    try {
      const { Successful = [], Failed = [] } = await sns.send(
        new PublishBatchCommand({ TopicArn, PublishBatchRequestEntries }),
      );
      for (const [at, pending] of batch.entries()) {
        const messageId = Successful.find(({ Id }) => Id === String(at))?.MessageId;
        const { Code = 'NoAnswer', Message = '', SenderFault } = Failed.find(({ Id }) => Id === String(at)) ?? {};
        if (messageId) this.succeed(pending, messageId);
        else this.fail(pending, Object.assign(new Error(Message), { name: Code }), SenderFault === true);
      }
    } catch (error) {
      const { name, $fault } = error as SNSServiceException;
      if (batch.length > 1 && ABOUT_AN_ENTRY.test(name)) for (const pending of batch) await this.call([pending]);
      else {
        const ours = $fault === 'client' || name === 'CredentialsProviderError';
        for (const pending of batch) this.fail(pending, error as Error, ours);
      }
    }
  }

  private succeed({ entry, resolve }: Pending, messageId: string): void {
    resolve({ id: entry.id, messageId });
    this.advance(entry);
  }

  private fail(pending: Pending, cause: Error, sendersFault: boolean): void {
    const { entry, reject } = pending;
    const { topicArn, maxAttempts } = this.options;
    const hopeless = sendersFault && !THROTTLED.test(cause.name);
    pending.inDoubt ||= !sendersFault;
    if (++pending.attempts < maxAttempts && !hopeless) {
      setTimeout(() => this.offer(pending), backoffMillis(pending.attempts, 50, 5_000));
      return;
    }
    const { id } = entry;
    const refused = hopeless && !pending.inDoubt;
    const what = refused ? 'refused' : `did not confirm, in ${pending.attempts} attempts,`;
    const message = `${topicArn} ${what} message ${quote(id)}: ${cause.name}: ${messageOf(cause)}`;
    const error = new PublishError(refused ? 'refused' : 'unconfirmed', message, { id, cause });
    reject(error);

    const behind = this.groups.get(entry.request.MessageGroupId);
    this.groups.delete(entry.request.MessageGroupId);
    for (let later = behind?.shift(); later; later = behind?.shift()) {
      const why = `Not sent, as ${quote(id)} before it in its group failed. Publish both again, in order.`;
      later.reject(new PublishError('group-failed', why, { id: later.entry.id, cause: error }));
    }
  }
}
