import { CreateQueueCommand, SendMessageCommand } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { tempFile } from '../support/command';
import { attributesOf, envelopeOf } from '../support/messages';
import { writePacks } from '../support/packs';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';

const bodies = (messages) => messages.map(({ Body }) => Body).sort();

it('delivers what now matches, in the form of each queue, and ends although the rest stays', async () => {
  const router = await operatedRouter(tableWith());
  const attributes = {
    ...attributesOf({ type: 'refunded', amount: 5, 'sns-router.id': 'r-1' }),
    blob: { DataType: 'Binary', BinaryValue: Uint8Array.of(0, 255) },
  };
  const { MessageId } = await router.send(attributes, 'é\n"x"', { Subject: 'Hello' });
  for (const type of ['noise', 'theirs', 'unknown']) await router.publish({ type });
  await router.runtime.idle();
  const fixed = tableWith(
    { ...REFUNDS, to: ['refunds', 'legacy'] },
    { name: 'noise', when: { type: 'noise' }, drop: true },
    { name: 'theirs', when: { type: 'theirs' }, external: true },
  );
  await router.redeploy(fixed, { destinations: { legacy: { rawMessageDelivery: false } } });

  expect(await router.json('redrive', tempFile('routes.json', fixed))).toMatchObject({
    status: 1,
    redriven: 1,
    dropped: 1,
    stayed: 2,
    to: { legacy: 1, refunds: 1 },
    groups: [
      { type: 'theirs', reason: 'external' },
      { type: 'unknown', reason: 'no-route' },
    ],
  });
  const raw = await router.received('refunds');
  expect(raw.map(({ Body, MessageAttributes }) => [Body, MessageAttributes])).toEqual([['é\n"x"', attributes]]);
  const [{ Body }] = await router.received('legacy');
  expect(JSON.parse(Body)).toMatchObject({ MessageId, TopicArn: router.topicArn, Subject: 'Hello', Message: 'é\n"x"' });
  expect(await router.received('unmatched')).toHaveLength(2);
});

it('moves nothing in a dry run, and only the types that it is given', async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  await router.park('refunded', 25);
  await router.park('placed', 12);
  const dry = await router.run('redrive', router.file, '--dry-run');
  expect(dry).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/37 messages would be redriven:\n +12 +to orders/),
  });
  expect(await router.depth(router.url('unmatched'))).toEqual([37, 0]);

  const some = await router.json('redrive', router.file, '--type', 'refunded', '--type', 'other');
  expect(some).toMatchObject({ status: 0, redriven: 25, skipped: 12, stayed: 0 });
  expect(await router.depth(router.url('unmatched'))).toEqual([12, 0]);
  expect(await router.received('refunds')).toHaveLength(25);
  expect(await router.received('orders')).toEqual([]);
});

it('says when the table is not the deployed one, and then moves messages only if forced', async () => {
  const router = await operatedRouter(tableWith());
  await router.park('refunded', 1);
  await router.park('renamed', 1);
  const other = tempFile(
    'routes.json',
    tableWith(REFUNDS, { name: 'renamed', when: { type: 'renamed' }, to: 'orders' }),
  );
  const stderr = expect.stringContaining('is not the table that is deployed');
  expect(await router.run('redrive', other)).toEqual({ status: 2, stdout: '', stderr });
  expect(await router.json('redrive', other, '--dry-run')).toMatchObject({ tableDiffers: true, stderr, redriven: 1 });
  expect(await router.received('orders')).toEqual([]);
  expect(await router.json('redrive', other, '--force')).toMatchObject({ status: 1, groups: [{ reason: 'no-queue' }] });
  expect(bodies(await router.received('orders'))).toEqual(['renamed-0']);
});

it('skips the destinations that got a message before it was parked', async () => {
  const table = tableWith({ name: 'all', when: { type: { regex: '^b' } }, to: ['small', 'legacy'] });
  const destinations = { legacy: { rawMessageDelivery: false }, small: { queueProps: { maxMessageSizeBytes: 1024 } } };
  const router = await operatedRouter(table, { destinations });
  const many = Object.fromEntries(Array.from({ length: 10 }, (_, at) => [`h${at}`, 'v']));
  await router.publish({ type: 'big' }, 'x'.repeat(2000));
  await router.publish({ type: 'busy', ...many });
  expect(await router.received('legacy')).toHaveLength(2);

  const { groups } = await router.json('redrive', router.file);
  expect(groups.map(({ reason }) => reason)).toEqual(['refused', 'too-many-attributes']);
  await router.redeploy(table, { destinations: { ...destinations, small: { rawMessageDelivery: false } } });
  expect(await router.json('redrive', router.file)).toMatchObject({ status: 0, redriven: 2 });
  expect(await router.received('small')).toHaveLength(2);
  expect(await router.received('legacy')).toEqual([]);
});

