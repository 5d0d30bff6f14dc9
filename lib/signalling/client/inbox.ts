// Passes frames on by position, each once. It acknowledges how far it has come, and asks for what is missing.

import type { BufferedFrame, Delivered, Pong, Resumed } from '../../formats/signalling-frames';
import type { Timer } from './types';

export interface InboxListener {
  resume(position: number | undefined): void;
  ack(position: number): void;
  deliver(frame: Delivered): void;
  /** The server no longer has frames that this client never got. */
  missed(): void;
}

/** Concurrent posts may swap, and most holes close by themselves. */
const GAP_MILLIS = 300;
const ACKNOWLEDGE_MILLIS = 1000;
/** The server keeps a trace of an expired frame for this long at least. */
const TRACE_MILLIS = 60_000;

export class Inbox {
  /** Unknown until the server has said where this user's frames start. */
  private position: number | undefined;
  private head = 0;
  /** Frames ahead of their turn. `undefined` is a position that will not come. */
  private readonly early = new Map<number, BufferedFrame | undefined>();
  private dropped: number | undefined;
  private resumed = false;
  /** When the server was last heard on a socket that had resumed. */
  private heardAt = 0;
  private resumeTimer: Timer;
  private ackTimer: Timer;

  constructor(
    private readonly listener: InboxListener,
    private readonly retryMillis: number,
  ) {}

  /** On a new socket. */
  start(): void {
    this.resumed = false;
    this.ask();
  }

  stop(): void {
    this.cancelResume();
    clearTimeout(this.ackTimer);
    this.ackTimer = undefined;
  }

  take({ position, ...frame }: Delivered): void {
    if (position > (this.position ?? 0)) this.early.set(position, frame);
    this.advance(position);
  }

  onPong({ after, head, dropped }: Pong): void {
    if (this.noteDropped(dropped)) this.listener.missed();
    // An acknowledgement has no answer, and can be lost or refused.
    if (after < (this.position ?? 0)) this.scheduleAck();
    this.advance(head);
  }

  onResume({ after, head, skipped, expired, dropped }: Resumed): void {
    const before = this.position;
    const lost = expired || (skipped.length > 0 && Date.now() - this.heardAt > TRACE_MILLIS);
    for (const [first, last] of skipped) {
      for (let at = first; at <= last; at++) if (!this.early.has(at)) this.early.set(at, undefined);
    }
    this.position = Math.max(before ?? 0, after);
    this.resumed = true;
    if (this.noteDropped(dropped) || (before !== undefined && (after > before || lost))) this.listener.missed();
    // Some of what the server has given up may be here all the same.
    for (const at of [...this.early.keys()].filter((at) => at <= (this.position ?? 0)).sort((a, b) => a - b))
      this.pass(at);
    this.cancelResume();
    this.advance(head);
  }

  /** The server has given out this position. */
  private advance(head: number): void {
    if (this.resumed) this.heardAt = Date.now();
    this.head = Math.max(this.head, head);
    if (this.position === undefined) return;
    const before = this.position;
    while (this.early.has(this.position + 1)) this.pass(++this.position);
    const moved = this.position > before;
    if (moved) this.scheduleAck();
    if (!this.resumed) return;
    if (moved || this.position >= this.head) this.cancelResume();
    if (this.position < this.head) this.resumeTimer ??= setTimeout(() => this.ask(), GAP_MILLIS);
  }

  /** Whether the count has grown. */
  private noteDropped(count: number): boolean {
    const before = this.dropped ?? count;
    this.dropped = Math.max(before, count);
    return count > before;
  }

  private scheduleAck(): void {
    this.ackTimer ??= setTimeout(() => {
      this.ackTimer = undefined;
      this.listener.ack(this.position as number);
    }, ACKNOWLEDGE_MILLIS);
  }

  private pass(position: number): void {
    const frame = this.early.get(position);
    this.early.delete(position);
    if (frame) this.listener.deliver({ ...frame, position });
  }

  private cancelResume(): void {
    clearTimeout(this.resumeTimer);
    this.resumeTimer = undefined;
  }

  private ask(): void {
    this.cancelResume();
    this.resumeTimer = setTimeout(() => this.ask(), this.retryMillis);
    this.listener.resume(this.position);
  }
}
