import { expect, it } from 'vitest';
import { setUp } from '../support/consumer';
import { testPool } from '../support/pool';
import { depthOf, gate } from '../support/queues';

it('lets handlers await stop(), which waits for the others, and deletes every message that they finished', async () => {
  const { send, start, sqs, queueUrl } = await setUp();
  await send('stops', 'stops', 'slow');
  const [running, finish, log] = [gate(), gate(), []];
  const consumer = start({
    async handler({ body }) {
      if (log.push('started') === 3) running.open();
      await running;
      await (body === 'slow' ? finish : consumer.stop());
      log.push(body);
    },
  });
  await running;
  const stopped = consumer.stop();
  finish.open();
  await stopped;
  expect(log.slice(3)).toEqual(['slow', 'stops', 'stops']);
  expect(await depthOf(sqs, queueUrl)).toBe(0);
});

it('resolves a stop() that a handler does not await only once its message is deleted', async () => {
  const { send, start, runtime, queueUrl } = await setUp();
  await send('a');
  const queue = [...runtime.queues.values()].find(({ url }) => url === queueUrl);
  const left = gate();
  const consumer = start({ handler: () => void consumer.stop().then(() => left.open(queue.depth().all)) });
  expect(await left).toBe(0);
});

it("lets a worker's handler await stop(), and still reply", async () => {
  const { requester, serve } = await testPool();
  const service = serve('echo', () => service.stop().then(() => 'stopped'));
  expect(await requester().request('echo', null)).toBe('stopped');
});
