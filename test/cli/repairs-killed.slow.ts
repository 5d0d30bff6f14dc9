// Each repair is killed at each of its calls to SQS, before the call has run and after, and is then run again.

import { expect, it } from 'vitest';
import { tempFile } from '../support/command';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';
import { discoveringRouter } from '../support/subscribers';

const COUNT = 12;
const all = (type) => Array.from({ length: COUNT }, (_, at) => `${type}-${at}`).sort();
const distinct = (bodies) => [...new Set(bodies)].sort();
const bodiesIn = async (router, name) => (await router.received(name)).map(({ Body }) => Body);

/** `finish` runs after each kill. It must leave the unmatched queue empty. */
async function killAtEachCall(router, type, argsOf, finish) {
  const { faults } = router.runtime;
  const killedAt = new Set();
  for (let at = 1, killed = true; killed; at++) {
    expect(at).toBeLessThan(40);
    for (const fault of ['deny', 'lose-reply']) {
      await router.park(type, COUNT);
      const args = argsOf();
      const { child, ended } = router.start(args);
      let calls = 0;
      faults.call = ({ service, action, functionName }, input) => {
        // What the killed run holds then comes back after one second, and not ten.
        if (action === 'ReceiveMessage' && !functionName) input.VisibilityTimeout = 1;
        if (service !== 'sqs' || functionName || ++calls < at) return undefined;
        if (calls > at) return 'deny';
        killedAt.add(action);
        child.kill('SIGKILL');
        return fault;
      };
      killed = (await ended).status === null;
      delete faults.call;
      await finish(args);
    }
  }
  return [...killedAt];
}

const SENDS_AND_DELETES = expect.arrayContaining(['ReceiveMessage', 'SendMessageBatch', 'DeleteMessageBatch']);

it('redrive --set loses nothing', async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  const killedAt = await killAtEachCall(
    router,
    'typo',
    () => ['redrive', '--set', 'type=refunded'],
    async (args) => {
      expect(await router.json(...args)).toMatchObject({ status: 0 });
      expect([distinct(await bodiesIn(router, 'refunds')), await bodiesIn(router, 'unmatched')]).toEqual([
        all('typo'),
        [],
      ]);
    },
  );
  expect(killedAt).toEqual(SENDS_AND_DELETES);
}, 600_000);

it('redrive --to loses nothing, and leaves one parked copy', async () => {
  const router = await discoveringRouter();
  await router.check();
  const [ours, theirs] = [
    await router.subscribe('ours', { type: ['paid'] }),
    await router.subscribe('theirs', { type: ['paid'] }),
  ];
  await router.check();
  const killedAt = await killAtEachCall(
    router,
    'paid',
    () => ['redrive', '--to', 'ours'],
    async (args) => {
      expect(await router.json(...args)).toMatchObject({ status: 0 });
      expect([distinct(await ours.bodies()), await theirs.bodies()]).toEqual([all('paid'), []]);
      expect(await router.depth(router.url('unmatched'))).toEqual([COUNT, 0]);
      expect(await router.json('redrive')).toMatchObject({ status: 0 });
      expect([await ours.bodies(), (await theirs.bodies()).sort()]).toEqual([[], all('paid')]);
    },
  );
  expect(killedAt).toEqual(SENDS_AND_DELETES);
}, 600_000);

it('discard loses nothing', async () => {
  const router = await operatedRouter(tableWith());
  const killedAt = await killAtEachCall(
    router,
    'placed',
    () => ['discard', '--save', tempFile('saved.jsonl', '')],
    async (args) => {
      expect(await router.json(...args)).toMatchObject({ status: 0 });
      expect(await router.json('publish', '--file', args[2])).toMatchObject({ status: 0 });
      expect([(await bodiesIn(router, 'orders')).sort(), await bodiesIn(router, 'unmatched')]).toEqual([
        all('placed'),
        [],
      ]);
    },
  );
  expect(killedAt).toEqual(expect.arrayContaining(['ReceiveMessage', 'DeleteMessageBatch']));
}, 600_000);
