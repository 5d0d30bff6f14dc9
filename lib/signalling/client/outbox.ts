// What the server has not acknowledged. Lambda runs a socket's frames concurrently, so a join or leave is a barrier:
// it waits for what was sent before it, and what is sent after it waits for it. Frames to a room go one at a time, and
// the router keeps their order. Those to a user are numbered, and several go at once.

import {
  type Ack,
  type Address,
  type ErrorFrame,
  MAX_FRAME_BYTES,
  PRESENCE_TYPES,
} from '../../formats/signalling-frames';
import { SignallingError, type Timer } from './types';

interface Pending {
  id: string;
  text: string;
  readonly type: string;
  readonly to: Address;
  readonly barrier: boolean;
  readonly deadline: number;
  dueAt: number;
  /** The server said to try later, so later frames to its address wait. */
  deferred?: boolean;
  resolve(ack: Ack): void;
  reject(error: SignallingError): void;
}

const MAX_PENDING = 1000;
const MAX_IN_FLIGHT_PER_USER = 8;
/** Within the server's default memory of ids, so that no resend is taken for a new frame. */
const TIMEOUT_MILLIS = 60_000;

export class Outbox {
  private pending: Pending[] = [];
  private readonly streams = new Map<Address, { readonly stream: string; readonly seq: number }>();
  private readonly prefix = crypto.getRandomValues(new BigUint64Array(1))[0]?.toString(36);
  private count = 0;
  private sending = false;
  private timer: Timer;

  constructor(
    private readonly transmit: (text: string) => void,
    private readonly resendMillis: number,
  ) {}

  /** Throws at once if the frame cannot be taken. One that goes `first` is the client's own, and always finds room. */
  add(type: string, to: Address, payload: unknown, { first = false, refresh = false } = {}): Promise<Ack> {
    if (this.pending.length >= MAX_PENDING && !first) {
      throw new SignallingError('overloaded', `${MAX_PENDING} messages are waiting for the server. Await some.`);
    }
    const id = this.newId();
    const barrier = PRESENCE_TYPES.includes(type);
    // What is acknowledged is ahead of this already. A new stream spares a new page the wait for earlier numbers.
    const last = this.streams.get(to) ?? { stream: id, seq: 0 };
    const order = isUser(to) ? { stream: last.stream, seq: last.seq + 1 } : undefined;
    const text = JSON.stringify({ id, type, to, payload, ...order, ...(refresh && { refresh }) });
    const bytes = new TextEncoder().encode(text).length;
    if (bytes > MAX_FRAME_BYTES) {
      throw new SignallingError('too-large', `The frame is ${bytes} bytes, and the limit is ${MAX_FRAME_BYTES}.`);
    }
    if (order) this.streams.set(to, order);
    return new Promise((resolve, reject) => {
      const entry = { id, type, to, text, barrier, deadline: Date.now() + TIMEOUT_MILLIS, dueAt: 0, resolve, reject };
      this.pending[first ? 'unshift' : 'push'](entry);
      this.flush();
    });
  }

  /** False if the answer is to nothing that is waiting. */
  settle(frame: Ack | ErrorFrame): boolean {
    const entry = this.pending.find(({ id }) => id === frame.id);
    if (!entry) return false;
    if (frame.type === 'error' && frame.retryAfterMs !== undefined) {
      entry.dueAt = Date.now() + frame.retryAfterMs;
      entry.deferred = true;
    } else {
      this.remove(entry);
      if (frame.type === 'ack') entry.resolve(frame);
      else entry.reject(new SignallingError(frame.code, frame.message));
    }
    this.flush();
    return true;
  }

  /** Whether a join or a leave of this room is waiting. */
  changes(room: Address): boolean {
    return this.pending.some(({ barrier, to }) => barrier && to === room);
  }

  /** On a new socket, whose user is in these rooms. */
  start(rooms: readonly Address[]): void {
    this.sending = true;
    for (const entry of this.pending) {
      // It may have succeeded and lapsed since, and a repeat would only get the first answer.
      if (entry.type === 'join' && entry.dueAt > 0 && !rooms.includes(entry.to)) {
        entry.id = this.newId();
        entry.text = JSON.stringify({ ...JSON.parse(entry.text), id: entry.id });
      }
      entry.dueAt = 0;
    }
    this.flush();
  }

  pause(): void {
    this.sending = false;
  }

  close(error: SignallingError): void {
    clearTimeout(this.timer);
    for (const { reject } of this.pending.splice(0)) reject(error);
  }

  private newId(): string {
    return `${this.prefix}-${++this.count}`;
  }

  /** What may be on its way now. */
  private sendable(): Pending[] {
    const end = this.pending.findIndex(({ barrier }) => barrier);
    const slots = new Map<Address, number>();
    return this.pending.slice(0, end < 0 ? undefined : Math.max(1, end)).filter(({ to, deferred }) => {
      const left = slots.get(to) ?? (isUser(to) ? MAX_IN_FLIGHT_PER_USER : 1);
      slots.set(to, deferred ? 0 : left - 1);
      return left > 0;
    });
  }

  private remove(entry: Pending): void {
    this.pending = this.pending.filter((other) => other !== entry);
    if (!this.pending.some(({ to }) => to === entry.to)) this.streams.delete(entry.to);
  }

  private flush(): void {
    const now = Date.now();
    for (const entry of this.pending.filter(({ deadline }) => deadline <= now)) {
      this.remove(entry);
      entry.reject(
        new SignallingError('timeout', 'The server did not acknowledge it in a minute. It may have arrived.'),
      );
    }
    const sendable = this.sending ? this.sendable() : [];
    for (const entry of sendable.filter(({ dueAt }) => dueAt <= now)) {
      entry.dueAt = now + this.resendMillis;
      this.transmit(entry.text);
    }
    clearTimeout(this.timer);
    const next = Math.min(...sendable.map(({ dueAt }) => dueAt), ...this.pending.map(({ deadline }) => deadline));
    if (this.pending.length > 0) this.timer = setTimeout(() => this.flush(), next - now);
  }
}

function isUser(to: Address): boolean {
  return String(to).startsWith('user:');
}
