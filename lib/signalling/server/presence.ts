// Joining, leaving and departing. The room's item changes first, then the members are told, and the user's session
// forgets the room last, so a step that a crash cut short is done when it is repeated.

import { randomUUID } from 'node:crypto';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { quote } from '../../routes/text';
import type { Frame } from '../protocol';
import { publishFanOut, publishRollCall } from './jobs';
import { Refusal } from './refusal';
import type { Server } from './server';
import { type Connection, MOST_ROOMS } from './sessions';

/** Gives the other members. */
export async function join(server: Server, who: Connection, room: string, frame: Frame): Promise<string[]> {
  if (!(await server.sessions.addRoom(who.user, room))) {
    throw new Refusal('too-many-rooms', `A user may be in ${MOST_ROOMS} rooms. Leave one first.`);
  }
  const members = await server.rooms.add(room, who);
  if (!members) {
    await server.sessions.dropRoom(who, room);
    // `$disconnect` can be lost, and a quiet room would stay full of members who are gone.
    await publishRollCall(server, room, await server.rooms.members(room));
    throw new Refusal('room-full', `Room ${quote(room)} has its ${server.settings.maxRoomSize} members.`);
  }
  const others = members.filter((user) => user !== who.user);
  await publishFanOut(server, frame, others);
  return others;
}

/** Gives the members who stay. */
export async function leave(server: Server, who: Connection, room: string, frame?: Frame): Promise<string[]> {
  const members = await evict(server, room, who.user, who.connectionId, frame);
  if (!members.includes(who.user)) await server.sessions.dropRoom(who, room);
  return members;
}

export async function evict(
  server: Server,
  room: string,
  user: string,
  connectionId?: string,
  frame: Frame = { id: randomUUID(), type: 'leave', from: `user:${user}`, to: `room:${room}`, payload: undefined },
): Promise<string[]> {
  const members = await server.rooms.remove(room, user, connectionId);
  if (!members.includes(user)) await publishFanOut(server, frame, members);
  return members;
}

export async function scheduleDeparture({ sqs, settings, sessions }: Server, who: Connection): Promise<void> {
  const { departuresUrl: QueueUrl, graceSeconds: DelaySeconds } = settings;
  await sqs.send(new SendMessageCommand({ QueueUrl, DelaySeconds, MessageBody: JSON.stringify({ v: 1, ...who }) }));
  await sessions.setGone(who, true);
}

/** The grace period of a connection is over. */
export async function depart(server: Server, who: Connection): Promise<void> {
  const session = await server.sessions.get(who.user);
  if (session?.connectionId !== who.connectionId) return;
  // API Gateway also says "gone" of a connection that is not yet established.
  const posted = await server.sockets.post(who.connectionId, { type: 'pong', head: session.head });
  if (posted === 'failed') throw new Error('It is unknown whether the connection is open.');
  if (posted === 'sent') await server.sessions.setGone(who, false);
  else await Promise.all([...(session.rooms ?? [])].map((room) => leave(server, who, room)));
}
