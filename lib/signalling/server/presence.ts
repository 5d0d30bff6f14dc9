// Joining, leaving and departing. The room's item changes first, then the members are told, and the user's session
// forgets the room last, so a step that a crash cut short is done when it is repeated.

import { randomUUID } from 'node:crypto';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import type { Frame } from '../../formats/signalling-frames';
import { type Connection, encodeMessage } from '../../formats/signalling-messages';
import { digest } from '../../util/digest';
import { quote } from '../../util/text';
import { publishFanOut, publishPresenceCheck } from './jobs';
import { REPLACED, Refusal } from './refusal';
import type { Roster } from './rooms';
import type { Server } from './server';
import { MAX_ROOMS, pongOf } from './sessions';

export async function join(server: Server, connection: Connection, room: string, frame: Frame): Promise<Roster> {
  if (!(await server.sessions.addRoom(connection.user, room))) {
    throw new Refusal('too-many-rooms', `A user may be in ${MAX_ROOMS} rooms. Leave one first.`);
  }
  const roster = await server.rooms.add(room, connection);
  if (!roster) {
    await server.sessions.dropRoom(connection, room);
    // `$disconnect` can be lost, and a quiet room would stay full of members who are gone.
    await publishPresenceCheck(server, room, await server.rooms.members(room));
    throw new Refusal('room-full', `Room ${quote(room)} has its ${server.settings.maxRoomSize} members.`);
  }
  if ((await server.sessions.get(connection.user))?.connectionId !== connection.connectionId) {
    // The user connected again meanwhile, and that did not carry this room over. The new socket gets to repeat the join.
    await evict(server, room, connection.user, { connectionId: connection.connectionId });
    throw REPLACED;
  }
  const others = roster.members.filter((user) => user !== connection.user);
  await publishFanOut(server, { ...frame, revision: roster.revision }, others);
  return roster;
}

interface Eviction {
  /** Only if the room has the user under this connection. */
  readonly connectionId?: string | undefined;
  /** What the members are told, where it is not a `leave` with a new id. */
  readonly frame?: Partial<Frame>;
}

/** Gives the members who stay. */
export async function leave(server: Server, connection: Connection, room: string, eviction: Eviction): Promise<Roster> {
  const roster = await evict(server, room, connection.user, eviction);
  if (!roster.members.includes(connection.user)) await server.sessions.dropRoom(connection, room);
  return roster;
}

export async function evict(server: Server, room: string, user: string, eviction: Eviction = {}): Promise<Roster> {
  const { members, revision } = await server.rooms.remove(room, user, eviction.connectionId);
  const frame = { id: randomUUID(), type: 'leave', to: `room:${room}`, payload: undefined, from: `user:${user}` };
  if (!members.includes(user)) await publishFanOut(server, { ...frame, ...eviction.frame, revision } as Frame, members);
  return { members, revision };
}

/** A connection departs from a room once, so its id can be the same whoever tells of it, and however often. */
export function departureFrame(connectionId: string | undefined, room: string): Partial<Frame> {
  return { id: digest([connectionId, room]) };
}

export async function scheduleDeparture({ sqs, settings, sessions }: Server, connection: Connection): Promise<void> {
  const { departuresUrl: QueueUrl, graceSeconds: DelaySeconds } = settings;
  await sqs.send(new SendMessageCommand({ QueueUrl, DelaySeconds, MessageBody: encodeMessage(connection) }));
  await sessions.setGone(connection, true);
}

/** The grace period of a connection is over. */
export async function depart(server: Server, connection: Connection): Promise<void> {
  const { sessions, rooms, sockets } = server;
  const session = await sessions.get(connection.user);
  if (session?.connectionId !== connection.connectionId) return;
  // API Gateway also says "gone" of a connection that is not yet established.
  const posted = await sockets.post(connection.connectionId, pongOf(session));
  if (posted === 'failed') throw new Error('It is unknown whether the connection is open.');
  if (posted === 'sent') return sessions.setGone(connection, false);

  const departFrom = async (room: string): Promise<void> => {
    // After a connect that failed half-way, a room can hold an older connection. A newer one changes the session first.
    const connectionId = (await rooms.connectionOf(room, connection.user)) ?? connection.connectionId;
    if ((await sessions.get(connection.user))?.connectionId !== connection.connectionId) return;
    await leave(server, connection, room, { connectionId, frame: departureFrame(connection.connectionId, room) });
  };
  await Promise.all([...(session.rooms ?? [])].map(departFrom));
}
