// What the server has not acknowledged. Lambda runs a socket's frames concurrently, so a join or a leave goes alone:
// it waits for what was sent before it, and what is sent after it waits for it.

import { type Ack, type Address, type ErrorFrame, FRAME_BYTES, PRESENCE_TYPES } from '../protocol';
import { SignallingError, type Timer } from './types';

interface Pending {
  readonly id: string;
  readonly to: Address;
  readonly text: string;
  readonly alone: boolean;
  readonly giveUpAt: number;
  dueAt: number;
  resolve(ack: Ack): void;
  reject(error: SignallingError): void;
}

const MOST_PENDING = 1000;
/** Within the server's default memory of ids, so that no resend is taken for a new frame. */
const GIVE_UP_MILLIS = 60_000;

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

  add(type: string, to: Address, payload: unknown, { first = false } = {}): Promise<Ack> {
    return new Promise((resolve, reject) => {
      if (this.pending.length >= MOST_PENDING) {
        throw new SignallingError('overloaded', `${MOST_PENDING} messages are waiting for the server. Await some.`);
      }
      const id = `${this.prefix}-${++this.count}`;
      const alone = PRESENCE_TYPES.includes(type);
      // What is acknowledged is ahead of this already. A new stream spares a newcomer the wait for earlier numbers.
      const last = this.streams.get(to) ?? { stream: id, seq: 0 };
      const order = alone ? undefined : { stream: last.stream, seq: last.seq + 1 };
      const text = JSON.stringify({ id, type, to, payload, ...order });
      const bytes = new TextEncoder().encode(text).length;
      if (bytes > FRAME_BYTES) {
        throw new SignallingError('too-large', `The frame is ${bytes} bytes, and the limit is ${FRAME_BYTES}.`);
      }
      if (order) this.streams.set(to, order);
      const entry = { id, to, text, alone, giveUpAt: Date.now() + GIVE_UP_MILLIS, dueAt: 0, resolve, reject };
      this.pending[first ? 'unshift' : 'push'](entry);
      this.flush();
    });
  }

  /** False if the answer is to nothing that is waiting. */
  answer(frame: Ack | ErrorFrame): boolean {
    const entry = this.pending.find(({ id }) => id === frame.id);
    if (!entry) return false;
    if (frame.type === 'error' && frame.retryAfterMs !== undefined) entry.dueAt = Date.now() + frame.retryAfterMs;
    else {
      this.remove(entry);
      if (frame.type === 'ack') entry.resolve(frame);
      else entry.reject(new SignallingError(frame.code, frame.message));
    }
    this.flush();
    return true;
  }

  start(): void {
    this.sending = true;
    for (const entry of this.pending) entry.dueAt = 0;
    this.flush();
  }

  pause(): void {
    this.sending = false;
  }

  close(error: SignallingError): void {
    clearTimeout(this.timer);
    for (const { reject } of this.pending.splice(0)) reject(error);
  }

  private remove(entry: Pending): void {
    this.pending = this.pending.filter((other) => other !== entry);
    if (!this.pending.some(({ to }) => to === entry.to)) this.streams.delete(entry.to);
  }

  private flush(): void {
    const now = Date.now();
    for (const entry of this.pending.filter(({ giveUpAt }) => giveUpAt <= now)) {
      this.remove(entry);
      entry.reject(
        new SignallingError('timeout', 'The server did not acknowledge it in a minute. It may have arrived.'),
      );
    }
    const barrier = this.pending.findIndex(({ alone }) => alone);
    const free = this.sending ? this.pending.slice(0, barrier < 0 ? undefined : Math.max(1, barrier)) : [];
    for (const entry of free.filter(({ dueAt }) => dueAt <= now)) {
      entry.dueAt = now + this.resendMillis;
      this.transmit(entry.text);
    }
    clearTimeout(this.timer);
    const next = Math.min(...free.map(({ dueAt }) => dueAt), ...this.pending.map(({ giveUpAt }) => giveUpAt));
    if (this.pending.length > 0) this.timer = setTimeout(() => this.flush(), next - now);
  }
}
