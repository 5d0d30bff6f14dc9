import { once } from 'node:events';
import { createServer } from 'node:http';
import { WebSocketLambdaAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import { Code, Function as Lambda, Runtime } from 'aws-cdk-lib/aws-lambda';
import { generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { expect, it, onTestFinished } from 'vitest';
import { JWT, plain, sharedSignalling, testSignalling, tokenFor } from '../support/signalling';

const sharedServer = sharedSignalling();

it('sets from itself, and passes on no field that is not of the protocol', async () => {
  const server = await sharedServer();
  const [a, b] = await server.room('room:r', 'a', 'b', 'c');
  for (const to of ['user:b', 'room:r', 'broadcast']) {
    await a.ask({ id: to, to, from: 'user:c', position: 1, late: true, recipients: ['c'] });
  }
  await server.runtime.idle();
  const { after } = await b.resume();
  expect(b.delivered().slice(0, 3)).toEqual(
    ['user:b', 'room:r', 'broadcast'].map((to, at) => ({
      id: to,
      type: 'chat',
      to,
      from: 'user:a',
      position: after + at + 1,
    })),
  );
});

it('lets no bad token connect, and logs no token', async () => {
  const { url, events, runtime } = await sharedServer();
  const claims = { iss: JWT.issuer, aud: JWT.audience, sub: 'a', exp: Math.floor(Date.now() / 1000) + 600 };
  const good = await tokenFor('a');
  const [header, , signature] = good.split('.');
  const bad = {
    missing: undefined,
    nonsense: 'not-a-token',
    expired: await tokenFor('a', { exp: claims.exp - 700 }),
    everlasting: await tokenFor('a', { exp: undefined }),
    early: await tokenFor('a', { nbf: claims.exp }),
    'another issuer': await tokenFor('a', { iss: 'https://other.test' }),
    'another audience': await tokenFor('a', { aud: 'other' }),
    'another key': await tokenFor('a', {}, (await generateKeyPair('ES256')).privateKey),
    altered: [header, (await tokenFor('b')).split('.')[1], signature].join('.'),
    unsigned: new UnsecuredJWT(claims).encode(),
    'signed with the public key': await new SignJWT(claims)
      .setProtectedHeader({ alg: 'HS256' })
      .sign(Buffer.from(JWT.jwks)),
    'no user': await tokenFor(undefined),
    'no name for a user': await tokenFor('a b'),
    'no list of rooms': await tokenFor('a', { rooms: { all: true } }),
  };
  for (const [name, token] of Object.entries(bad)) await expect(plain(url, token), name).rejects.toThrow('401');
  expect(runtime.sockets()).toEqual([]);
  await (await plain(url, good)).ask({ type: 'join', to: 'room:r' });

  await expect.poll(() => JSON.stringify(events('log'))).toContain('ERR_JWT_EXPIRED');
  const logs = JSON.stringify(events('log'));
  const parts = [good, ...Object.values(bad)].flatMap((token) => token?.split('.').filter(Boolean) ?? []);
  expect(parts.filter((part) => logs.includes(part))).toEqual([]);
});

it('keeps a user out of a foreign room, and away from its members', async () => {
  const server = await sharedServer();
  const [inside] = await server.room('room:secret', 'inside');
  const outsider = await server.plain('outsider', { rooms: 'lobby team-*' });
  expect(await outsider.ask({ type: 'join', to: 'room:team-1' })).toMatchObject({ members: [] });
  expect(await outsider.ask({ type: 'join', to: 'room:secret' })).toMatchObject({ code: 'forbidden' });
  expect(await outsider.ask({ to: 'room:secret' })).toMatchObject({ code: 'not-a-member' });
  expect(await outsider.ask({ to: 'room:lobby' })).toMatchObject({ code: 'not-a-member' });
  for (const to of ['user:inside', 'user:nobody'])
    expect(await outsider.ask({ to })).toMatchObject({ code: 'no-shared-room' });
  expect(await outsider.ask({ type: 'leave', to: 'room:secret' })).toMatchObject({ members: [] });
  await outsider.ask({ to: 'broadcast' });
  await inside.ask({ to: 'room:secret' });
  const roomless = await server.plain('roomless', { rooms: undefined });
  expect(await roomless.ask({ type: 'join', to: 'room:lobby' })).toMatchObject({ code: 'forbidden' });
  await server.runtime.idle();
  expect([await inside.settled(), await outsider.settled()]).toEqual([[], []]);
  await expect.poll(() => ['forbidden', 'not-a-member', 'no-shared-room'].map(server.refused)).toEqual([2, 2, 2]);
});

it('takes a user out of a room that their new token does not allow', async () => {
  const server = await sharedServer();
  const [a] = await server.room('room:r', 'a', 'b');
  const b = await server.plain('b', { rooms: [] });
  await a.ask({ to: 'room:r' });
  await server.runtime.idle();
  expect(await a.settled()).toMatchObject([{ type: 'leave', from: 'user:b' }]);
  expect([(await b.resume()).rooms, b.delivered()]).toEqual([[], []]);
});

it("fetches the issuer's keys, and does not blame the token when they cannot be had", async () => {
  let status = 503;
  const issuer = createServer((_, response) => response.writeHead(status).end(JWT.jwks));
  await once(issuer.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void issuer.close().closeAllConnections());
  const jwksUrl = `http://127.0.0.1:${issuer.address().port}/keys`;
  const server = await testSignalling({ jwt: { ...JWT, jwks: undefined, jwksUrl, roomsClaim: 'custom:rooms' } });
  await expect(server.plain('a')).rejects.toThrow('500');
  expect(server.refused('try-again')).toBe(1);
  status = 200;
  const a = await server.plain('a', { 'custom:rooms': ['r'] });
  expect(await a.ask({ type: 'join', to: 'room:r' })).toMatchObject({ type: 'ack' });
  expect(await a.ask({ type: 'join', to: 'room:s' })).toMatchObject({ code: 'forbidden' });
});

it("takes the user and the rooms from the app's own authorizer", async () => {
  const code = Code.fromInline(`exports.handler = async ({ queryStringParameters: { token }, methodArn }) => ({
    principalId: token,
    context: { rooms: token === 'careless' ? 'r' : '["r"]' },
    policyDocument: { Version: '2012-10-17', Statement: [
      { Effect: token === 'banned' ? 'Deny' : 'Allow', Action: 'execute-api:Invoke', Resource: methodArn },
    ] },
  });`);
  const { url, events } = await testSignalling((stack) => {
    const lambda = new Lambda(stack, 'Own', { code, runtime: Runtime.NODEJS_22_X, handler: 'index.handler' });
    const identitySource = ['route.request.querystring.token'];
    return { jwt: undefined, authorizer: new WebSocketLambdaAuthorizer('Own', lambda, { identitySource }) };
  });
  await (await plain(url, 'a')).ask({ type: 'join', to: 'room:r' });
  const b = await plain(url, 'b');
  expect(await b.ask({ type: 'join', to: 'room:r' })).toMatchObject({ members: ['user:a'] });
  expect(await b.ask({ type: 'join', to: 'room:s' })).toMatchObject({ code: 'forbidden' });
  await expect(plain(url, 'banned')).rejects.toThrow('403');
  await expect(plain(url, 'careless')).rejects.toThrow('502');
  expect(JSON.stringify(events('invoked'))).toContain('context.rooms must be a JSON array');
});
