// Each user's frames, by position. A writer takes positions and then stores its frames, so a reader can find a hole.
// It fills the hole with a tombstone; a writer that was only slow then fails to store, and takes new positions.

import type { BufferedFrame, Delivered, Range } from '../../formats/signalling-frames';
import { type Session, type Slot, slotKey } from '../../formats/signalling-items';
import { sqsJson } from '../../util/json';
import type { Sessions } from './sessions';
import { expiresIn, type StateTable } from './state-table';

export interface Replay {
  readonly frames: readonly Delivered[];
  readonly skipped: readonly Range[];
  readonly expired: boolean;
}

/** Ten frames of the largest size fit one item. */
export const FRAMES_PER_SLOT = 10;
const POSITIONS_PER_REPLAY = 200;
const STORE_ATTEMPTS = 5;

export class Buffers {
  constructor(
    private readonly table: StateTable,
    private readonly sessions: Sessions,
    private readonly seconds: number,
  ) {}

  /** Gives the session, whose `head` is the position of the last of the frames. */
  async store(user: string, frames: readonly BufferedFrame[]): Promise<Session | 'full' | 'unknown'> {
    const texts = frames.map((frame) => sqsJson(frame) as string);
    for (let attempt = 0; attempt < STORE_ATTEMPTS; attempt++) {
      const session = await this.sessions.allocate(user, frames.length);
      if (session) {
        if (await this.table.create(this.slot(user, session.head - frames.length + 1, texts))) return session;
        continue;
      }
      const full = await this.sessions.get(user);
      if (!full) return 'unknown';
      if (attempt > 0 || !(await this.reclaim(user, full))) return 'full';
    }
    throw new Error('The positions of a frame were taken by tombstones on every attempt.');
  }

  /** The next positions after one, as far as a replay goes: each is a frame, or is skipped for good. */
  async replay(user: string, after: number, head: number): Promise<Replay> {
    const last = Math.min(head, after + POSITIONS_PER_REPLAY);
    const frames: Delivered[] = [];
    const skipped: [number, number][] = [];
    let next = after + 1;
    let expired = false;
    const take = (slot: Slot): void => {
      for (; next < slot.first + Math.max(1, slot.frames.length); next++) {
        const text = slot.until > Date.now() ? slot.frames[next - slot.first] : undefined;
        expired ||= !text && slot.frames.length > 0;
        const run = skipped.at(-1);
        if (text) frames.push({ ...JSON.parse(text), position: next });
        else if (run?.[1] === next - 1) run[1] = next;
        else skipped.push([next, next]);
      }
    };
    const fillHolesBefore = async (position: number): Promise<void> => {
      while (next < position) {
        const tombstone = this.slot(user, next, []);
        take(
          (await this.table.create(tombstone))
            ? tombstone
            : ((await this.table.get<Slot>(slotKey(user, next))) ?? tombstone),
        );
      }
    };
    if (next > last) return { frames, skipped, expired };
    for await (const slot of this.slots(user, after, last, POSITIONS_PER_REPLAY)) {
      await fillHolesBefore(slot.first);
      take(slot);
    }
    await fillHolesBefore(last + 1);
    return { frames, skipped, expired };
  }

  /** Frees the positions whose frames have expired, and says whether there were any. */
  private async reclaim(user: string, { acked, head, writtenAt = 0 }: Session): Promise<boolean> {
    let expired = acked;
    if (writtenAt + this.seconds * 1000 <= Date.now()) expired = head;
    else {
      for await (const { first, frames, until } of this.slots(user, acked, head, FRAMES_PER_SLOT)) {
        if (frames.length === 0 || first + frames.length - 1 <= acked) continue;
        if (until > Date.now()) break;
        expired = first + frames.length - 1;
      }
    }
    if (expired > acked) await this.sessions.acknowledge(user, expired);
    return expired > acked;
  }

  /** The slot that holds the next position may start before it. */
  private slots(user: string, after: number, last: number, pageSize: number): AsyncGenerator<Slot> {
    return this.table.between(slotKey(user, after + 2 - FRAMES_PER_SLOT), slotKey(user, last), pageSize);
  }

  private slot(user: string, first: number, frames: readonly string[]): Slot {
    // A tombstone must outlast any writer, however short the buffer is.
    const expires = expiresIn(this.seconds + 60);
    return { ...slotKey(user, first), first, frames, until: Date.now() + this.seconds * 1000, expires };
  }
}
