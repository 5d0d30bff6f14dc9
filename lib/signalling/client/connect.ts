import type { Ack, Address, BufferedFrame, ErrorFrame, Resumed, ServerFrame } from '../../formats/signalling-frames';
import { Inbox } from './inbox';
import { Outbox } from './outbox';
import { ReconnectingSocket } from './reconnecting-socket';
import { Sequencer } from './sequencer';
import { type ConnectOptions, type Payloads, type SignallingClient, SignallingError, type State } from './types';

type Listener = (event: never) => void;
type Room = `room:${string}`;

/** Connects at once, and stays connected until `close`, or until the same user connects elsewhere. */
export function connect<P = Payloads>(options: ConnectOptions): SignallingClient<P> {
  return new Client(options) as SignallingClient<P>;
}

class Client {
  state: State = 'connecting';
  private readonly listeners = new Map<PropertyKey, Set<Listener>>();
  /** The rooms to be in, each with the payload of its join. */
  private readonly rooms = new Map<Room, unknown>();
  private readonly socket: ReconnectingSocket;
  private readonly outbox: Outbox;
  private readonly inbox: Inbox;
  private readonly sequencer: Sequencer;

  constructor(options: ConnectOptions) {
    const { url, token, keepAliveMs = 30_000, answerMs = 10_000, gapMs = 5000 } = options;
    const { WebSocket = (globalThis as Pick<ConnectOptions, 'WebSocket'>).WebSocket } = options;
    if (!/^wss?:\/\/./.test(url)) throw new TypeError('url must start with wss://. Give the Url output of the stack.');
    if (typeof token !== 'function') throw new TypeError('token must be a function, which gives a fresh token.');
    if (!WebSocket) throw new TypeError('There is no global WebSocket here. Give the one of the ws package.');

    this.sequencer = new Sequencer((frame) => this.emit(frame.type, frame), gapMs);
    this.outbox = new Outbox((text) => this.socket.send(text), answerMs / 3);
    this.inbox = new Inbox(
      {
        resume: (position) => this.socket.send(JSON.stringify({ type: 'resume', position })),
        ack: (position) => this.socket.send(JSON.stringify({ type: 'received', position }), { answered: false }),
        deliver: (frame) => (isError(frame) ? this.emit('error', errorOf(frame)) : this.sequencer.take(frame)),
        missed: () => this.emit('error', new SignallingError('missed', 'Some messages expired, or found no room.')),
      },
      answerMs / 3,
    );
    this.socket = new ReconnectingSocket(
      { url, token, WebSocket, keepAliveMs, answerMs, gapMs },
      {
        onOpen: () => this.inbox.start(),
        onFrame: (frame) => this.receive(frame),
        onClose: (error) => {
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

  async join(room: Room, payload?: unknown): Promise<readonly `user:${string}`[]> {
    const { members = [] } = await this.post('join', room, payload);
    this.rooms.set(room, payload);
    return members;
  }

  async leave(room: Room): Promise<void> {
    await this.post('leave', room, undefined);
    this.rooms.delete(room);
  }

  async send(type: string, to: Address, payload: unknown): Promise<void> {
    await this.post(type, to, payload);
  }

  close(): void {
    this.end(closedError());
  }

  private post(type: string, to: Address, payload: unknown): Promise<Ack> {
    if (this.state === 'closed') throw closedError();
    return this.outbox.add(type, to, payload);
  }

  /** API Gateway's own error frames have no type. What they are about is sent again in time. */
  private receive(frame: ServerFrame): void {
    if ('position' in frame) this.inbox.take(frame);
    else if (frame.type === 'resumed') this.resume(frame);
    else if (frame.type === 'pong') this.inbox.onPong(frame);
    else if (frame.type === 'ack') this.outbox.settle(frame);
    else if (frame.type === 'error' && frame.code === 'replaced') {
      // Connecting again would only replace the other in turn.
      this.emit('error', errorOf(frame));
      this.end(errorOf(frame));
    } else if (frame.type === 'error' && !this.outbox.settle(frame) && !frame.id && !frame.retryAfterMs) {
      this.emit('error', errorOf(frame));
    }
  }

  private resume(frame: Resumed): void {
    this.inbox.onResume(frame);
    if (this.state !== 'connecting') return;
    for (const [room, payload] of this.rooms) {
      if (frame.rooms.includes(room) || this.outbox.changes(room)) continue;
      this.outbox.add('join', room, payload, { first: true }).then(
        ({ members = [] }) => this.emit('rejoined', { room, members }),
        (error: SignallingError) => {
          if (error.code !== 'timeout') this.rooms.delete(room);
          this.emit('error', error);
        },
      );
    }
    // The user's earlier client, such as this page before a reload, was in rooms that this one knows nothing of.
    for (const room of frame.rooms.filter((room) => !this.rooms.has(room) && !this.outbox.changes(room))) {
      this.outbox.add('leave', room, undefined, { first: true }).catch((error) => this.emit('error', error));
    }
    this.outbox.start(frame.rooms);
    this.enter('open');
  }

  private end(error: SignallingError): void {
    this.socket.close();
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

const isError = (frame: BufferedFrame): frame is ErrorFrame => frame.type === 'error';
const closedError = (): SignallingError => new SignallingError('closed', 'The client is closed.');

function errorOf({ code, message, users }: ErrorFrame): SignallingError {
  return new SignallingError(code, message, { users });
}
