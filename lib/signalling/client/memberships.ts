// The rooms that the app has asked to be in. It brings the server into line with them, and passes on only their frames:
// a user's buffer outlives a client, and can hold what was meant for the page before a reload.

import {
  type Ack,
  PRESENCE_TYPES,
  type Resumed,
  type RoomAddress,
  type UserAddress,
} from '../../formats/signalling-frames';
import { MemberList } from './member-list';
import type { Outbox } from './outbox';
import type { Positioned } from './sequencer';
import type { Events, Received, SignallingError } from './types';

export interface MembershipListener {
  deliver(frame: Received): void;
  rejoined(event: Events<unknown>['rejoined']): void;
  failed(error: SignallingError): void;
}

interface Room {
  readonly list: MemberList;
  payload: unknown;
  /** Frames that overtook the answer to the first join. */
  readonly held: Positioned[];
  /** Joins and leaves up to this position are from an earlier membership. */
  staleUpTo: number;
  /** The server may not have the user in the room, and the app awaits no join that would tell it. */
  lapsed?: boolean;
  /** Joins and leaves may have been lost. */
  outdated?: boolean;
}

export class Memberships {
  private readonly rooms = new Map<RoomAddress, Room>();
  /** Rooms that the server may have the user in, and should not. */
  private unwanted = new Set<RoomAddress>();
  /** The newest position when the last socket resumed. */
  private head: number | undefined;
  private open = false;

  constructor(
    private readonly outbox: Outbox,
    private readonly listener: MembershipListener,
  ) {}

  members(to: RoomAddress): UserAddress[] | undefined {
    const members = this.rooms.get(to)?.list.members;
    return members && [...members].sort();
  }

  async join(to: RoomAddress, payload: unknown): Promise<readonly UserAddress[]> {
    const answer = this.outbox.add('join', to, payload);
    const room = this.rooms.get(to) ?? { list: new MemberList(), payload, held: [], staleUpTo: this.head ?? 0 };
    this.rooms.set(to, Object.assign(room, { payload, lapsed: false, outdated: false }));
    this.unwanted.delete(to);
    const { members = [] } = await this.settleJoin(to, room, answer);
    return members;
  }

  async leave(to: RoomAddress, payload?: unknown, { first = false } = {}): Promise<void> {
    const answer = this.outbox.add('leave', to, payload, { first });
    this.rooms.delete(to);
    this.unwanted.delete(to);
    await answer.catch((error: SignallingError) => {
      if (error.code === 'timeout' && !this.rooms.has(to)) this.unwanted.add(to);
      this.reconcile();
      throw error;
    });
  }

  take({ position, revision, ...frame }: Positioned): void {
    if (frame.to === 'broadcast' && this.rooms.size === 0) return;
    if (frame.to.startsWith('room:')) {
      const room = this.rooms.get(frame.to as RoomAddress);
      if (!room) return;
      if (!room.list.members) return void room.held.push({ ...frame, position, revision });
      const isPresence = PRESENCE_TYPES.includes(frame.type);
      if (isPresence && (position <= room.staleUpTo || !room.list.apply({ ...frame, revision }))) return;
    }
    this.listener.deliver(frame);
  }

  /** On a new socket, before the frames that waited for it. */
  onResume({ rooms, head }: Resumed): void {
    for (const [to, room] of this.rooms) {
      if (rooms.includes(to) && this.head !== undefined) continue;
      room.staleUpTo = head;
      room.lapsed ||= room.list.members !== undefined;
      room.list.lapse();
    }
    this.unwanted = new Set(rooms.filter((to) => !this.rooms.has(to)));
    this.head = head;
  }

  onMissed(): void {
    for (const room of this.rooms.values()) room.outdated = true;
    this.reconcile();
  }

  start(): void {
    this.open = true;
    this.reconcile();
  }

  pause(): void {
    this.open = false;
  }

  close(): void {
    this.pause();
    this.rooms.clear();
  }

  private reconcile(): void {
    if (!this.open) return;
    for (const [to, room] of this.rooms) {
      if ((room.lapsed || room.outdated) && !this.outbox.changes(to)) this.rejoin(to, room).catch(this.listener.failed);
    }
    // The last to be put first goes first, so places are freed before the joins need them.
    for (const to of this.unwanted) {
      if (!this.outbox.changes(to)) this.leave(to, undefined, { first: true }).catch(this.listener.failed);
    }
  }

  private async rejoin(to: RoomAddress, room: Room): Promise<void> {
    room.outdated = false;
    await this.settleJoin(to, room, this.outbox.add('join', to, room.payload, { first: true, refresh: !room.lapsed }));
  }

  private async settleJoin(to: RoomAddress, room: Room, answer: Promise<Ack>): Promise<Ack> {
    room.list.expectAnswer();
    try {
      const ack = await answer;
      if (this.rooms.get(to) === room) this.enter(to, room, ack);
      return ack;
    } catch (error) {
      if ((error as SignallingError).code === 'timeout') room.lapsed = true;
      else if (this.rooms.get(to) === room) this.rooms.delete(to);
      throw error;
    } finally {
      this.reconcile();
    }
  }

  private enter(to: RoomAddress, room: Room, ack: Ack): void {
    const before = this.members(to)?.join(' ');
    for (const from of room.list.reset(ack)) {
      this.listener.deliver({ id: ack.id, type: 'leave', from, to, payload: undefined, late: false });
    }
    const members = this.members(to) ?? [];
    if (room.lapsed || (before !== undefined && before !== members.join(' '))) {
      this.listener.rejoined({ room: to, members });
    }
    room.lapsed = false;
    for (const frame of room.held.splice(0)) this.take(frame);
  }
}
