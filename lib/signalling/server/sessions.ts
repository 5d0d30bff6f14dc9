// One item for each user: the newest connection, the ends of the buffer, and where to look for the user's rooms.

import type { Pong } from '../protocol';
import { expiresIn, type Items, type Key } from './items';

export interface Session {
  readonly connectionId: string;
  /** A departure is on its way for this connection. */
  readonly gone?: boolean;
  /** Every room that the user is in, and for a moment perhaps one more. The room's own item decides. */
  readonly rooms?: ReadonlySet<string>;
  /** The last position that was given out, and the last that the user no longer needs. */
  readonly head: number;
  readonly acked: number;
  /** When `head` last moved. */
  readonly writtenAt?: number;
  readonly dropped?: number;
  readonly expires: number;
}

export interface Connection {
  readonly user: string;
  readonly connectionId: string;
}

export const MAX_ROOMS = 20;
/** A session and a room are renewed by each connect, which API Gateway forces every two hours. */
export const STATE_SECONDS = 86_400;
const CURRENT = '#connectionId = :connectionId';

const keyOf = (user: string): Key => ({ pk: `user#${user}`, sk: 'session' });

export function pongOf({ acked, head, dropped = 0 }: Session): Pong {
  return { type: 'pong', after: acked, head, dropped };
}

export class Sessions {
  constructor(
    private readonly items: Items,
    private readonly bufferFrames: number,
  ) {}

  /** DynamoDB deletes an expired item up to days late. */
  async get(user: string): Promise<Session | undefined> {
    const session = await this.items.get<Session>(keyOf(user));
    return session && session.expires > expiresIn(0) ? session : undefined;
  }

  /** Gives the session as it was, or `undefined` if a newer connection has it. */
  connect({ user, connectionId }: Connection, connectedAt: number): Promise<Partial<Session> | undefined> {
    return this.items.change(keyOf(user), {
      // Positions start at the clock, so those of a new session are above any that a client remembers.
      update: `SET #v = :v, #connectionId = :connectionId, #connectedAt = :connectedAt, #expires = :expires,
        #head = if_not_exists(#head, :now), #acked = if_not_exists(#acked, :now),
        #ceiling = if_not_exists(#ceiling, :ceiling) REMOVE #gone`,
      condition: 'attribute_not_exists(pk) OR #connectedAt <= :connectedAt',
      values: {
        v: 1,
        connectionId,
        connectedAt,
        now: connectedAt,
        ceiling: connectedAt + this.bufferFrames,
        expires: expiresIn(STATE_SECONDS),
      },
      old: true,
    });
  }

  async setGone({ user, connectionId }: Connection, gone: boolean): Promise<void> {
    const values = { connectionId, gone };
    await this.items.change(keyOf(user), { update: 'SET #gone = :gone', condition: CURRENT, values });
  }

  /** False if the user is in too many. */
  async addRoom(user: string, room: string): Promise<boolean> {
    const changed = await this.items.change(keyOf(user), {
      update: 'ADD #rooms :rooms',
      condition: 'attribute_not_exists(#rooms) OR size(#rooms) < :most OR contains(#rooms, :room)',
      values: { room, rooms: new Set([room]), most: MAX_ROOMS },
    });
    return changed !== undefined;
  }

  async dropRoom({ user, connectionId }: Connection, room: string): Promise<void> {
    const values = { connectionId, rooms: new Set([room]) };
    await this.items.change(keyOf(user), { update: 'DELETE #rooms :rooms', condition: CURRENT, values });
  }

  /** Gives out the next positions, unless the buffer is full or the user unknown. */
  allocate(user: string, count: number): Promise<Session | undefined> {
    return this.items.change(keyOf(user), {
      update: 'SET #head = #head + :count, #writtenAt = :now',
      condition: '#head < #ceiling AND #expires > :second',
      values: { count, now: Date.now(), second: expiresIn(0) },
    });
  }

  async countDropped(user: string, count: number): Promise<void> {
    const values = { count };
    await this.items.change(keyOf(user), { update: 'ADD #dropped :count', condition: 'attribute_exists(pk)', values });
  }

  async acknowledge(user: string, position: number): Promise<void> {
    await this.items.change(keyOf(user), {
      update: 'SET #acked = :position, #ceiling = :ceiling',
      condition: '#acked < :position AND #head >= :position',
      values: { position, ceiling: position + this.bufferFrames },
    });
  }
}
