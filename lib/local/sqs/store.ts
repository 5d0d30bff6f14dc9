// A queue's messages, indexed so that no operation scans them. A message is either hidden, or ready in its group.
// A FIFO message group is blocked while any of its messages is in flight. A standard queue is one group, never blocked.

import { OrderedSet } from '@js-sdsl/ordered-set';
import type { Message, Receipt } from '../messages';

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
  readonly ready: OrderedSet<StoredMessage>;
  inFlight: number;
}

/** Ties go by arrival. A message's field must not change while the message is in the set. */
const sortedBy = (field: 'order' | 'sentAt' | 'visibleAt') =>
  new OrderedSet<StoredMessage>([], (a, b) => a[field] - b[field] || a.order - b.order);
const firstOrder = (group: MessageGroup) => group.ready.front()?.order ?? 0;

export class MessageStore {
  readonly byId = new Map<string, StoredMessage>();
  readonly byAge = sortedBy('sentAt');
  readonly hidden = sortedBy('visibleAt');
  inFlight = 0;
  private readonly groups = new Map<string | undefined, MessageGroup>();
  private readonly unblocked = new OrderedSet<MessageGroup>([], (a, b) => firstOrder(a) - firstOrder(b));

  constructor(private readonly fifo: boolean) {}

  add(message: StoredMessage): void {
    this.byId.set(message.messageId, message);
    this.byAge.insert(message);
    this.hidden.insert(message);
  }

  remove(message: StoredMessage): void {
    this.byId.delete(message.messageId);
    this.byAge.eraseElementByKey(message);
    this.move(message, undefined);
  }

  /** Puts the message in flight until the given time. */
  lease(message: StoredMessage, visibleAt: number): void {
    this.move(message, 'in-flight');
    message.visibleAt = visibleAt;
    this.hidden.insert(message);
  }

  reveal(message: StoredMessage): void {
    this.move(message, 'ready');
  }

  /** Drops what has expired, and reveals what is due. */
  advance(now: number, retentionMs: number): void {
    const { byAge, hidden } = this;
    for (let old = byAge.front(); old && old.sentAt + retentionMs <= now; old = byAge.front()) this.remove(old);
    for (let due = hidden.front(); due && due.visibleAt <= now; due = hidden.front()) this.move(due, 'ready');
  }

  /** The messages that one receive may take, in order. The caller leases or removes each before it asks for more. */
  *available(): Generator<StoredMessage> {
    for (let group = this.unblocked.front(); group; group = this.unblocked.front()) {
      for (let message = group.ready.front(); message; message = group.ready.front()) yield message;
    }
  }

  private move(message: StoredMessage, to: 'ready' | 'in-flight' | undefined): void {
    const key = this.fifo ? message.groupId : undefined;
    const group = this.groups.get(key) ?? { ready: sortedBy('order'), inFlight: 0 };
    this.unblocked.eraseElementByKey(group);
    if (!this.hidden.eraseElementByKey(message)) group.ready.eraseElementByKey(message);
    const change = Number(to === 'in-flight') - Number(message.inFlight);
    message.inFlight = to === 'in-flight';
    group.inFlight += change;
    this.inFlight += change;
    if (to === 'ready') group.ready.insert(message);
    if (group.ready.size() > 0 && !(this.fifo && group.inFlight > 0)) this.unblocked.insert(group);
    if (group.ready.size() + group.inFlight > 0) this.groups.set(key, group);
    else this.groups.delete(key);
  }
}
