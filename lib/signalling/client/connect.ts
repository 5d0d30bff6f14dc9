import type {
  Address,
  BufferedFrame,
  ErrorFrame,
  Resumed,
  RoomAddress,
  ServerFrame,
  UserAddress,
} from '../../formats/signalling-frames';
import { Inbox } from './inbox';
import { Memberships } from './memberships';
import { Outbox } from './outbox';
import { parseUrl, ReconnectingSocket } from './reconnecting-socket';
import { Sequencer } from './sequencer';
import { type ConnectOptions, type Payloads, type SignallingClient, SignallingError, type State } from './types';

type Listener = (event: never) => void;

const MAX_TIMER_MILLIS = 2 ** 31 - 1;

/** Connects at once, and stays connected until `close`, or until a newer client of the same user connects. */
export function connect<P = Payloads>(options: ConnectOptions): SignallingClient<P> {
  return new Client(options) as SignallingClient<P>;
}

class Client {
  state: State = 'connecting';
  private readonly listeners = new Map<PropertyKey, Set<Listener>>();
  /** Why the client is closed. */
  private cause: SignallingError | undefined;
  private readonly memberships: Memberships;
  private readonly socket: ReconnectingSocket;
  private readonly outbox: Outbox;
  private readonly inbox: Inbox;
  private readonly sequencer: Sequencer;

  constructor(options: ConnectOptions) {
    const { url, token, keepAliveMs = 30_000, answerMs = 10_000, gapMs = 5000 } = options;
    const { WebSocket = (globalThis as Pick<ConnectOptions, 'WebSocket'>).WebSocket } = options;
    if (typeof url !== 'function') parseUrl(url);
    if (typeof token !== 'function') throw new TypeError('token must be a function, which gives a fresh token.');
    if (!WebSocket) throw new TypeError('There is no global WebSocket here. Give the one of the ws package.');
    checkMillis('keepAliveMs', keepAliveMs, 1);
    checkMillis('answerMs', answerMs, 1);
    checkMillis('gapMs', gapMs, 0);

    this.sequencer = new Sequencer((frame) => this.memberships.take(frame), gapMs);
    this.outbox = new Outbox((text) => this.socket.send(text), answerMs / 3);
    this.memberships = new Memberships(this.outbox, {
      deliver: (frame) => this.emit(frame.type, frame),
      rejoined: (event) => this.emit('rejoined', event),
      failed: (error) => this.emit('error', error),
    });
    this.inbox = new Inbox(
      {
        resume: (position) => this.socket.send(JSON.stringify({ type: 'resume', position })),
        ack: (position) => this.socket.send(JSON.stringify({ type: 'received', position }), { answered: false }),
        deliver: (frame) => (isError(frame) ? this.emit('error', errorOf(frame)) : this.sequencer.take(frame)),
        missed: () => {
          this.memberships.onMissed();
          this.emit('error', new SignallingError('missed', 'Some messages expired, or found no room.'));
        },
      },
      answerMs / 3,
    );
    this.socket = new ReconnectingSocket(
      { url, token, WebSocket, keepAliveMs, answerMs },
      {
        onOpen: () => this.inbox.start(),
        onFrame: (frame) => this.receive(frame),
        onFatal: (error) => this.fail(error),
        onClose: (error) => {
          this.memberships.pause();
          this.outbox.pause();
          this.inbox.stop();
          this.enter('connecting');
          if (error) this.emit('error', error);
        },
      },
    );
  }

  on(name: PropertyKey, listener: Listener): () => void {
    const listeners = this.listeners.get(name) ?? new Set();
    this.listeners.set(name, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  async join(room: RoomAddress, payload?: unknown): Promise<readonly UserAddress[]> {
    this.checkOpen();
    return this.memberships.join(room, payload);
  }

  async leave(room: RoomAddress): Promise<void> {
    this.checkOpen();
    await this.memberships.leave(room);
  }

  members(room: RoomAddress): readonly UserAddress[] | undefined {
    return this.memberships.members(room);
  }

  async send(type: string, to: Address, payload: unknown): Promise<void> {
    this.checkOpen();
    if (type === 'join' || type === 'leave') await this.memberships[type](to as RoomAddress, payload);
    else await this.outbox.add(type, to, payload);
  }

  close(): void {
    this.end(closedError());
  }

  private checkOpen(): void {
    if (this.state === 'closed') throw closedError(this.cause);
  }

  /** API Gateway's own error frames have no type. What they are about is sent again in time. */
  private receive(frame: ServerFrame): void {
    if ('position' in frame) this.inbox.take(frame);
    else if (frame.type === 'resumed') this.resume(frame);
    else if (frame.type === 'pong') this.inbox.onPong(frame);
    else if (frame.type === 'ack') this.outbox.settle(frame);
    else if (frame.type === 'error' && frame.code === 'replaced') {
      // Connecting again would only replace the other in turn.
      this.fail(errorOf(frame));
    } else if (frame.type === 'error' && !this.outbox.settle(frame) && !frame.id && !frame.retryAfterMs) {
      this.emit('error', errorOf(frame));
    }
  }

  private resume(frame: Resumed): void {
    this.socket.since = frame.since;
    const isNewSocket = this.state === 'connecting';
    if (isNewSocket) this.memberships.onResume(frame);
    this.inbox.onResume(frame);
    if (!isNewSocket) return;
    this.memberships.start();
    this.outbox.start(frame.rooms);
    this.enter('open');
  }

  private fail(error: SignallingError): void {
    this.cause = error;
    this.emit('error', error);
    this.end(error);
  }

  private end(error: SignallingError): void {
    this.socket.close();
    this.memberships.close();
    this.inbox.stop();
    this.sequencer.close();
    this.outbox.close(error);
    this.enter('closed');
    this.listeners.clear();
  }

  private enter(state: State): void {
    if (state === this.state) return;
    this.state = state;
    this.emit('state', state);
  }

  /** Each listener runs by itself, so one that throws or closes the client interrupts nothing here. */
  private emit(name: string, event: unknown): void {
    for (const listener of this.listeners.get(name) ?? []) queueMicrotask(() => listener(event as never));
  }
}

/** A timer that is given NaN or too long a time fires at once. */
function checkMillis(name: string, value: number, min: number): void {
  if (value >= min && value <= MAX_TIMER_MILLIS) return;
  throw new RangeError(`${name} is ${value}. Give milliseconds, from ${min} to ${MAX_TIMER_MILLIS}.`);
}

const isError = (frame: BufferedFrame): frame is ErrorFrame => frame.type === 'error';

function closedError(cause?: SignallingError): SignallingError {
  return new SignallingError('closed', `The client is closed. ${cause?.message ?? ''}`.trim(), { cause });
}

function errorOf({ code, message, users }: ErrorFrame): SignallingError {
  return new SignallingError(code, message, { users });
}
