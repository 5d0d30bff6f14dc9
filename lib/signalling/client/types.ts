import type { Address, ErrorCode, Frame } from '../../formats/signalling-frames';

/** The part of a WebSocket that the client uses. */
export interface Socket {
  addEventListener(type: 'open' | 'close' | 'error', listener: () => void): void;
  addEventListener(type: 'message', listener: (event: { readonly data: unknown }) => void): void;
  send(text: string): void;
  close(): void;
}

export interface ConnectOptions {
  /** The `url` of the `Signalling` construct. */
  readonly url: string;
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

export interface Received<Payload = unknown> extends Frame<Payload> {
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
  /** The client was away for longer than the grace period, and has joined a room again. */
  rejoined: { readonly room: `room:${string}`; readonly members: readonly `user:${string}`[] };
  /** What no promise can be rejected with. */
  error: SignallingError;
};

export interface SignallingClient<P = Payloads> {
  readonly state: State;
  /** Gives the function that removes the listener. */
  on<Name extends keyof Events<P>>(name: Name, listener: (event: Events<P>[Name]) => void): () => void;
  /** Gives the other members. They get the payload with their `join` event. */
  join(room: `room:${string}`, payload?: unknown): Promise<readonly `user:${string}`[]>;
  leave(room: `room:${string}`): Promise<void>;
  /** Resolves once the server has the message safe. Until then it is sent again, across reconnects too. */
  send<Type extends keyof P & string>(type: Type, to: Address, payload: P[Type]): Promise<void>;
  close(): void;
}

/** The server's codes, and the client's own: `timeout`, `overloaded`, `closed`, `connect-failed`, `missed`. */
export type SignallingErrorCode = ErrorCode | 'timeout' | 'overloaded' | 'closed' | 'connect-failed' | 'missed';

export class SignallingError extends Error {
  override readonly name = 'SignallingError';
  /** For `buffer-full` of a room or a broadcast: who did not get it. */
  readonly users: readonly `user:${string}`[] | undefined;

  constructor(
    readonly code: SignallingErrorCode,
    message: string,
    options: ErrorOptions & { readonly users?: readonly `user:${string}`[] | undefined } = {},
  ) {
    super(message, options);
    this.users = options.users;
  }
}

export type Timer = ReturnType<typeof setTimeout> | undefined;
