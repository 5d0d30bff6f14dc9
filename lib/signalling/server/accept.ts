// A client's message. Its id is claimed with a lease, and recorded only once the frame is safe, so a crash between
// the two leaves the id free for the client's resend.

import { ErrorReporter, runOnce } from '../../client/internal';
import type { Ack, ErrorFrame, Frame } from '../../formats/signalling-frames';
import type { Session } from '../../formats/signalling-items';
import { quote } from '../../util/text';
import type { RouteName } from '../settings';
import { type Caller, roomsOf } from './caller';
import { deliver } from './deliver';
import { headersOf, publishFanOut, publishUnmatched } from './jobs';
import { join, leave } from './presence';
import type { ClientMessage } from './read-frame';
import { logError, Refusal } from './refusal';
import type { Server } from './server';

type Answer = Ack | ErrorFrame;

const LEASE_SECONDS = 10;
const reporter = new ErrorReporter('signalling/frames', (error) => logError('Deduplication', error));

export function routeOf({ routes }: Server, frame: Frame): RouteName | undefined {
  return routes.match(headersOf(frame)).routes[0] as RouteName | undefined;
}

/** A repeat gets the first answer. One that comes while the first is in progress gets none. */
export async function accept(
  server: Server,
  caller: Caller,
  session: Session,
  message: ClientMessage,
): Promise<Answer | undefined> {
  const once = { store: server.idempotency, reporter, leaseSeconds: LEASE_SECONDS, retryCompletion: false };
  const outcome = await runOnce(once, `${caller.user} ${message.frame.id}`, new AbortController(), async () =>
    JSON.stringify(await forward(server, caller, session, message)),
  );
  return outcome.state === 'done' ? JSON.parse(String(outcome.result)) : undefined;
}

async function forward(server: Server, caller: Caller, session: Session, message: ClientMessage): Promise<Answer> {
  const { frame, refresh } = message;
  const { id, type, to } = frame;
  const name = to.slice(to.indexOf(':') + 1);
  const ack = { type: 'ack', id } as const;
  const exceptSender = (users: readonly string[]): string[] => users.filter((user) => user !== caller.user);

  switch (routeOf(server, frame)) {
    case 'presence': {
      if (type === 'join' && !caller.mayJoin(name)) {
        throw new Refusal('forbidden', `Your token does not allow room ${quote(name)}.`);
      }
      if (type === 'leave' && !session.rooms?.has(name)) return { ...ack, members: [] };
      const current = type === 'join' && refresh ? await server.rooms.roster(name) : undefined;
      const { members, revision } = current?.members.includes(caller.user)
        ? current
        : await (type === 'join' ? join(server, caller, name, frame) : leave(server, caller, name, { frame }));
      return { ...ack, members: exceptSender(members).map((user) => `user:${user}` as const), revision };
    }
    case 'user':
      await sendDirect(server, caller, session, name, frame);
      return ack;
    case 'room': {
      const members = caller.mayJoin(name) ? await server.rooms.members(name) : [];
      if (!members.includes(caller.user)) throw new Refusal('not-a-member', `Join room ${quote(name)} first.`);
      await publishFanOut(server, frame, server.settings.echo ? members : exceptSender(members));
      return ack;
    }
    case 'broadcast': {
      const members = [...(await roomsOf(server, caller, session)).values()].flat();
      await publishFanOut(server, frame, exceptSender([...new Set(members)]));
      return ack;
    }
    case undefined:
      await publishUnmatched(server, frame);
      return new Refusal('unroutable', whyUnroutable(server, frame)).frame(id);
  }
}

async function sendDirect(server: Server, caller: Caller, session: Session, user: string, frame: Frame): Promise<void> {
  if (server.settings.requireSharedRoom) {
    const rooms = await roomsOf(server, caller, session);
    if (![...rooms.values()].some((members) => members.includes(user))) {
      throw new Refusal('no-shared-room', `You share no room with ${quote(frame.to)}.`);
    }
  }
  const delivery = await deliver(server, user, [frame]);
  if (delivery === 'unknown') throw new Refusal('unknown-user', `${quote(frame.to)} has not connected.`);
  if (delivery === 'full') throw new Refusal('buffer-full', `${quote(frame.to)} has too many frames waiting.`);
}

function whyUnroutable(server: Server, frame: Frame): string {
  const { type, to } = frame;
  if (!routeOf(server, { ...frame, to: 'room:any' })) return `The type ${quote(type)} is not declared.`;
  if (routeOf(server, { ...frame, to: 'broadcast' }))
    return `"to" is ${quote(to)}. Give user:ID, room:ID or broadcast.`;
  return `"to" is ${quote(to)}. A ${type} takes room:ID.`;
}
