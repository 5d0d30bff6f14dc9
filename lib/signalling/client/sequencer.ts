// Drops repeats, and puts the messages of one sender to one address in the order in which they were sent.

import type { Frame } from '../../formats/signalling-frames';
import type { Received, Timer } from './types';

type Arrived = Frame & { readonly position: number };
export type Positioned = Arrived & Received;

interface Stream {
  /** The sender and the address. */
  readonly route: string;
  next: number;
  held: Arrived[];
  /** What its sender sent to the address next, outside this stream. */
  behind: Arrived[];
  timer: Timer;
}

const MAX_IDS = 20_000;
const MAX_STREAMS = 2000;
/** Past this many, a stream's gaps are not waited for. */
const MAX_HELD = 200;

export class Sequencer {
  private readonly seen = new Set<string>();
  private readonly streams = new Map<string, Stream>();
  private readonly waiting = new Set<Stream>();

  constructor(
    private readonly deliver: (frame: Positioned) => void,
    private readonly gapMillis: number,
  ) {}

  take(frame: Arrived): void {
    const id = `${frame.from} ${frame.id}`;
    if (this.seen.has(id)) return;
    evictOldest(this.seen.add(id), MAX_IDS);
    this.order(frame);
  }

  close(): void {
    for (const { timer } of this.waiting) clearTimeout(timer);
  }

  private order(frame: Arrived): void {
    const { from, to, seq } = frame;
    const route = `${from} ${to}`;
    const key = `${route} ${frame.stream}`;
    let stream = this.streams.get(key);
    const ahead = stream ? undefined : [...this.waiting].find((other) => other.route === route);
    if (ahead) {
      ahead.behind.push(frame);
      return void this.release(ahead, 0);
    }
    if (seq === undefined) return void this.deliver({ ...frame, late: false });

    stream ??= { route, next: 1, held: [], behind: [], timer: undefined };
    this.streams.delete(key);
    evictOldest(this.streams.set(key, stream), MAX_STREAMS);
    if (seq < stream.next) this.deliver({ ...frame, late: stream.next > 1 });
    else stream.held.push(frame);
    stream.held.sort((a, b) => Number(a.seq) - Number(b.seq));
    this.release(stream, 0);
  }

  /** Delivers what is next in turn, skipping this many gaps. */
  private release(stream: Stream, gaps: number): void {
    const before = stream.next;
    const mayWait = stream.held.length + stream.behind.length <= MAX_HELD;
    for (let first = stream.held[0]; first; first = stream.held[0]) {
      if (mayWait && Number(first.seq) > stream.next && gaps-- <= 0) break;
      stream.held.shift();
      stream.next = Number(first.seq) + 1;
      this.deliver({ ...first, late: false });
    }
    if (stream.next > before) {
      clearTimeout(stream.timer);
      this.waiting.delete(stream);
    }
    if (stream.held.length === 0) for (const frame of stream.behind.splice(0)) this.order(frame);
    if (stream.held.length === 0 || this.waiting.has(stream)) return;
    this.waiting.add(stream);
    stream.timer = setTimeout(() => this.release(stream, 1), this.gapMillis);
  }
}

function evictOldest(kept: Set<string> | Map<string, unknown>, max: number): void {
  if (kept.size > max) kept.delete(kept.keys().next().value as string);
}