it('keeps what a queue denies, names the permission, and still serves the other queues', async () => {
  const router = await operatedRouter(tableWith({ ...REFUNDS, to: ['refunds', 'ledger'] }));
  await router.park('refunded', 300);
  await router.park('placed', 5);
  router.runtime.faults.denyQueue = (name) => router.url('refunds').endsWith(name);
  expect(await router.json('redrive', router.file)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`sqs:SendMessage on ${router.url('refunds')} was denied.`),
    redriven: 5,
    stayed: 300,
  });
  expect(await router.depth(router.url('unmatched'))).toEqual([300, 0]);
  delete router.runtime.faults.denyQueue;
  expect(await router.json('redrive', router.file)).toMatchObject({ status: 0, to: { refunds: 300 } });
  expect(await router.received('ledger')).toHaveLength(300);
});

it('holds to --rate, and at Ctrl-C makes the messages it held visible again', async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  await router.park('unknown', 3);
  await router.park('refunded', 50);
  const { child, ended } = router.start(['redrive', router.file, '--rate', '0.01', '--json']);
  await expect.poll(() => router.depth(router.url('unmatched'))).toEqual([49, 3]);
  child.kill('SIGINT');
  const { status, stdout } = await ended;
  expect({ status, ...JSON.parse(stdout) }).toMatchObject({ status: 1, redriven: 1, stayed: 3, unreached: 49 });
  expect(await router.depth(router.url('unmatched'))).toEqual([52, 0]);
});

it('holds --held to --rate too, but not its dry run', async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  const { QueueUrl } = await router.sqs.send(new CreateQueueCommand({ QueueName: 'old-hold' }));
  for (const body of 'abc') {
    const envelope = JSON.stringify(envelopeOf(attributesOf({ type: 'refunded' }), { body }));
    const [pack] = writePacks({ at: 1, waits: false }, [{ envelope, owed: { unsent: ['refunds'] } }], 2 ** 20);
    await router.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: pack.header + pack.content }));
  }
  const args = ['redrive', '--held', QueueUrl, '--rate', '0.01'];
  expect(await router.json(...args, '--dry-run')).toMatchObject({ status: 0, moved: 3 });

  const { child, ended, output } = router.start([...args, '--json']);
  await expect.poll(() => output.stderr).toContain('1 pack moved');
  child.kill('SIGINT');
  const { status, stdout } = await ended;
  expect({ status, ...JSON.parse(stdout) }).toMatchObject({ status: 1, moved: 1, stayed: 2 });
  expect([await router.depth(QueueUrl), (await router.received('refunds')).length]).toEqual([[2, 0], 1]);
});

it('ends although each message that it sends comes straight back', async () => {
  const router = await operatedRouter(tableWith());
  const { url, dlq } = router.directory.get('orders');
  const fail = () => router.sqs.send(new SendMessageCommand({ QueueUrl: dlq, MessageBody: 'poison' }));
  await fail();
  router.runtime.on('event', (event) => event.type === 'enqueued' && event.queueUrl === url && fail());
  expect(await router.json('redrive', '--destination', 'orders')).toMatchObject({ status: 0, redriven: 1 });
  expect(await router.depth(dlq)).toEqual([1, 0]);
});

it('redrives a large body that is not ASCII to a queue that takes envelopes', async () => {
  const router = await operatedRouter(tableWith());
  // As escapes, its 250 KB would pass the 1 MiB that SQS takes.
  const body = `${'\u007f'.repeat(200_000)}${'é😀'.repeat(8_000)}`;
  await router.publish({ type: 'refunded' }, body);
  await router.runtime.idle();
  await router.redeploy(tableWith(REFUNDS), { destinations: { refunds: { rawMessageDelivery: false } } });
  expect(await router.json('redrive')).toMatchObject({ status: 0, redriven: 1 });
  expect((await router.received('refunds')).map(({ Body }) => JSON.parse(Body).Message === body)).toEqual([true]);
});
