import { once } from 'node:events';
import { ApiGatewayManagementApi } from '@aws-sdk/client-apigatewaymanagementapi';
import * as cdk from 'aws-cdk-lib';
import { WebSocketApi, WebSocketStage } from 'aws-cdk-lib/aws-apigatewayv2';
import { WebSocketLambdaAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import { WebSocketLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { Construct } from 'constructs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { deployStack, testRuntime } from '../support/runtime';
import { inlineFunction } from './stacks';

const AUTHORIZER = `exports.handler = async ({ methodArn, queryStringParameters: { token } }) => {
  if (token === 'bad') throw new Error('Unauthorized');
  if (token === 'crash') throw new Error('Oops');
  const Statement = [{ Effect: token === 'denied' ? 'Deny' : 'Allow', Action: 'execute-api:Invoke', Resource: methodArn }];
  return { principalId: token, policyDocument: { Statement }, context: { level: token === 'nested' ? [3] : 3 } };
};`;

const HANDLER = `exports.handler = async (event) => {
  console.log(JSON.stringify(event));
  const { connectionId, authorizer } = event.requestContext;
  if (event.body === 'throw') throw new Error('Oops');
  if (event.body === 'nothing') return;
  // Ends only once a later frame of the same socket has run beside it.
  const { existsSync, writeFileSync } = require('node:fs');
  if (event.body === 'wait') while (!existsSync('released')) await new Promise((go) => setTimeout(go, 10));
  if (event.body === 'release') writeFileSync('released', '');
  if (event.body === 'post' || authorizer.principalId === 'early') {
    const { ApiGatewayManagementApi } = require('@aws-sdk/client-apigatewaymanagementapi');
    const api = new ApiGatewayManagementApi({ endpoint: process.env.CALLBACK });
    await api.postToConnection({ ConnectionId: connectionId, Data: 'posted 🎉' }).catch(({ name }) => console.log(JSON.stringify({ name })));
  }
  return { statusCode: authorizer.principalId === 'banned' ? 429 : 200, body: 'answer' };
};`;

async function deployApi({ autoDeploy = true, granted = true, permitted = true } = {}) {
  const { runtime, events } = await testRuntime();
  const stack = await deployStack(runtime, (scope) => {
    const fn = inlineFunction(scope, HANDLER);
    const authorizer = new WebSocketLambdaAuthorizer('Auth', inlineFunction(new Construct(scope, 'A'), AUTHORIZER), {
      identitySource: ['route.request.querystring.token'],
    });
    const to = (id) => ({ integration: new WebSocketLambdaIntegration(id, fn) });
    const api = new WebSocketApi(scope, 'Api', {
      connectRouteOptions: { ...to('Connect'), authorizer },
      disconnectRouteOptions: to('Disconnect'),
      defaultRouteOptions: to('Other'),
    });
    if (!permitted) api.node.findChild('$default-Route').node.tryRemoveChild('Other-Permission');
    api.addRoute('ask', { ...to('Ask'), returnResponse: true });
    const stage = new WebSocketStage(scope, 'Stage', { webSocketApi: api, stageName: 'live', autoDeploy });
    fn.addEnvironment('CALLBACK', stage.callbackUrl);
    if (granted) stage.grantManagementApiAccess(fn);
    new cdk.CfnOutput(scope, 'Url', { value: stage.url });
    return { stage };
  });
  const management = new ApiGatewayManagementApi({
    ...runtime.clientConfig,
    endpoint: stack.valueOf(stack.stage.callbackUrl),
  });

  async function connect(query = '?token=ann') {
    const socket = new WebSocket(stack.outputs.Url + query);
    const frames = [];
    socket.on('message', (data) => frames.push(String(data)));
    const closed = new Promise((resolve) => socket.on('close', resolve));
    await once(socket, 'open');
    return { socket, frames, closed, ConnectionId: runtime.sockets().at(-1).connectionId };
  }
  const logged = () => events('log').flatMap(({ line }) => (line.startsWith('{') ? [JSON.parse(line)] : []));
  const handled = (key) => logged().filter((event) => event.requestContext?.routeKey === key);
  return { runtime, events, url: stack.outputs.Url, management, connect, logged, handled };
}

test('gives each route its events, with what the authorizer said', async () => {
  const { runtime, url, connect, handled } = await deployApi();
  expect(url).toMatch(new RegExp(`^${runtime.endpoint.replace('http', 'ws')}/\\w+/live$`));
  const { socket, frames, ConnectionId } = await connect();
  for (const text of ['not JSON', '{"action":"$disconnect"}', '{"action":"ask"}']) socket.send(text);
  await expect.poll(() => frames).toEqual(['answer']);
  socket.close(4000, 'bye');
  await expect.poll(() => handled('$disconnect')).toHaveLength(1);
  await runtime.idle();

  const common = {
    connectionId: ConnectionId,
    connectedAt: handled('$connect')[0].requestContext.connectedAt,
    requestTimeEpoch: expect.any(Number),
    stage: 'live',
    authorizer: { principalId: 'ann', level: '3' },
  };
  expect(handled('$connect')).toMatchObject([
    { queryStringParameters: { token: 'ann' }, requestContext: { ...common, eventType: 'CONNECT' } },
  ]);
  expect(handled('ask')).toMatchObject([
    { body: '{"action":"ask"}', requestContext: { ...common, eventType: 'MESSAGE' } },
  ]);
  expect(
    handled('$default')
      .map(({ body }) => body)
      .sort(),
  ).toEqual(['not JSON', '{"action":"$disconnect"}']);
  expect(handled('$disconnect')).toMatchObject([
    { requestContext: { ...common, disconnectStatusCode: 4000, disconnectReason: 'bye' } },
  ]);
});

test('refuses a handshake with the status that API Gateway gives', async () => {
  const { runtime, connect, handled } = await deployApi();
  await expect(connect('')).rejects.toThrow('401');
  for (const [token, status] of Object.entries({
    '': 401,
    bad: 401,
    denied: 403,
    crash: 500,
    nested: 500,
    banned: 429,
  }))
    await expect(connect(`?token=${token}`), token).rejects.toThrow(`response: ${status}`);
  expect(handled('$connect')).toMatchObject([{ queryStringParameters: { token: 'banned' } }]);
  expect(runtime.sockets()).toEqual([]);
});

test('serves nothing from a stage that is not deployed', async () => {
  const { connect } = await deployApi({ autoDeploy: false });
  await expect(connect()).rejects.toThrow('403');
});

test('does not invoke a function for a route that its permission leaves out', async () => {
  const { connect, events, handled } = await deployApi({ permitted: false });
  const { socket, frames } = await connect();
  socket.send('x');
  await expect.poll(() => frames).toEqual([expect.stringContaining('Internal server error')]);
  expect(events('denied')).toMatchObject([{ principal: 'apigateway.amazonaws.com' }]);
  expect(handled('$default')).toEqual([]);
});

test("runs a socket's frames side by side, and answers a failure with an error frame", async () => {
  const { runtime, connect, events } = await deployApi();
  const { socket, frames, ConnectionId } = await connect();
  for (const text of ['wait', 'release', 'throw', 'nothing']) socket.send(text);
  const error = { message: 'Internal server error', connectionId: ConnectionId, requestId: expect.any(String) };
  await expect.poll(() => frames.map((frame) => JSON.parse(frame))).toEqual([error, error]);
  await runtime.idle();
  expect(events('invoked').flatMap((event) => event.error ?? [])).toEqual(['Oops']);
});

test('posts to a connection only while it is established', async () => {
  const { connect, management, logged } = await deployApi();
  await connect('?token=early');
  expect(logged()).toContainEqual({ name: 'GoneException' });
  const { socket, frames, closed, ConnectionId } = await connect();
  socket.send('post');
  await expect.poll(() => frames).toEqual(['posted 🎉']);
  const post = (bytes) => management.postToConnection({ ConnectionId, Data: 'x'.repeat(bytes) });
  await post(131_072);
  await expect(post(131_073)).rejects.toMatchObject({ name: 'PayloadTooLargeException' });
  await management.deleteConnection({ ConnectionId });
  expect(await closed).toBe(1000);
  expect(frames[1]).toHaveLength(131_072);
  await expect(post(1)).rejects.toMatchObject({ name: 'GoneException', $metadata: { httpStatusCode: 410 } });
});

test('denies a post to a role without the grant', async () => {
  const { connect, logged, events } = await deployApi({ granted: false });
  (await connect()).socket.send('post');
  await expect.poll(logged).toContainEqual({ name: 'AccessDeniedException' });
  expect(events('denied')).toMatchObject([{ action: 'execute-api:ManageConnections' }]);
});

test('closes a socket that sends over 32 KB, or binary', async () => {
  const { connect, handled } = await deployApi();
  const [large, binary] = [await connect(), await connect()];
  for (const bytes of [32_768, 32_769]) large.socket.send('x'.repeat(bytes));
  binary.socket.send(Buffer.from('x'));
  expect([await large.closed, await binary.closed]).toEqual([1009, 1003]);
  const codes = () => handled('$disconnect').map((event) => event.requestContext.disconnectStatusCode);
  await expect.poll(() => codes().sort()).toEqual([1003, 1009]);
  await expect.poll(() => handled('$default').map(({ body }) => body.length)).toEqual([32_768]);
});

test('closes a socket after 10 idle minutes, and a busy one after 2 hours', async () => {
  const { runtime, connect } = await deployApi();
  runtime.faults.disconnect = () => 'lose';
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const [quiet, busy] = [await connect(), await connect()];
  const open = [];
  for (let minute = 1; minute <= 120; minute++) {
    busy.socket.ping();
    await once(busy.socket, 'pong');
    vi.advanceTimersByTime(60_000);
    open[minute] = runtime.sockets().length;
  }
  expect([open.indexOf(1), open.indexOf(0)]).toEqual([10, 120]);
  expect([await quiet.closed, await busy.closed]).toEqual([1001, 1001]);
});

test('cuts a socket, leaves one half open, and loses or holds back a $disconnect', async () => {
  const { runtime, connect, management, handled } = await deployApi();
  const [lost, late, half] = [await connect('?token=lost'), await connect('?token=late'), await connect()];
  let release = () => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  runtime.faults.disconnect = ({ principalId }) => (principalId === 'lost' ? 'lose' : held);
  for (const client of [lost, late, half]) runtime.cutSocket(client.ConnectionId, { halfOpen: client === half });
  expect(await Promise.all([lost.closed, late.closed, half.closed])).toEqual([1006, 1006, 1006]);
  await management.postToConnection({ ConnectionId: half.ConnectionId, Data: 'x' });
  await runtime.idle();
  expect(runtime.sockets()).toEqual([{ connectionId: half.ConnectionId, principalId: 'ann' }]);
  expect(handled('$disconnect')).toEqual([]);
  release();
  await expect
    .poll(() => handled('$disconnect'))
    .toMatchObject([{ requestContext: { connectionId: late.ConnectionId } }]);
});
