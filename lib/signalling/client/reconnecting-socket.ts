// A socket that is replaced whenever it closes or falls silent.

import type { ServerFrame } from '../../formats/signalling-frames';
import { backoffMillis } from '../../util/backoff';
import { type ConnectOptions, SignallingError, type Socket, type Timer } from './types';

export interface SocketListener {
  onOpen(): void;
  onFrame(frame: ServerFrame): void;
  /** With an error if the socket never opened. */
  onClose(error?: SignallingError): void;
  /** No attempt can succeed, so none follows. */
  onFatal(error: SignallingError): void;
}

/** API Gateway's limit. */
const MAX_URL_LENGTH = 4096;

export class ReconnectingSocket {
  /** What the server gave as the time of this client's first connect. */
  since: number | undefined;
  private socket: Socket | undefined;
  /** Counts the sockets, so that the events of an old one are ignored. */
  private attempt = 0;
  private failures = 0;
  private open = false;
  /** For the next ping, or the next connect. */
  private next: Timer;
  private deadline: Timer;

  constructor(
    private readonly options: Required<Omit<ConnectOptions, 'gapMs'>>,
    private readonly listener: SocketListener,
  ) {
    void this.connect();
  }

  /** Does nothing while there is no socket: whoever needs an answer sends again. */
  send(text: string, { answered = true } = {}): void {
    if (!this.open) return;
    this.socket?.send(text);
    if (answered) this.expectAnswer();
  }

  close(): void {
    this.attempt++;
    clearTimeout(this.next);
    clearTimeout(this.deadline);
    this.socket?.close();
    [this.socket, this.deadline, this.open] = [undefined, undefined, false];
  }

  private async connect(): Promise<void> {
    const attempt = ++this.attempt;
    const isCurrent = (): boolean => attempt === this.attempt;
    this.expectAnswer();
    try {
      const url = parseUrl(typeof this.options.url === 'function' ? await this.options.url() : this.options.url);
      const token = await this.options.token();
      if (!isCurrent()) return;
      url.searchParams.set('token', token);
      if (url.href.length > MAX_URL_LENGTH) return this.listener.onFatal(urlTooLong(url.href.length));
      if (this.since !== undefined) url.searchParams.set('since', String(this.since));
      // A token that just fits must still be able to reconnect.
      if (url.href.length > MAX_URL_LENGTH) url.searchParams.delete('since');
      const socket = new this.options.WebSocket(url.href);
      this.socket = socket;
      // An event holds the socket, whose URL holds the token, so none is passed on as a cause.
      for (const type of ['close', 'error'] as const) socket.addEventListener(type, () => isCurrent() && this.drop());
      socket.addEventListener('message', ({ data }) => isCurrent() && this.receive(String(data)));
      socket.addEventListener('open', () => {
        if (!isCurrent()) return;
        this.open = true;
        this.alive();
        this.listener.onOpen();
      });
    } catch (cause) {
      if (isCurrent()) this.drop(cause);
    }
  }

  private receive(text: string): void {
    this.failures = 0;
    this.alive();
    this.listener.onFrame(JSON.parse(text));
  }

  private alive(): void {
    clearTimeout(this.deadline);
    clearTimeout(this.next);
    this.deadline = undefined;
    this.next = setTimeout(() => this.send('{"type":"ping"}'), this.options.keepAliveMs);
  }

  private expectAnswer(): void {
    this.deadline ??= setTimeout(() => this.drop(), this.options.answerMs);
  }

  private drop(cause?: unknown): void {
    const { open } = this;
    this.close();
    this.next = setTimeout(() => this.connect(), backoffMillis(++this.failures, 250, 15_000));
    const why = 'Could not connect, and will try again. Check the URL, the network and the token.';
    this.listener.onClose(open ? undefined : new SignallingError('connect-failed', why, { cause }));
  }
}

export function parseUrl(text: string): URL {
  if (!/^wss?:\/\/./.test(text)) throw new TypeError('url must start with wss://. Give the Url output of the stack.');
  if (text.includes('#')) throw new TypeError('url cannot have a #. Give the Url output of the stack.');
  return new URL(text);
}

function urlTooLong(length: number): SignallingError {
  return new SignallingError(
    'too-large',
    `The token makes the URL ${length} characters long, and API Gateway takes ${MAX_URL_LENGTH}. ` +
      'Give it fewer claims, or name its rooms with a pattern such as "team-*".',
  );
}
