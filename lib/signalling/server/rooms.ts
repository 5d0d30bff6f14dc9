// One item for each room. A member is an attribute that holds their connection, so a departure that comes late
// cannot remove someone who has connected again.

import { MEMBER, membersOf, roomKey } from '../../formats/signalling-items';
import type { Connection } from '../../formats/signalling-messages';
import { STATE_TTL_SECONDS } from './sessions';
import { expiresIn, type StateTable } from './state-table';

export interface Roster {
  readonly members: string[];
  /** Goes up with each change, so that a client can tell which of two reports is the newer. */
  readonly revision: number | undefined;
}

const rosterOf = (item: { readonly revision?: number }): Roster => ({
  members: membersOf(item),
  revision: item.revision,
});

export class Rooms {
  constructor(
    private readonly table: StateTable,
    private readonly maxSize: number,
  ) {}

  async members(room: string): Promise<string[]> {
    return (await this.roster(room)).members;
  }

  async roster(room: string): Promise<Roster> {
    return rosterOf((await this.table.get<object>(roomKey(room))) ?? {});
  }

  async connectionOf(room: string, user: string): Promise<string | undefined> {
    return (await this.table.get<Record<string, string>>(roomKey(room)))?.[MEMBER + user];
  }

  /** Gives the members, or `undefined` if the room is full. One who is a member already keeps their connection. */
  async add(room: string, { user, connectionId }: Connection): Promise<Roster | undefined> {
    const added = await this.table.update<object>(roomKey(room), {
      update: 'SET #v = :v, #member = :connectionId, #expires = :expires ADD #size :one, #revision :one',
      condition: 'attribute_not_exists(#member) AND (attribute_not_exists(#size) OR #size < :max)',
      names: { member: MEMBER + user },
      values: { connectionId, one: 1, max: this.maxSize, expires: expiresIn(STATE_TTL_SECONDS) },
    });
    const roster = added ? rosterOf(added) : await this.roster(room);
    return roster.members.includes(user) ? roster : undefined;
  }

  /** Moves a member to this connection. False if the user is not one. */
  async renew(room: string, { user, connectionId }: Connection): Promise<boolean> {
    const renewed = await this.table.update<object>(roomKey(room), {
      update: 'SET #member = :connectionId, #expires = :expires',
      condition: 'attribute_exists(#member)',
      names: { member: MEMBER + user },
      values: { connectionId, expires: expiresIn(STATE_TTL_SECONDS) },
    });
    return renewed !== undefined;
  }

  /** Unless the user is there under a connection other than this one. Gives the members afterwards. */
  async remove(room: string, user: string, connectionId?: string): Promise<Roster> {
    const left = await this.table.update<object>(roomKey(room), {
      update: 'REMOVE #member ADD #size :minusOne, #revision :one',
      condition: connectionId ? '#member = :connectionId' : 'attribute_exists(#member)',
      names: { member: MEMBER + user },
      values: { connectionId, minusOne: -1, one: 1 },
    });
    return left ? rosterOf(left) : this.roster(room);
  }
}
