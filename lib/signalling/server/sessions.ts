// One item for each user: the newest connection, the ends of the buffer, and where to look for the user's rooms.

import type { Pong } from '../../formats/signalling-frames';
import { type Session, sessionKey } from '../../formats/signalling-items';
import type { Connection } from '../../formats/signalling-messages';
import { expiresIn, type StateTable } from './state-table';

export const MAX_ROOMS = 20;
/** A session and a room are renewed by each connect, which API Gateway forces every two hours. */
export const STATE_TTL_SECONDS = 86_400;
const CURRENT = '#connectionId = :connectionId';

/** When a socket connected, and when its client first did. Both are by API Gateway's clock. */
export interface Arrival {
  readonly connectedAt: number;
  readonly since: number;
}

export function pongOf({ acked, head, dropped = 0 }: Session): Pong {
  return { type: 'pong', after: acked, head, dropped };
}

export class Sessions {
  constructor(
    private readonly table: StateTable,
    private readonly bufferFrames: number,
  ) {}

  /** DynamoDB deletes an expired item up to days late. */
  async get(user: string): Promise<Session | undefined> {
    const session = await this.table.get<Session>(sessionKey(user));
    return session && session.expires > expiresIn(0) ? session : undefined;
  }

  /** Gives the session as it was, or `undefined` if a newer connection or a newer client has it. */
  connect({ user, connectionId }: Connection, { connectedAt, since }: Arrival): Promise<Partial<Session> | undefined> {
    return this.table.update(sessionKey(user), {
      // Positions start at the clock, so those of a new session are above any that a client remembers.
      update: `SET #v = :v, #connectionId = :connectionId, #connectedAt = :connectedAt, #since = :since,
        #expires = :expires, #head = if_not_exists(#head, :connectedAt), #acked = if_not_exists(#acked, :connectedAt),
        #ceiling = if_not_exists(#ceiling, :ceiling) REMOVE #gone`,
      condition: `attribute_not_exists(pk) OR (#connectedAt <= :connectedAt AND
        (attribute_not_exists(#since) OR #since <= :since OR #expires <= :second))`,
      values: {
        connectionId,
        connectedAt,
        since,
        second: expiresIn(0),
        ceiling: connectedAt + this.bufferFrames,
        expires: expiresIn(STATE_TTL_SECONDS),
      },
      old: true,
    });
  }

  async setGone({ user, connectionId }: Connection, gone: boolean): Promise<void> {
    const values = { connectionId, gone };
    await this.table.update(sessionKey(user), { update: 'SET #gone = :gone', condition: CURRENT, values });
  }

  /** False if the user is in too many. */
  async addRoom(user: string, room: string): Promise<boolean> {
    const changed = await this.table.update(sessionKey(user), {
      update: 'ADD #rooms :rooms',
      condition: 'attribute_not_exists(#rooms) OR size(#rooms) < :max OR contains(#rooms, :room)',
      values: { room, rooms: new Set([room]), max: MAX_ROOMS },
    });
    return changed !== undefined;
  }

  async dropRoom({ user, connectionId }: Connection, room: string): Promise<void> {
    const values = { connectionId, rooms: new Set([room]) };
    await this.table.update(sessionKey(user), { update: 'DELETE #rooms :rooms', condition: CURRENT, values });
  }

  /** Gives out the next positions, unless the buffer is full or the user unknown. */
  allocate(user: string, count: number): Promise<Session | undefined> {
    return this.table.update(sessionKey(user), {
      update: 'SET #head = #head + :count, #writtenAt = :now',
      condition: '#head < #ceiling AND #expires > :second',
      values: { count, now: Date.now(), second: expiresIn(0) },
    });
  }

  async countDropped(user: string, count: number): Promise<void> {
    const values = { count };
    await this.table.update(sessionKey(user), {
      update: 'ADD #dropped :count',
      condition: 'attribute_exists(pk)',
      values,
    });
  }

  async acknowledge(user: string, position: number): Promise<void> {
    await this.table.update(sessionKey(user), {
      update: 'SET #acked = :position, #ceiling = :ceiling',
      condition: '#acked < :position AND #head >= :position',
      values: { position, ceiling: position + this.bufferFrames },
    });
  }
}
