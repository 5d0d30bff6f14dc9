// A queue's messages, indexed so that no operation scans them. A message is either hidden, or ready in its group.
// A FIFO message group is blocked while any of its messages is in flight. A standard queue is one group, never blocked.

import type { Message, Receipt } from '../messages';
import { Heap } from './heap';

export interface StoredMessage extends Message, Receipt {
  readonly order: number;
  readonly sentAt: number;
  /** Later than `sentAt` in a standard dead-letter queue. */
  readonly arrivedAt: number;
  readonly deadLetterSourceArn?: string;
  receives: number;
  firstReceivedAt?: number;
  receivedAt: number;
  visibleAt: number;
  inFlight: boolean;
}

interface MessageGroup {
  readonly ready: Heap<StoredMessage>;
  inFlight: number;
}

export class MessageStore {
  readonly byId = new Map<string, StoredMessage>();
  readonly byAge = new Heap<StoredMessage>((message) => message.sentAt);
  readonly hidden = new Heap<StoredMessage>((message) => message.visibleAt);
  inFlight = 0;
  private readonly groups = new Map<string | undefined, MessageGroup>();
  private readonly unblocked = new Heap<MessageGroup>((group) => group.ready.first?.order ?? 0);

  constructor(private readonly fifo: boolean) {}

  add(message: StoredMessage): void {
    this.byId.set(message.messageId, message);
    this.byAge.add(message);
    this.hidden.add(message);
  }

  remove(message: StoredMessage): void {
    this.byId.delete(message.messageId);
    this.byAge.delete(message);
    this.move(message, undefined);
  }

  /** Puts the message in flight until the given time. */
  lease(message: StoredMessage, visibleAt: number): void {
    this.move(message, 'in-flight');
    message.visibleAt = visibleAt;
    this.hidden.add(message);
  }

  /** Drops what has expired, and reveals what is due. */
  advance(now: number, retentionMs: number): void {
    while (this.byAge.first && this.byAge.first.sentAt + retentionMs <= now) this.remove(this.byAge.first);
    while (this.hidden.first && this.hidden.first.visibleAt <= now) this.move(this.hidden.first, 'ready');
  }

  /** The messages that one receive may take, in order. The caller leases or removes each before it asks for more. */
  *available(): Generator<StoredMessage> {
    for (let group = this.unblocked.first; group; group = this.unblocked.first) {
      while (group.ready.first) yield group.ready.first;
    }
  }

  private move(message: StoredMessage, to: 'ready' | 'in-flight' | undefined): void {
    const key = this.fifo ? message.groupId : undefined;
    const group = this.groups.get(key) ?? { ready: new Heap<StoredMessage>(({ order }) => order), inFlight: 0 };
    this.unblocked.delete(group);
    if (!this.hidden.delete(message)) group.ready.delete(message);
    const change = Number(to === 'in-flight') - Number(message.inFlight);
    message.inFlight = to === 'in-flight';
    group.inFlight += change;
    this.inFlight += change;
    if (to === 'ready') group.ready.add(message);
    if (group.ready.size > 0 && !(this.fifo && group.inFlight > 0)) this.unblocked.add(group);
    if (group.ready.size + group.inFlight > 0) this.groups.set(key, group);
    else this.groups.delete(key);
  }
}
