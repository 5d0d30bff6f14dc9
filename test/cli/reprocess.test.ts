import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { Duration } from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { createPublisher, memoryStore, sqsHandler } from '../../lib/client';
import { archivedLine, archiveObject } from '../support/archive';
import { operatedRouter, tableWith } from '../support/stack-command';

const DAY = 86_400_000;

async function archiving(table, props = {}) {
  const router = await operatedRouter(table, { archive: { retention: Duration.days(90) }, ...props });
  const { runtime, manifest } = router;
  const s3 = new S3Client(runtime.clientConfig);
  return {
    ...router,
    put: (lines) => s3.send(new PutObjectCommand(archiveObject(manifest.archive, lines))),
    attach(name, options) {
      const queue = [...runtime.queues.values()].find(({ url }) => url === router.url(name));
      runtime.attach(queue, sqsHandler({ idempotency: memoryStore(), ...options }));
    },
    async replay(name, ...args) {
      await router.aws.idle();
      const result = await router.json('replay', '--destination', name, '--since', '1h', ...args);
      await router.aws.idle();
      return result;
    },
  };
}

it('reruns one stop of a slip, and none of those after it', async () => {
  const stops = ['inspect', 'approve', 'pay'];
  const router = await archiving({ headers: { type: 'string' }, routes: [{ name: 'steps', slip: stops }] });
  const publisher = createPublisher({ headers: {}, topicArn: router.topicArn, sns: router.sns });
  const runs = [];
  for (const stop of stops)
    router.attach(stop, { handler: (message) => runs.push(stop) && publisher.forward(message) });
  await publisher.publish({ body: {}, slip: stops });
  await router.replay('inspect', '--reprocess');
  await router.replay('approve', '--reprocess');
  expect(runs).toEqual([...stops, 'inspect', 'approve']);
}, 30_000);

it('reprocesses each order once for a consumer whose idOf reads the body, or says that it cannot', async () => {
  const table = tableWith({ name: 'paid', when: { type: 'paid' }, to: ['raw', 'enveloped'] });
  const router = await archiving(table, { destinations: { enveloped: { rawMessageDelivery: false } } });
  const runs = { raw: [], enveloped: [] };
  for (const name in runs) router.attach(name, { idOf: ({ body }) => body, handler: ({ id }) => runs[name].push(id) });
  const ran = (name) => runs[name].splice(0).sort();
  await router.publish({ type: 'paid', 'sns-router.id': 'own' }, 'with-id');
  await router.publish({ type: 'paid' }, 'twice');
  await router.publish({ type: 'paid' }, 'twice');
  await router.publish({ type: 'paid', ...[...'abcdefgh'], traceparent: 't' }, 'traced');
  await router.publish({ type: 'paid', ...[...'abcdefghi'] }, 'full');
  const all = ['full', 'traced', 'twice', 'with-id'];

  await router.replay('raw');
  expect([ran('raw'), ran('enveloped')]).toEqual([all, all]);
  expect(await router.replay('enveloped', '--reprocess')).toMatchObject({ stderr: '', withoutNewId: 0 });
  expect(ran('enveloped')).toEqual(all);
  for (let run = 0; run < 2; run++) {
    const stderr = expect.stringMatching(/1 message had no room for a new sns-router.id/);
    expect(await router.replay('raw', '--reprocess')).toMatchObject({ stderr, withoutNewId: 1 });
    expect(ran('raw')).toEqual(all.slice(1));
  }
}, 30_000);

it('says when the range is older than consumers remember ids, in a dry run too', async () => {
  const router = await archiving(tableWith());
  await router.put([archivedLine('old', Date.now() - 20 * DAY)]);
  const warned = { status: 0, olderThanIds: true, stderr: expect.stringMatching(/14 days.*handles.*again/) };
  expect(await router.replay('orders', '--since', '30d', '--dry-run')).toMatchObject(warned);
  expect(await router.replay('orders', '--since', '30d')).toMatchObject({ ...warned, replayed: 1 });
  const quiet = { status: 0, olderThanIds: false, stderr: '' };
  expect(await router.replay('orders', '--since', '13d')).toMatchObject(quiet);
  expect(await router.replay('orders', '--since', '30d', '--reprocess')).toMatchObject(quiet);
}, 30_000);

it('says what a fresh run would repeat when --reprocess stops, and goes on reprocessing from --resume alone', async () => {
  const router = await archiving(tableWith());
  await router.put([...'abc'].map((id, at) => archivedLine(id, Date.now() - 60_000 + at)));
  let sends = 0;
  router.runtime.faults.denyQueue = () => ++sends > 1;
  const args = ['replay', '--destination', 'orders'];
  const { stdout } = await router.run(...args, '--since', '1h', '--reprocess', '--rate', '10');
  expect(stdout).toMatch(/Without it, .* new ids once more/);
  delete router.runtime.faults.denyQueue;
  const [, checkpoint] = /--resume (\S+)/.exec(stdout);
  expect(await router.json(...args, '--resume', checkpoint)).toMatchObject({ reprocess: true, finished: true });
  const ids = (await router.received('orders')).map((each) => each.MessageAttributes['sns-router.id'].StringValue);
  expect(new Set(ids).size).toBe(3);
}, 30_000);
