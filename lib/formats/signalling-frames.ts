// The frames on a socket (docs/signalling-protocol.md). Browsers load this file.

/** Leaves room, within API Gateway's 32 KB, for what the server adds. */
export const MAX_FRAME_BYTES = 30_000;

export const PRESENCE_TYPES: readonly string[] = ['join', 'leave'];
export const MESSAGE_TYPES: readonly string[] = ['offer', 'answer', 'ice-candidate'];
/** The protocol's own frames, and the client's own events. */
export const RESERVED_TYPES: readonly string[] = [
  ...['ack', 'error', 'ping', 'pong', 'resume', 'resumed', 'received'],
  ...['state', 'rejoined'],
];

export type UserAddress = `user:${string}`;
export type RoomAddress = `room:${string}`;
export type Address = UserAddress | RoomAddress | 'broadcast';

export type ErrorCode =
  | 'invalid-frame'
  | 'too-large'
  | 'unroutable'
  | 'forbidden'
  | 'not-a-member'
  | 'no-shared-room'
  | 'unknown-user'
  | 'room-full'
  | 'too-many-rooms'
  | 'buffer-full'
  | 'rate-limited'
  | 'replaced'
  | 'try-again';

export interface Frame<Payload = unknown> {
  readonly id: string;
  readonly type: string;
  /** Set by the server. */
  readonly from: UserAddress;
  readonly to: Address;
  readonly payload: Payload;
  readonly stream?: string | undefined;
  readonly seq?: number | undefined;
  /** On a join or a leave: how often the room's members have changed. Set by the server. */
  readonly revision?: number | undefined;
}

export interface Ack {
  readonly type: 'ack';
  readonly id: string;
  /** For a join: the others in the room. */
  readonly members?: readonly UserAddress[];
  /** The room's revision at which those were its members. */
  readonly revision?: number | undefined;
}

export interface ErrorFrame {
  readonly type: 'error';
  readonly id?: string | undefined;
  readonly code: ErrorCode;
  readonly message: string;
  /** Present where the same frame may succeed later. */
  readonly retryAfterMs?: number;
  /** For `buffer-full`: who did not get it. */
  readonly users?: readonly UserAddress[];
}

/** Inclusive. */
export type Range = readonly [first: number, last: number];

/** Where a user's buffer stands. */
export interface BufferState {
  /** Nothing up to this position will come. */
  readonly after: number;
  /** The newest position. */
  readonly head: number;
  /** How many frames to rooms and broadcasts have found the buffer full. They have no position. */
  readonly dropped: number;
}

export interface Resumed extends BufferState {
  readonly type: 'resumed';
  /** Later positions that will not come either. */
  readonly skipped: readonly Range[];
  /** Some of those held a frame. Others never did, or did until over a minute ago. */
  readonly expired: boolean;
  readonly rooms: readonly RoomAddress[];
  /** When this client first connected. It gives that with each reconnect, so that it replaces no newer client. */
  readonly since?: number | undefined;
}

export interface Pong extends BufferState {
  readonly type: 'pong';
}

/** What a user's buffer holds. */
export type BufferedFrame = Frame | ErrorFrame;
export type Delivered = BufferedFrame & { readonly position: number };
export type ServerFrame = Ack | ErrorFrame | Resumed | Pong | Delivered;
