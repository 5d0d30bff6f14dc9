// The items of the signalling state table (docs/formats.md).

export const ITEM_VERSION = 1;
/** A room's item has an attribute for each member, named by this and the user's id. */
export const MEMBER = 'user:';

export interface Key {
  readonly pk: string;
  readonly sk: string;
}

export interface Session {
  readonly connectionId: string;
  /** When the client that has this connection first connected. */
  readonly since?: number;
  /** A departure is on its way for this connection. */
  readonly gone?: boolean;
  /** Every room that the user is in, and for a moment perhaps one more. The room's own item decides. */
  readonly rooms?: ReadonlySet<string>;
  /** The last position that was given out, and the last that the user no longer needs. */
  readonly head: number;
  readonly acked: number;
  /** When `head` last moved. */
  readonly writtenAt?: number;
  readonly dropped?: number;
  readonly expires: number;
}

export interface Slot extends Key {
  readonly first: number;
  /** As JSON, from position `first` on. A tombstone has none, and takes one position. */
  readonly frames: readonly string[];
  readonly until: number;
  readonly expires: number;
}

export const sessionKey = (user: string): Key => ({ pk: `user#${user}`, sk: 'session' });
export const roomKey = (room: string): Key => ({ pk: `room#${room}`, sk: 'members' });
export const rateKey = (user: string, window: number): Key => ({ pk: `rate#${user}`, sk: String(window) });
export const slotKey = (user: string, position: number): Key => ({
  pk: `user#${user}`,
  sk: `frames#${String(position).padStart(16, '0')}`,
});

export function membersOf(item: object): string[] {
  return Object.keys(item)
    .flatMap((name) => (name.startsWith(MEMBER) ? name.slice(MEMBER.length) : []))
    .sort();
}
