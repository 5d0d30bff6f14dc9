import { randomUUID } from 'node:crypto';
import { quote } from '../../util/text';
import { ACCOUNT, AwsError, arnOf, integerIn, isTrue } from '../account';
import type { Published, Sender } from '../events';
import { type Caller, KMS_WRITE_ACTIONS } from '../iam/access';
import { checkName, Deduplicator, type Message, type Receipt, sequenceNumber } from '../messages';
import type { ServiceContext } from '../service';
import { MAX_VISIBILITY_SECONDS, type QueueSettings, settingsFrom } from './settings';
import { MessageStore, type StoredMessage } from './store';

export const INVALID = 'InvalidParameterValue';

export interface SqsDependencies extends ServiceContext {
  /** By ARN. */
  readonly queues: Map<string, Queue>;
}

export interface Origin {
  readonly sender: Sender;
  readonly published?: Published;
  readonly userAgent?: string | undefined;
}

export interface ReceiveOptions {
  readonly max: number;
  readonly waitMs: number;
  readonly signal: AbortSignal;
  readonly visibilitySeconds?: number | undefined;
  /** Ends the receive before the first message that does not fit. */
  readonly fits?: (message: StoredMessage) => boolean;
}

export interface ReceivedMessage extends StoredMessage {
  readonly handle: string;
}

export class Queue {
  readonly arn: string;
  readonly url: string;
  readonly fifo: boolean;
  readonly createdAt = Date.now();
  modifiedAt = this.createdAt;
  tags: Readonly<Record<string, string>> = {};
  attributes: QueueSettings['attributes'] = {};
  redrive: QueueSettings['redrive'];
  policy: QueueSettings['policy'];
  keyId: string | undefined;
  contentDeduplication = false;
  private readonly store: MessageStore;
  private deduplicator = new Deduplicator();
  /** Long polls, oldest first. Each takes what it can and says whether it has ended. */
  private readonly waiters = new Set<(force?: boolean) => boolean>();
  private timer: NodeJS.Timeout | undefined;
  private waking = false;
  private count = 0;

  constructor(
    private readonly deps: SqsDependencies,
    readonly name: string,
    attributes: Readonly<Record<string, unknown>>,
  ) {
    this.arn = arnOf('sqs', name);
    this.url = `${deps.endpoint}/${ACCOUNT}/${name}`;
    this.fifo = isTrue(attributes.FifoQueue);
    checkName('queue', name, this.fifo, INVALID);
    this.store = new MessageStore(this.fifo);
    this.configure(attributes);
  }

  number(attribute: string): number {
    return Number(this.attributes[attribute]);
  }

  configure(changes: Readonly<Record<string, unknown>>): void {
    const settings = settingsFrom({ ...this.attributes, ...changes }, this.fifo);
    const target = changes.RedrivePolicy && settings.redrive?.deadLetterTargetArn;
    if (target && this.deps.queues.get(String(target))?.fifo !== this.fifo) {
      throw new AwsError(INVALID, `The dead-letter queue ${quote(target)} must exist and be of its source's type.`);
    }
    Object.assign(this, settings);
    this.keyId = settings.attributes.KmsMasterKeyId;
    this.contentDeduplication = isTrue(settings.attributes.ContentBasedDeduplication);
    this.modifiedAt = Date.now();
  }

  depth() {
    const now = this.advance();
    const { byId, hidden, inFlight } = this.store;
    const oldestSeconds = Math.floor((now - (byId.values().next().value?.arrivedAt ?? now)) / 1000);
    return {
      all: byId.size,
      visible: byId.size - hidden.size(),
      inFlight,
      delayed: hidden.size() - inFlight,
      oldestSeconds,
    };
  }

  checkSender(caller: Caller): void {
    if (this.deps.faults.denyQueue?.(this.name)) throw this.deps.access.deny(caller, 'sqs:SendMessage', this.arn);
    this.deps.access.check(caller, 'sqs:SendMessage', this, KMS_WRITE_ACTIONS);
  }

  /** Stores a message that `validMessage` returned. */
  enqueue(message: Message, origin: Origin, delaySeconds = this.number('DelaySeconds')): Receipt {
    return this.deduplicator.once(message, this.attributes.DeduplicationScope === 'messageGroup', () => {
      const fresh = { ...message, messageId: randomUUID(), sentAt: Date.now(), receives: 0 };
      return this.add(fresh, origin, delaySeconds);
    });
  }

  receive(options: ReceiveOptions): Promise<ReceivedMessage[]> {
    const { signal, waitMs } = options;
    const first = signal.aborted ? [] : this.take(options);
    if (first.length > 0 || waitMs <= 0 || signal.aborted) return Promise.resolve(first);
    return new Promise((resolve) => {
      const attempt = (giveUp = false): boolean => {
        const taken = giveUp ? [] : this.take(options);
        if (taken.length === 0 && !giveUp) return false;
        clearTimeout(deadline);
        signal.removeEventListener('abort', end);
        this.waiters.delete(attempt);
        if (this.waiters.size === 0) clearTimeout(this.timer);
        resolve(taken);
        return true;
      };
      const end = () => attempt(true);
      const deadline = setTimeout(end, waitMs);
      signal.addEventListener('abort', end);
      this.waiters.add(attempt);
      this.wake();
    });
  }

  /** A handle from an earlier receive succeeds and deletes nothing. */
  delete(handle: string | undefined): void {
    const message = this.findByHandle(handle);
    if (message) this.store.remove(message);
    this.wake();
  }

