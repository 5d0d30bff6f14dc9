import { once } from 'node:events';
import { DeleteItemCommand, DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { Duration } from 'aws-cdk-lib';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { afterAll, expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { Signalling } from '../../lib/cdk';
import { startRuntime } from '../../lib/local/runtime';
import { connect } from '../../lib/signalling';
import { deployStack, testRuntime } from './runtime';

const { publicKey, privateKey } = await generateKeyPair('ES256');
export const JWT = {
  issuer: 'https://issuer.test',
  audience: 'tests',
  jwks: JSON.stringify({ keys: [await exportJWK(publicKey)] }),
};

export function tokenFor(sub, claims = {}, key = privateKey) {
  const exp = Math.floor(Date.now() / 1000) + 600;
  return new SignJWT({ iss: JWT.issuer, aud: JWT.audience, sub, exp, rooms: ['*'], ...claims })
    .setProtectedHeader({ alg: 'ES256' })
    .sign(key);
}

/** A deployed server that knows the type `chat`. The test fails if IAM denies one of its calls. */
export async function testSignalling(props = {}) {
  return forThisTest(await deploySignalling(await testRuntime(), props));
}

/**
 * Call it at the top of a file. The function that it gives is `testSignalling` on one stack, deployed on first use.
 * Each test finds the tables empty and no faults set, and sees only its own events and refusals. There is no grace
 * period, which the next test would have to wait out.
 */
export function sharedSignalling(props = {}) {
  let [runtime, deployed] = [undefined, undefined];
  const seen = [];
  afterAll(() => runtime?.close());
  const deploy = async () => {
    runtime = await startRuntime({ maxVisibilitySeconds: 0 });
    runtime.on('event', (event) => seen.push(event));
    const events = (wanted) => seen.filter(({ type }) => type === wanted);
    return deploySignalling({ runtime, events, sqs: new SQSClient(runtime.clientConfig) }, { ...grace(0), ...props });
  };
  return async () => {
    deployed ??= deploy();
    const server = await deployed;
    await forgetUsers(server);
    seen.length = 0;
    return forThisTest(server);
  };
}

/** A departure that is still on its way finds no session of its connection, and does nothing. */
async function forgetUsers({ runtime, signalling, resolve }) {
  for (const name of Object.keys(runtime.faults)) delete runtime.faults[name];
  await expect.poll(() => runtime.sockets()).toEqual([]);
  await runtime.idle();
  const dynamo = new DynamoDBClient(runtime.clientConfig);
  for (const id of ['Table', 'Seen']) {
    const TableName = resolve(signalling.node.findChild(id).tableName);
    for await (const { Items } of paginateScan({ client: dynamo }, { TableName })) {
      for (const { pk, sk } of Items) await dynamo.send(new DeleteItemCommand({ TableName, Key: { pk, sk } }));
    }
  }
}

async function deploySignalling(local, props) {
  const { signalling, valueOf: resolve } = await deployStack(local.runtime, (stack) => {
    const own = typeof props === 'function' ? props(stack) : props;
    return { signalling: new Signalling(stack, 'S', { jwt: JWT, types: ['chat'], signallingName: 'test', ...own }) };
  });
  return { ...local, signalling, resolve };
}

function forThisTest(server) {
  const { runtime, events, signalling, resolve } = server;
  const url = resolve(signalling.url);
  const refusals = (Code) =>
    events('metric').filter(
      ({ name, dimensions }) => name === 'Refused' && dimensions.Signalling === 'test' && dimensions.Code === Code,
    );
  onTestFinished(() => void expect([...events('denied'), ...events('metric-rejected')]).toEqual([]));
  const socketOf = (user) => runtime.sockets().findLast(({ principalId }) => principalId === user)?.connectionId;

  return {
    ...server,
    url,
    socketOf,
    cut: (user, options) => runtime.cutSocket(socketOf(user), options),
    refused: (Code) => refusals(Code).reduce((sum, { value }) => sum + value, 0),
    app: (user, options) => app({ url, token: () => tokenFor(user), ...options }),
    plain: async (user, claims) => plain(url, await tokenFor(user, claims)),
    /** Plain sockets, all in one room, with the frames that told of the joins forgotten. */
    async room(room, ...users) {
      const sockets = [];
      for (const user of users) {
        sockets.push(await plain(url, await tokenFor(user)));
        expect(await sockets.at(-1).ask({ type: 'join', to: room })).toMatchObject({ type: 'ack' });
      }
      await runtime.idle();
      for (const socket of sockets) await socket.acknowledgeAll();
      return sockets;
    },
  };
}

/** The client, with a record of what its app saw. */
function app(options) {
  const client = connect({ WebSocket, ...options });
  const seen = { chat: [], join: [], leave: [], error: [], state: [], rejoined: [] };
  for (const [name, list] of Object.entries(seen)) client.on(name, (event) => list.push(event));
  onTestFinished(() => client.close());
  return Object.assign(client, { seen, payloads: () => seen.chat.map(({ payload }) => payload) });
}

let lastId = 0;

/** A socket that speaks the protocol by hand. It rejects with the handshake's status. */
export async function plain(url, token) {
  const socket = new WebSocket(token === undefined ? url : `${url}?token=${token}`);
  const frames = [];
  socket.on('message', (data) => frames.push(JSON.parse(String(data))));
  await once(socket, 'open');
  onTestFinished(() => socket.terminate());
  const send = (frame) => socket.send(typeof frame === 'string' ? frame : JSON.stringify(frame));
  const exchange = async (frame, isAnswer) => {
    const from = frames.length;
    send(frame);
    await expect.poll(() => frames.slice(from).some(isAnswer), { interval: 5 }).toBe(true);
    return frames.slice(from).find(isAnswer);
  };
  const ping = () => exchange({ type: 'ping' }, ({ type }) => type === 'pong');
  const resume = (position) => exchange({ type: 'resume', position }, ({ type }) => type === 'resumed');
  const delivered = () => frames.filter((frame) => 'position' in frame);

  return {
    socket,
    frames,
    send,
    exchange,
    resume,
    delivered,
    payloads: () => delivered().flatMap(({ type, payload }) => (type === 'chat' ? [payload] : [])),
    /** What has been delivered, once all that the server posted before now has arrived. */
    settled: () => ping().then(delivered),
    ask({ id = `frame-${++lastId}`, ...rest }) {
      return exchange({ id, type: 'chat', ...rest }, (frame) => frame.id === id && !('position' in frame));
    },
    async acknowledgeAll() {
      await resume((await ping()).head);
      frames.length = 0;
    },
  };
}

export const upTo = (count) => Array.from({ length: count }, (_, at) => at);

/** A server with the clients `a` and `b` in `room:r`. The options are those of `b`. */
export async function pair(props, options) {
  return pairOn(await testSignalling(props), options);
}

export async function pairOn(server, options) {
  const [a, b] = [server.app('a'), server.app('b', options)];
  for (const app of [a, b]) await app.join('room:r');
  return { ...server, a, b };
}

/** Options under which a client cannot come back until the test lets it. */
export function heldBack(user) {
  const held = { until: undefined, token: () => Promise.resolve(held.until).then(() => tokenFor(user)) };
  return held;
}

export const grace = (seconds) => ({ gracePeriod: Duration.seconds(seconds) });
export const told = (socket) => socket.delivered().map(({ type, from }) => `${type} ${from}`);

/** A socket that loses the frames, in either direction, for which this holds. */
export const losing = (lost) =>
  class extends WebSocket {
    send(text) {
      if (!lost(text)) super.send(text);
    }
    emit(name, ...rest) {
      return name === 'message' && lost(String(rest[0])) ? false : super.emit(name, ...rest);
    }
  };
