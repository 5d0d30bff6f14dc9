import type { Address, ErrorCode, Frame, RoomAddress, UserAddress } from '../../formats/signalling-frames';

/** The part of a WebSocket that the client uses. */
export interface Socket {
  addEventListener(type: 'open' | 'close' | 'error', listener: () => void): void;
  addEventListener(type: 'message', listener: (event: { readonly data: unknown }) => void): void;
  send(text: string): void;
  close(): void;
}

export interface ConnectOptions {
  /** The `url` of the `Signalling` construct. A function is called before every connect, for a server that can move. */
  readonly url: string | (() => string | Promise<string>);
  /** Called before every connect, so that it can give a fresh one. */
  readonly token: () => string | Promise<string>;
  /** @default - the global one. Node 20 has none: give that of `ws`. */
  readonly WebSocket?: new (
    url: string,
  ) => Socket;
  /**
   * After this much silence the client pings.
   * @default 30000
   */
  readonly keepAliveMs?: number;
  /**
   * A socket that owes an answer for this long is given up. A frame is sent again after a third of it.
   * @default 10000
   */
  readonly answerMs?: number;
  /**
   * How long a message waits for an earlier one of its sender. Keep it above the time to a resend.
   * @default 5000
   */
  readonly gapMs?: number;
}

export interface Received<Payload = unknown> extends Omit<Frame<Payload>, 'revision'> {
  /** Later messages of its sender have been delivered already. */
  readonly late: boolean;
}

/** Payloads by type. Give your own, with `RTCSessionDescriptionInit` and the types that you declared. */
export interface Payloads {
  offer: unknown;
  answer: unknown;
  'ice-candidate': unknown;
}

export type State = 'connecting' | 'open' | 'closed';

export type Events<P> = { [Type in keyof P]: Received<P[Type]> } & {
  join: Received;
  leave: Received;
  state: State;
  /** The client has joined a room again, after a long absence or a timeout, or has corrected its member list. */
  rejoined: { readonly room: RoomAddress; readonly members: readonly UserAddress[] };
  /** What no promise can be rejected with. */
  error: SignallingError;
};

export interface SignallingClient<P = Payloads> {
  readonly state: State;
  /** Gives the function that removes the listener. */
  on<Name extends keyof Events<P>>(name: Name, listener: (event: Events<P>[Name]) => void): () => void;
  /** Gives the other members. They get the payload with their `join` event. After a `timeout` it is repeated. */
  join(room: RoomAddress, payload?: unknown): Promise<readonly UserAddress[]>;
  leave(room: RoomAddress): Promise<void>;
  /** The other members, sorted, as the client last knew them. `undefined` unless it has joined the room. */
  members(room: RoomAddress): readonly UserAddress[] | undefined;
  /** Resolves once the server has the message safe. Until then it is sent again, across reconnects too. */
  send<Type extends keyof P & string>(type: Type, to: Address, payload: P[Type]): Promise<void>;
  close(): void;
}

/** The server's codes, and the client's own: `timeout`, `overloaded`, `closed`, `connect-failed`, `missed`. */
export type SignallingErrorCode = ErrorCode | 'timeout' | 'overloaded' | 'closed' | 'connect-failed' | 'missed';

export class SignallingError extends Error {
  override readonly name = 'SignallingError';
  /** For `buffer-full` of a room or a broadcast: who did not get it. */
  readonly users: readonly UserAddress[] | undefined;

  constructor(
    readonly code: SignallingErrorCode,
    message: string,
    options: ErrorOptions & { readonly users?: readonly UserAddress[] | undefined } = {},
  ) {
    super(message, options);
    this.users = options.users;
  }
}

export type Timer = ReturnType<typeof setTimeout> | undefined;
