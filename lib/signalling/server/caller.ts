import type { Session } from '../../formats/signalling-items';
import type { Connection } from '../../formats/signalling-messages';
import { wildcardMatcher } from '../../routes/strings';
import { isName } from './read-frame';
import type { Server } from './server';

export interface Caller extends Connection {
  mayJoin(room: string): boolean;
}

/** What an authorizer returned: the user, and a JSON array of room patterns. */
export interface Authorized {
  readonly principalId?: unknown;
  readonly rooms?: string;
}

export function callerOf(connectionId: string, { principalId: user, rooms = '[]' }: Authorized = {}): Caller {
  if (!isName(user)) throw new Error("The authorizer's principalId is missing, or cannot be a user's id.");
  let allowed: ((room: string) => boolean)[];
  try {
    allowed = (JSON.parse(rooms) as string[]).map(wildcardMatcher);
  } catch {
    throw new Error("The authorizer's context.rooms must be a JSON array of strings.");
  }
  return { user, connectionId, mayJoin: (room) => allowed.some((matches) => matches(room)) };
}

/** The members of each room that the caller is in, and may be in. */
export async function roomsOf(server: Server, caller: Caller, session: Session): Promise<Map<string, string[]>> {
  const names = [...(session.rooms ?? [])].filter(caller.mayJoin);
  const rooms = await Promise.all(names.map(async (room) => [room, await server.rooms.members(room)] as const));
  return new Map(rooms.filter(([, members]) => members.includes(caller.user)));
}
