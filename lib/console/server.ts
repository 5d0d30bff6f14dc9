// The console's HTTP server. It holds the user's credentials, so it answers only its own page, on this machine.

import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { messageOf } from '../util/text';
import { Api, type ConsoleOptions, Forbidden } from './api';
import { isRequestName, parseRequest, type Requests } from './requests';

export interface RunningConsole {
  /** With the token. */
  readonly url: string;
  /** Stops what is running, and waits until that has released its messages. */
  close(): Promise<void>;
}

interface Reply {
  readonly status: number;
  readonly type: string;
  readonly body: string | Buffer;
}

const MAX_REQUEST_BYTES = 4 * 2 ** 20;
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};
const FILES = {
  'index.html': 'text/html',
  'main.js': 'text/javascript',
  'main.css': 'text/css',
  'icon.svg': 'image/svg+xml',
};

export async function startConsole(options: ConsoleOptions & { readonly port: number }): Promise<RunningConsole> {
  const [api, token] = [new Api(options), randomBytes(32).toString('base64url')];
  const files = new Map(
    Object.entries(FILES).map(([name, type]) => [
      `/${name}`,
      { status: 200, type, body: readFileSync(join(__dirname, 'page', name)) },
    ]),
  );

  async function replyTo(request: IncomingMessage): Promise<Reply> {
    const { host, origin = `http://${host}`, authorization = '' } = request.headers;
    // Another host name means that some site has pointed its own at this machine.
    if (![`127.0.0.1:${port}`, `localhost:${port}`].includes(host ?? '') || origin !== `http://${host}`)
      return failure(403, 'The console answers only its own page. Open the link that the command printed.');
    const [path = ''] = (request.url ?? '').split('?');
    if (!path.startsWith('/api/'))
      return request.method === 'GET'
        ? ((files.get(path) ?? files.get('/index.html')) as Reply)
        : failure(405, 'Use GET.');
    if (!isSame(authorization, `Bearer ${token}`))
      return failure(
        401,
        'This page has no token, or that of a console that has stopped. Open the link that the command printed.',
      );
    const name = path.slice('/api/'.length);
    if (request.method !== 'POST' || !isRequestName(name)) return failure(404, 'There is no such request.');
    if (!(Number(request.headers['content-length']) <= MAX_REQUEST_BYTES))
      return failure(413, 'A request may have 4 MiB.');
    return call(name, request);
  }

  async function call<Name extends keyof Requests>(name: Name, request: IncomingMessage): Promise<Reply> {
    let input: Requests[Name];
    try {
      input = parseRequest(name, await json(request));
    } catch (error) {
      return failure(400, messageOf(error));
    }
    try {
      const methods: { [Each in keyof Requests]: (input: Requests[Each]) => unknown } = api;
      return { status: 200, type: 'application/json', body: JSON.stringify(await methods[name](input)) };
    } catch (error) {
      return failure(error instanceof Forbidden ? 403 : 500, messageOf(error));
    }
  }

  const server = createServer(async (request, response) => {
    const { status, type, body } = await replyTo(request);
    response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(options.port, '127.0.0.1'), 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(`The console cannot listen on port ${options.port} (${code}). Choose another with --port.`);
  });
  const { port } = server.address() as AddressInfo;
  return {
    // A browser sends no fragment, so the token is in no request's line.
    url: `http://127.0.0.1:${port}/#token=${token}`,
    async close() {
      server.close().closeAllConnections();
      await api.close();
    },
  };
}

function failure(status: number, error: string): Reply {
  return { status, type: 'application/json', body: JSON.stringify({ error }) };
}

function isSame(given: string, wanted: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(wanted)];
  return a.length === b.length && timingSafeEqual(a, b);
}
