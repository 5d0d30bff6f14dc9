import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { SignJWT } from 'jose';
import { WebSocket } from 'ws';
import { fieldsOf } from '../observe/json-fields';
import { constructMetrics } from '../observe/metrics';
import { deploy, JWT, STACKS } from '../stacks';
import { until } from './local';

const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const JWKS = JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] });

/** Creates or updates a server. Its sockets speak the protocol by hand, and close with the runtime. */
export async function deploySignalling(build, { runtime }, name = 'Signalling') {
  const { construct, resolve } = await deploy(build, runtime, (kit) => STACKS.signalling(kit, JWKS), name);
  const child = (id) => construct.node.findChild(id);

  async function connect(sub) {
    const token = await new SignJWT({ iss: JWT.issuer, aud: JWT.audience, sub, rooms: ['*'] })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('10m')
      .sign(privateKey);
    const socket = new WebSocket(`${resolve(construct.url)}?token=${token}`);
    const frames = [];
    socket.on('message', (data) => frames.push(JSON.parse(String(data))));
    await once(socket, 'open');
    const ask = (frame) => {
      const from = frames.length;
      socket.send(JSON.stringify(frame));
      return until(() => frames.slice(from).find((answer) => !('position' in answer)));
    };
    return { frames, ask, close: () => socket.close() };
  }

  return {
    construct,
    connect,
    stateTable: resolve(child('Table').tableName),
    seenTable: resolve(child('Seen').tableName),
    fanOutUrl: resolve(construct.router.queue('fan-out').queueUrl),
    departuresUrl: resolve(child('Departures').queueUrl),
  };
}

/** Ann writes to a room. Bob acknowledges nothing, and Eve's socket closes. The items are from before `second`. */
export async function exerciseSignalling(build, local) {
  const server = await deploySignalling(build, local);
  const sockets = [];
  for (const user of ['eve', 'ann', 'bob']) {
    sockets.push(await server.connect(user));
    await sockets.at(-1).ask({ id: 'join', type: 'join', to: 'room:r' });
  }
  const [eve, ann, bob] = sockets;
  const lastIn = (url) => local.events('enqueued').findLast(({ queueUrl }) => queueUrl === url)?.body;
  const say = async (id) => {
    await ann.ask({ id, type: 'chat', to: 'room:r', payload: id, stream: 's', seq: id === 'first' ? 1 : 2 });
    await until(() => bob.frames.some(({ payload }) => payload === id));
  };
  await say('first');
  await local.runtime.idle();
  eve.close();
  const departure = await until(() => lastIn(server.departuresUrl));
  const [state, seen] = [await local.items(server.stateTable), await local.items(server.seenTable)];
  await say('second');
  const stored = { state, seen, fanOut: lastIn(server.fanOutUrl), departure };

  await ann.ask({ id: 'refused', type: 'chat', to: 'room:other' });
  await bob.ask({ type: 'ping' });
  await bob.ask({ type: 'resume' });
  await until(() => local.events('metric').some(({ dimensions }) => 'Code' in dimensions));
  const { construct } = server;
  return {
    fields: [...ann.frames, ...bob.frames].flatMap((output) => fieldsOf(`frame:${output.type}`, { output })),
    metrics: constructMetrics(construct.metricRefused(), construct.metricRefused('forbidden')),
    stored,
  };
}
