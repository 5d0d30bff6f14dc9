import type { BufferedFrame, ServerFrame } from '../../formats/signalling-frames';
import type { Session } from '../../formats/signalling-items';
import { scheduleDeparture } from './presence';
import type { Server } from './server';
import { pongOf } from './sessions';

export type Delivery = 'stored' | 'full' | 'unknown';

/** Stores first, then posts: a post to a half-open socket succeeds, and is lost. */
export async function deliver(server: Server, user: string, frames: readonly BufferedFrame[]): Promise<Delivery> {
  const session = await server.buffers.store(user, frames);
  if (typeof session === 'string') return session;
  const first = session.head - frames.length + 1;
  const delivered = frames.map((frame, at) => ({ ...frame, position: first + at }));
  await post(server, user, session, delivered);
  return 'stored';
}

/** Tells a user how far their buffer goes, and so finds out whether they are there. */
export async function sendPong(server: Server, user: string): Promise<Delivery> {
  const session = await server.sessions.get(user);
  if (session) await post(server, user, session, [pongOf(session)]);
  return session ? 'stored' : 'unknown';
}

async function post(server: Server, user: string, session: Session, frames: readonly ServerFrame[]): Promise<void> {
  const { connectionId, gone } = session;
  const posted = await server.sockets.postAll(connectionId, frames);
  if (posted === 'gone' && !gone) await scheduleDeparture(server, { user, connectionId });
}