  changeVisibility(handle: string | undefined, timeout: number | undefined): void {
    const seconds = integerIn('VisibilityTimeout', timeout, 0, MAX_VISIBILITY_SECONDS, INVALID);
    const message = this.findByHandle(handle);
    if (!message)
      throw new AwsError(INVALID, 'Message does not exist or is not available for visibility timeout change.');
    if (!message.inFlight) throw new AwsError('MessageNotInflight', 'The message is not in flight.');
    const visibleAt = Date.now() + seconds * 1000;
    if (visibleAt > message.receivedAt + MAX_VISIBILITY_SECONDS * 1000) {
      throw new AwsError(INVALID, `Total VisibilityTimeout is beyond the limit [${MAX_VISIBILITY_SECONDS} seconds].`);
    }
    this.store.lease(message, visibleAt);
    this.wake();
  }

  /** Makes a message that is still in flight visible again within the given time. */
  shortenVisibility(handle: string, seconds: number): void {
    const message = this.findByHandle(handle);
    if (message?.inFlight) this.store.lease(message, Math.min(message.visibleAt, Date.now() + seconds * 1000));
    this.wake();
  }

  /** Ends the delay of every message that was sent by this time, and has yet to be received. */
  skipDelays(sentBy = Infinity): void {
    const delayed = [...this.store.hidden].filter(({ inFlight, sentAt }) => !inFlight && sentAt <= sentBy);
    for (const message of delayed) this.store.reveal(message);
    if (delayed.length > 0) this.wake();
  }

  /** Removes every such message, hidden ones too, and returns them, oldest first. */
  drain(which: (message: StoredMessage) => boolean = () => true): StoredMessage[] {
    const messages = [...this.store.byId.values()].filter(which);
    for (const message of messages) this.store.remove(message);
    return messages;
  }

  forgetDuplicates(): void {
    this.deduplicator = new Deduplicator();
  }

  remove(): void {
    if (this.deps.queues.get(this.arn) === this) this.deps.queues.delete(this.arn);
    for (const attempt of this.waiters) attempt(true);
  }

  private add(
    message: Omit<StoredMessage, 'order' | 'arrivedAt' | 'receivedAt' | 'visibleAt' | 'inFlight'>,
    origin: Origin,
    delay: number,
  ) {
    const { messageId, body, attributes } = message;
    const order = ++this.count;
    const receipt = { messageId, sequenceNumber: this.fifo ? sequenceNumber(order) : undefined };
    this.store.add({
      ...message,
      ...receipt,
      order,
      arrivedAt: Date.now(),
      receivedAt: 0,
      visibleAt: Date.now() + delay * 1000,
      inFlight: false,
    });
    this.wake();
    this.deps.emit({
      type: 'enqueued',
      queueName: this.name,
      queueUrl: this.url,
      messageId,
      body,
      attributes,
      ...origin,
    });
    return receipt;
  }

  private advance(): number {
    const now = Date.now();
    this.store.advance(now, this.number('MessageRetentionPeriod') * 1000);
    return now;
  }

  private take({ max, fits, visibilitySeconds = this.number('VisibilityTimeout') }: ReceiveOptions): ReceivedMessage[] {
    const now = this.advance();
    const taken: ReceivedMessage[] = [];
    for (const message of this.store.available()) {
      if (this.deadLetter(message, now)) continue;
      if (fits && !fits(message)) break;
      message.receives++;
      message.receivedAt = now;
      message.firstReceivedAt ??= now;
      this.store.lease(message, now + visibilitySeconds * 1000);
      const handle = Buffer.from(`${this.arn} ${message.messageId} ${message.receives}`).toString('base64');
      if (taken.push({ ...message, handle }) === max) break;
    }
    if (taken.length > 0) this.wake();
    return taken;
  }

  private deadLetter(message: StoredMessage, now: number): boolean {
    const { redrive } = this;
    if (!redrive || message.receives < redrive.maxReceiveCount) return false;
    const target = this.deps.queues.get(redrive.deadLetterTargetArn);
    if (!target || target === this) return false;
    this.store.remove(message);
    const renewed = this.fifo && { sentAt: now, deduplicationId: message.messageId };
    target.add({ ...message, ...renewed, deadLetterSourceArn: this.arn }, { sender: 'dead-letter' }, 0);
    return true;
  }

  /** The message, if this is the handle of its latest receive. */
  private findByHandle(handle: string | undefined): StoredMessage | undefined {
    const [arn, id = '', receives] = Buffer.from(String(handle), 'base64').toString().split(' ');
    if (arn !== this.arn)
      throw new AwsError('ReceiptHandleIsInvalid', `${quote(handle)} is not a handle of this queue.`, 404);
    this.advance();
    const message = this.store.byId.get(id);
    return message?.receives === Number(receives) ? message : undefined;
  }

  /** Serves the long polls once the current request is done, so that a batch arrives together. */
  private wake(): void {
    if (this.waking || this.waiters.size === 0) return;
    this.waking = true;
    setImmediate(() => {
      this.waking = false;
      for (const attempt of this.waiters) if (!attempt()) break;
      clearTimeout(this.timer);
      const due = this.store.hidden.front();
      if (due && this.waiters.size > 0)
        this.timer = setTimeout(() => this.wake(), Math.max(1, due.visibleAt - Date.now()));
    });
  }
}
