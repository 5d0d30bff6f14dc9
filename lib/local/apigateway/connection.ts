// An established socket, held to API Gateway's limits.

import type { WebSocket } from 'ws';
import type { OpenSocket } from '../events';
import { newRequestId, type Session } from './session';

const IDLE_MS = 10 * 60_000;
const LIFETIME_MS = 2 * 3_600_000;

export class Connection {
  readonly info: OpenSocket;
  private idle: NodeJS.Timeout | undefined;
  private readonly lifetime = setTimeout(() => this.close(1001, 'Going away'), LIFETIME_MS);
  private open = true;
  private halfOpen = false;

  constructor(
    readonly session: Session,
    private readonly socket: WebSocket,
    private readonly connections: Map<string, Connection>,
  ) {
    const { deps, connectionId, authorizer } = session;
    this.info = { connectionId, principalId: authorizer?.principalId };
    connections.set(connectionId, this);
    this.resetIdleTimer();
    socket.on('ping', () => this.resetIdleTimer());
    socket.on('message', (data, isBinary) => {
      if (!this.open) return;
      this.resetIdleTimer();
      if (isBinary) this.close(1003, 'Binary is not supported');
      else void this.receive(data.toString());
    });
    // `ws` has already sent the close frame that fits the error.
    socket.on('error', (error: NodeJS.ErrnoException) =>
      this.end(error.code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH' ? 1009 : 1002, error.message),
    );
    socket.on('close', (code, reason) => this.halfOpen || this.end(code, reason.toString()));
    deps.emit({ type: 'connected', ...this.info });
  }

  /** Succeeds whether or not the client is still there to read it. */
  send(text: string): void {
    this.socket.send(text, () => {});
  }

  close(code: number, reason: string): void {
    this.socket.close(code, reason);
    this.end(code, reason);
  }

  /** Drops the TCP connection with no close frame. If `halfOpen`, only the client notices. */
  cut(halfOpen: boolean): void {
    this.halfOpen = halfOpen;
    this.socket.terminate();
    if (!halfOpen) this.end(1006, 'Connection closed abnormally');
  }

  /** Ends it with no `$disconnect`. Says whether it was still open. */
  unregister(): boolean {
    clearTimeout(this.idle);
    clearTimeout(this.lifetime);
    this.open = false;
    return this.connections.delete(this.session.connectionId);
  }

  private resetIdleTimer(): void {
    clearTimeout(this.idle);
    if (this.open) this.idle = setTimeout(() => this.close(1001, 'Going away'), IDLE_MS);
  }

  private async receive(body: string): Promise<void> {
    const { session } = this;
    const route = session.api.routeFor(body);
    const requestContext = { ...session.context(route?.RouteKey ?? '', 'MESSAGE'), messageId: newRequestId() };
    const { connectionId, requestId } = requestContext;
    const fail = (message: string) => this.send(JSON.stringify({ message, connectionId, requestId }));
    if (!route) return fail('Forbidden');
    try {
      const response = await session.integrate(route, { requestContext, body });
      if (response.body && session.api.hasRouteResponse(route)) this.send(String(response.body));
    } catch {
      fail('Internal server error');
    }
  }

  private end(code: number, reason: string): void {
    if (!this.unregister()) return;
    this.session.deps.emit({ type: 'disconnected', ...this.info, code });
    // Nobody is left to hear of a failure, and `$disconnect` is not tried again.
    this.disconnect(code, reason).catch(() => {});
  }

  private async disconnect(disconnectStatusCode: number, disconnectReason: string): Promise<void> {
    const { session } = this;
    const route = session.api.route('$disconnect');
    const fault = session.deps.faults.disconnect?.(this.info);
    if (!route || fault === 'lose') return;
    const requestContext = { ...session.context('$disconnect', 'DISCONNECT'), disconnectStatusCode, disconnectReason };
    if (fault) await fault;
    const Host = requestContext.domainName;
    await session.integrate(route, { headers: { Host }, multiValueHeaders: { Host: [Host] }, requestContext });
  }
}
