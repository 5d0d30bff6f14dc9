// One item for each room. A member is an attribute that holds their connection, so a departure that comes late
// cannot remove someone who has connected again.

import { expiresIn, type Items, type Key } from './items';
import { type Connection, STATE_SECONDS } from './sessions';

const MEMBER = 'user:';

const keyOf = (room: string): Key => ({ pk: `room#${room}`, sk: 'members' });

export class Rooms {
  constructor(
    private readonly items: Items,
    private readonly maxSize: number,
  ) {}

  async members(room: string): Promise<string[]> {
    return membersOf((await this.items.get<object>(keyOf(room))) ?? {});
  }

  async connectionOf(room: string, user: string): Promise<string | undefined> {
    return (await this.items.get<Record<string, string>>(keyOf(room)))?.[MEMBER + user];
  }

  /** Gives the members, or `undefined` if the room is full. One who is a member already keeps their connection. */
  async add(room: string, { user, connectionId }: Connection): Promise<string[] | undefined> {
    const added = await this.items.change<object>(keyOf(room), {
      update: 'SET #v = :one, #member = :connectionId, #expires = :expires ADD #size :one',
      condition: 'attribute_not_exists(#member) AND (attribute_not_exists(#size) OR #size < :most)',
      names: { member: MEMBER + user },
      values: { connectionId, one: 1, most: this.maxSize, expires: expiresIn(STATE_SECONDS) },
    });
    const members = added ? membersOf(added) : await this.members(room);
    return members.includes(user) ? members : undefined;
  }

  /** Moves a member to this connection. False if the user is not one. */
  async renew(room: string, { user, connectionId }: Connection): Promise<boolean> {
    const renewed = await this.items.change<object>(keyOf(room), {
      update: 'SET #member = :connectionId, #expires = :expires',
      condition: 'attribute_exists(#member)',
      names: { member: MEMBER + user },
      values: { connectionId, expires: expiresIn(STATE_SECONDS) },
    });
    return renewed !== undefined;
  }

  /** Unless the user is there under a connection other than this one. Gives the members afterwards. */
  async remove(room: string, user: string, connectionId?: string): Promise<string[]> {
    const left = await this.items.change<object>(keyOf(room), {
      update: 'REMOVE #member ADD #size :minusOne',
      condition: connectionId ? '#member = :connectionId' : 'attribute_exists(#member)',
      names: { member: MEMBER + user },
      values: { connectionId, minusOne: -1 },
    });
    return left ? membersOf(left) : this.members(room);
  }
}

function membersOf(item: object): string[] {
  return Object.keys(item)
    .flatMap((name) => (name.startsWith(MEMBER) ? name.slice(MEMBER.length) : []))
    .sort();
}
