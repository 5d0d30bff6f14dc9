// One endpoint for every service. A request's signature names its service and its caller; it is not verified.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { messageOf, quote } from '../../util/text';
import { AwsError, isUnsupported, unsupported } from '../account';
import { skippedIn } from '../cloudformation/placeholder';
import type { Functions } from '../lambda/functions';
import type { Quotas } from '../quotas';
import type { Reply, Service, ServiceContext } from '../service';
import { jsonProtocol, queryProtocol } from './protocols';

const MAX_REQUEST_BYTES = 16 * 1024 * 1024;
const CREDENTIAL = /Credential=([^/]*)\/[^/]*\/[^/]*\/([^/]+)\//;

interface ServerDependencies extends ServiceContext {
  readonly services: readonly Service[];
  readonly functions: Functions;
  readonly quotas: Quotas;
}

/** Services need the endpoint, so it listens first. Call `serve` before the next turn of the event loop. */
export async function listen(port: number) {
  const server = createServer();
  // Closing an idle connection races with the client's next request on it, so only clients close them.
  server.keepAliveTimeout = 0;
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
  });
  await once(server.listen({ port, host: '127.0.0.1', backlog: 4096 }), 'listening');
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    serve(deps: ServerDependencies): void {
      server.on('request', async (request, response) => {
        const reply = await handle(deps, request, response).catch(() => undefined);
        if (!reply) return response.destroy();
        const headers = { 'x-amzn-requestid': randomUUID(), 'content-length': Buffer.byteLength(reply.body) };
        return response.writeHead(reply.status, { ...headers, ...reply.headers }).end(reply.body);
      });
      server.on('upgrade', (request, socket, head) => {
        socket.on('error', () => socket.destroy());
        const accepted = deps.services.some((service) => service.upgrade?.(request, socket, head));
        if (!accepted) socket.end('HTTP/1.1 404 Not Found\r\n\r\n');
      });
    },
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

/** Returns nothing where an injected fault drops the reply. */
async function handle(
  deps: ServerDependencies,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<Reply | undefined> {
  const disconnected = new AbortController();
  response.on('close', () => response.writableEnded || disconnected.abort());
  const [, accessKeyId = '', service] = CREDENTIAL.exec(request.headers.authorization ?? '') ?? [];
  const api = deps.services.find((candidate) => service !== undefined && candidate.api?.name === service)?.api;
  const isForm = request.headers['content-type']?.includes('urlencoded');
  const protocol = api?.protocol ?? (isForm ? queryProtocol() : jsonProtocol({}));
  const caller = deps.access.identify(accessKeyId, request.headers);
  let fault: string | undefined;
  let reply: Reply;
  let body: Buffer | undefined;
  try {
    body = await readBody(request, protocol.maxRequestBytes);
    if (!service) throw new AwsError('MissingAuthenticationToken', 'Call the local runtime with an AWS SDK.', 403);
    if (!api) throw unsupported(`the service ${quote(service)}`);
    const { action, input } = protocol.parse(request, body);
    const run = Object.hasOwn(api.actions, action) ? api.actions[action] : undefined;
    if (!run) throw unsupported(`the call ${quote(`${service}:${action}`)}`);
    const call = { service, action, principal: caller.name, functionName: caller.functionName };
    deps.emit({ type: 'call', ...call });
    fault = await deps.faults.call?.(call, input);
    if (fault === 'kill') return void (await deps.functions.find(call.functionName ?? '').kill());
    if (fault === 'deny') throw deps.access.deny(caller, `${service}:${action}`, '*');
    const overQuota = deps.faults.enforceQuotas && !deps.quotas.admit(call);
    if (fault === 'throttle' || overQuota) throw new AwsError('ThrottlingException', 'Rate exceeded');
    const traceHeader = request.headers['x-amzn-trace-id']?.toString();
    const context = { ...call, caller, request, traceHeader, signal: disconnected.signal };
    reply = protocol.success(action, await run(input as never, context));
  } catch (error) {
    const skipped = skippedIn(`${request.url} ${body}`);
    const cause = skipped ? `It would reach ${skipped}, which is skipped.` : messageOf(error);
    if (caller.functionName && (skipped || isUnsupported(error)))
      deps.emit({ type: 'unsupported', reason: `A call by ${caller.functionName} failed. ${cause}` });
    reply = protocol.failure(
      error instanceof AwsError ? error : new AwsError('InternalFailure', messageOf(error), 500),
    );
  }
  return fault === 'lose-reply' ? undefined : reply;
}

async function readBody(request: IncomingMessage, maxBytes = MAX_REQUEST_BYTES): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  request.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= maxBytes) chunks.push(chunk);
  });
  await once(request, 'end');
  if (bytes <= maxBytes) return Buffer.concat(chunks);
  throw new AwsError('RequestEntityTooLarge', `A request may hold ${maxBytes} bytes.`, 413);
}
