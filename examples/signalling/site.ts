// Stands in for your app's backend: it serves the page, and issues tokens. It believes whatever name it is given.

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

export const AUDIENCE = 'chat';

export interface Site {
  /** Also the issuer of its tokens. */
  readonly origin: string;
  close(): void;
}

type Page = (query: URLSearchParams) => string | Promise<string>;

const POLICY = "default-src 'self'; connect-src 'self' ws://127.0.0.1:*; img-src data:";

export async function serveSite(port: number, socketUrl: () => string): Promise<Site> {
  const { exportJWK, generateKeyPair, SignJWT } = await import('jose');
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const path = (name: string): string => join(__dirname, 'page', name);
  const script = buildSync({ entryPoints: [path('main.ts')], bundle: true, write: false, format: 'esm' });
  const token: Page = (query) =>
    new SignJWT({ iss: origin, aud: AUDIENCE, sub: query.get('name') ?? '', rooms: [query.get('room')] })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('1 minute')
      .sign(privateKey);
  const pages = new Map<string, [type: string, Page]>([
    ['/', ['text/html', () => readFileSync(path('index.html'), 'utf8')]],
    ['/style.css', ['text/css', () => readFileSync(path('style.css'), 'utf8')]],
    ['/main.js', ['text/javascript', () => script.outputFiles[0]?.text ?? '']],
    ['/socket-url', ['text/plain', socketUrl]],
    ['/token', ['text/plain', token]],
    [
      '/.well-known/jwks.json',
      ['application/json', async () => JSON.stringify({ keys: [await exportJWK(publicKey)] })],
    ],
  ]);

  const server = createServer(async (request, response) => {
    const url = URL.parse(request.url ?? '/', origin);
    const [type, page] = pages.get(url?.pathname ?? '') ?? [];
    if (!url || !page) return response.writeHead(404).end();
    const body = await page(url.searchParams);
    // The socket has no URL until the stack is deployed.
    if (!body) return response.writeHead(503).end();
    const headers = { 'Content-Type': `${type}; charset=utf-8`, 'Content-Security-Policy': POLICY };
    return response.writeHead(200, { ...headers, 'Cache-Control': 'no-store' }).end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, close: () => server.close().closeAllConnections() };
}
