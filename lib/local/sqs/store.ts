// A queue's messages, indexed so that no operation scans them. A message is either hidden or ready in its lane.
// A FIFO queue has a lane per group, closed while any of its messages is in flight; a standard queue has one lane.

import type { Message, Receipt } from '../messages';
import { Heap } from './heap';

export interface Stored extends Message, Receipt {
  readonly order: number;
  readonly sentAt: number;
  /** Later than `sentAt` in a standard dead-letter queue. */
  readonly arrivedAt: number;
  readonly senderId: string;
  readonly deadLetterSourceArn?: string;
  receives: number;
  firstReceivedAt?: number;
  receivedAt: number;
  visibleAt: number;
  inFlight: boolean;
}

interface Lane {
  readonly ready: Heap<Stored>;
  inFlight: number;
}

export class Store {
  readonly byId = new Map<string, Stored>();
  readonly byAge = new Heap<Stored>((message) => message.sentAt);
  readonly hidden = new Heap<Stored>((message) => message.visibleAt);
  inFlight = 0;
  private readonly lanes = new Map<string | undefined, Lane>();
  private readonly open = new Heap<Lane>((lane) => lane.ready.first?.order ?? 0);

  constructor(private readonly fifo: boolean) {}

  add(message: Stored): void {
    this.byId.set(message.messageId, message);
    this.byAge.add(message);
    this.hidden.add(message);
  }

  remove(message: Stored): void {
    this.byId.delete(message.messageId);
    this.byAge.delete(message);
    this.move(message, undefined);
  }

  /** Puts the message in flight until the given time. */
  lease(message: Stored, visibleAt: number): void {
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
  *available(): Generator<Stored> {
    for (let lane = this.open.first; lane; lane = this.open.first) {
      while (lane.ready.first) yield lane.ready.first;
    }
  }

  private move(message: Stored, to: 'ready' | 'in-flight' | undefined): void {
    const key = this.fifo ? message.groupId : undefined;
    const lane = this.lanes.get(key) ?? { ready: new Heap<Stored>(({ order }) => order), inFlight: 0 };
    this.open.delete(lane);
    if (!this.hidden.delete(message)) lane.ready.delete(message);
    const change = Number(to === 'in-flight') - Number(message.inFlight);
    message.inFlight = to === 'in-flight';
    lane.inFlight += change;
    this.inFlight += change;
    if (to === 'ready') lane.ready.add(message);
    if (lane.ready.size > 0 && !(this.fifo && lane.inFlight > 0)) this.open.add(lane);
    if (lane.ready.size + lane.inFlight > 0) this.lanes.set(key, lane);
    else this.lanes.delete(key);
  }
}
