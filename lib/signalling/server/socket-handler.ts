import type { APIGatewayEventWebsocketRequestContextV2 } from 'aws-lambda';
import type { ServerFrame } from '../../formats/signalling-frames';
import type { Session } from '../../formats/signalling-items';
import { accept, routeOf } from './accept';
import { type Authorized, type Caller, callerOf, roomsOf } from './caller';
import { departureFrame, leave, scheduleDeparture } from './presence';
import type { Cost } from './rate-limiter';
import { type Incoming, readFrame } from './read-frame';
import { countRefused, logError, REPLACED, Refusal } from './refusal';
import type { Server } from './server';
import { type Arrival, pongOf } from './sessions';

interface SocketEvent {
  readonly requestContext: APIGatewayEventWebsocketRequestContextV2 & { readonly authorizer?: Authorized };
  readonly queryStringParameters?: { readonly since?: string } | null;
  readonly body?: string;
}

export type SocketHandler = (event: SocketEvent) => Promise<{ statusCode: number }>;

/** A replay is up to 200 posts. */
const RESUME_COST = 10;
const TRY_AGAIN = new Refusal('try-again', 'The server failed. Send the frame again.', 1000);

export function socketHandler(server: Server): SocketHandler {
  return async ({ requestContext, queryStringParameters: query, body = '' }) => {
    const { eventType, connectionId, connectedAt, authorizer } = requestContext;
    const caller = callerOf(connectionId, authorizer);
    if (eventType === 'CONNECT') {
      return { statusCode: (await connect(server, caller, arrivalOf(connectedAt, query?.since))) ? 200 : 409 };
    }
    if (eventType === 'MESSAGE') await receive(server, caller, readFrame(body, caller.user));
    else if ((await server.sessions.get(caller.user))?.connectionId === connectionId) {
      await scheduleDeparture(server, { user: caller.user, connectionId });
    }
    return { statusCode: 200 };
  };
}

/** A client with no valid `since` is new. None can claim a later one, which would shut out the clients after it. */
function arrivalOf(connectedAt: number, since = ''): Arrival {
  return { connectedAt, since: /^\d+$/.test(since) ? Math.min(Number(since), connectedAt) : connectedAt };
}

/** Whether to accept the socket. It cannot be posted to before this returns. */
async function connect(server: Server, caller: Caller, arrival: Arrival): Promise<boolean> {
  const { sessions, rooms, sockets } = server;
  const before = await sessions.connect(caller, arrival);
  // A browser cannot see why a handshake was refused. So an older client is let in, and its first frame gets `replaced`.
  if (!before) return arrival.since < ((await sessions.get(caller.user))?.since ?? 0);
  const moveMembership = async (room: string): Promise<void> => {
    if ((await rooms.renew(room, caller)) && caller.mayJoin(room)) return;
    const frame = departureFrame(before.connectionId, room);
    await leave(server, caller, room, { connectionId: caller.connectionId, frame });
  };
  try {
    await Promise.all([...(before.rooms ?? [])].map(moveMembership));
  } catch (error) {
    // The session is this connection's now, and no `$disconnect` will come for it.
    await scheduleDeparture(server, { user: caller.user, connectionId: caller.connectionId });
    throw error;
  }
  const older = before.connectionId;
  if (older && older !== caller.connectionId && (await sockets.post(older, REPLACED.frame())) !== 'gone') {
    await sockets.close(older);
  }
  return true;
}

async function receive(server: Server, caller: Caller, incoming: Incoming): Promise<void> {
  const post = (frame: ServerFrame): Promise<unknown> => server.sockets.post(caller.connectionId, frame);
  try {
    await server.rate.charge(caller.user, costOf(server, incoming));
    const answer = await answerTo(server, caller, incoming);
    if (answer) await post(answer);
  } catch (error) {
    const refusal = error instanceof Refusal ? error : TRY_AGAIN;
    if (refusal === TRY_AGAIN) logError('A frame failed', error);
    countRefused(server.settings.name, refusal.code);
    await post(refusal.frame(incoming.id));
  }
}

function costOf(server: Server, incoming: Incoming): Cost {
  const throughRouter = incoming.kind === 'message' && routeOf(server, incoming.frame) !== 'user';
  return { frames: incoming.kind === 'resume' ? RESUME_COST : 1, fanOuts: Number(throughRouter) };
}

async function answerTo(server: Server, caller: Caller, incoming: Incoming): Promise<ServerFrame | undefined> {
  if (incoming.kind === 'invalid') throw incoming.refusal;
  if (incoming.kind === 'received') return void (await server.sessions.acknowledge(caller.user, incoming.position));
  const session = await server.sessions.get(caller.user);
  if (session?.connectionId !== caller.connectionId) throw REPLACED;
  if (incoming.kind === 'message') return accept(server, caller, session, incoming);
  if (incoming.kind === 'ping') return pongOf(session);
  incoming.kind satisfies 'resume';
  return resume(server, caller, session, incoming.position);
}

async function resume(server: Server, caller: Caller, session: Session, position: number): Promise<ServerFrame> {
  const { head, acked } = session;
  const after = position > head ? acked : Math.max(position, acked);
  const [{ frames, ...gaps }, rooms] = await Promise.all([
    server.buffers.replay(caller.user, after, head),
    roomsOf(server, caller, session),
    after > acked && server.sessions.acknowledge(caller.user, after),
  ]);
  await server.sockets.postAll(caller.connectionId, frames);
  const addresses = [...rooms.keys()].map((room) => `room:${room}` as const);
  return { ...pongOf(session), type: 'resumed', after, ...gaps, rooms: addresses, since: session.since };
}
