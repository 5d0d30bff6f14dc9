// Joining, leaving and departing. The room's item changes first, then the members are told, and the user's session
// forgets the room last, so a step that a crash cut short is done when it is repeated.

import { randomUUID } from 'node:crypto';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { digest } from '../../util/digest';
import { quote } from '../../util/text';
import type { Frame } from '../protocol';
import { publishFanOut, publishRollCall } from './jobs';
import { REPLACED, Refusal } from './refusal';
import type { Server } from './server';
import { type Connection, MAX_ROOMS, pongOf } from './sessions';

/** Gives the other members. */
export async function join(server: Server, who: Connection, room: string, frame: Frame): Promise<string[]> {
  if (!(await server.sessions.addRoom(who.user, room))) {
    throw new Refusal('too-many-rooms', `A user may be in ${MAX_ROOMS} rooms. Leave one first.`);
  }
  const members = await server.rooms.add(room, who);
  if (!members) {
    await server.sessions.dropRoom(who, room);
    // `$disconnect` can be lost, and a quiet room would stay full of members who are gone.
    await publishRollCall(server, room, await server.rooms.members(room));
    throw new Refusal('room-full', `Room ${quote(room)} has its ${server.settings.maxRoomSize} members.`);
  }
  if ((await server.sessions.get(who.user))?.connectionId !== who.connectionId) {
    // The user connected again meanwhile, and that did not carry this room over. The new socket gets to repeat the join.
    await evict(server, room, who.user, { connectionId: who.connectionId });
    throw REPLACED;
  }
  const others = members.filter((user) => user !== who.user);
  await publishFanOut(server, frame, others);
  return others;
}

interface Eviction {
  /** Only if the room has the user under this connection. */
  readonly connectionId?: string | undefined;
  /** What the members are told, where it is not a `leave` with a new id. */
  readonly frame?: Partial<Frame>;
}

/** Gives the members who stay. */
export async function leave(server: Server, who: Connection, room: string, eviction: Eviction): Promise<string[]> {
  const members = await evict(server, room, who.user, eviction);
  if (!members.includes(who.user)) await server.sessions.dropRoom(who, room);
  return members;
}

export async function evict(server: Server, room: string, user: string, eviction: Eviction = {}): Promise<string[]> {
  const members = await server.rooms.remove(room, user, eviction.connectionId);
  const frame: Frame = {
    id: randomUUID(),
    type: 'leave',
    to: `room:${room}`,
    payload: undefined,
    from: `user:${user}`,
  };
  if (!members.includes(user)) await publishFanOut(server, { ...frame, ...eviction.frame }, members);
  return members;
}

/** A connection departs from a room once, so its id can be the same whoever tells of it, and however often. */
export function departureFrame(connectionId: string | undefined, room: string): Partial<Frame> {
  return { id: digest([connectionId, room]) };
}

export async function scheduleDeparture({ sqs, settings, sessions }: Server, who: Connection): Promise<void> {
  const { departuresUrl: QueueUrl, graceSeconds: DelaySeconds } = settings;
  await sqs.send(new SendMessageCommand({ QueueUrl, DelaySeconds, MessageBody: JSON.stringify({ v: 1, ...who }) }));
  await sessions.setGone(who, true);
}

/** The grace period of a connection is over. */
export async function depart(server: Server, who: Connection): Promise<void> {
  const { sessions, rooms, sockets } = server;
  const session = await sessions.get(who.user);
  if (session?.connectionId !== who.connectionId) return;
  // API Gateway also says "gone" of a connection that is not yet established.
  const posted = await sockets.post(who.connectionId, pongOf(session));
  if (posted === 'failed') throw new Error('It is unknown whether the connection is open.');
  if (posted === 'sent') return sessions.setGone(who, false);

  const departFrom = async (room: string): Promise<void> => {
    // After a connect that failed half-way, a room can hold an older connection. A newer one changes the session first.
    const connectionId = (await rooms.connectionOf(room, who.user)) ?? who.connectionId;
    if ((await sessions.get(who.user))?.connectionId !== who.connectionId) return;
    await leave(server, who, room, { connectionId, frame: departureFrame(who.connectionId, room) });
  };
  await Promise.all([...(session.rooms ?? [])].map(departFrom));
}
