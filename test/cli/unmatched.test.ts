import { GetQueueAttributesCommand, SendMessageCommand, SetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { attributesOf } from '../support/messages';
import { operatedRouter, tableWith } from '../support/stack-command';

it('counts by type and reason, with samples, and leaves every message visible', async () => {
  const router = await operatedRouter(tableWith());
  expect(await router.json('unmatched')).toMatchObject({ status: 0, total: 0, oldest: null, groups: [] });
  await router.park('refunded', 125);
  const { MessageId } = await router.publish({ type: 'placed', amount: 'ten' }, 'the body');
  await router.send(undefined);
  await router.runtime.idle();
  const MessageAttributes = attributesOf({ type: 'later', 'sns-router.unmatched': '{"v":2}' });
  await router.sqs.send(
    new SendMessageCommand({ QueueUrl: router.url('unmatched'), MessageBody: 'x', MessageAttributes }),
  );

  const { status, total, unreached, groups } = await router.json('unmatched', '--samples', '3');
  expect({ status, total, unreached }).toEqual({ status: 1, total: 128, unreached: 0 });
  expect(groups.map(({ count, type, reason, samples }) => [count, type, reason, samples.length])).toEqual([
    [125, 'refunded', 'no-route', 3],
    [1, 'later', 'unreadable', 1],
    [1, 'placed', 'wrong-type', 1],
    [1, null, 'no-route', 1],
  ]);
  expect(groups[2].samples[0]).toMatchObject({
    MessageId,
    Message: 'the body',
    MessageAttributes: { amount: { Type: 'String', Value: 'ten' } },
  });
  expect(await router.depth(router.url('unmatched'))).toEqual([128, 0]);
});

it('keeps header values and bodies text in the terminal', async () => {
  const router = await operatedRouter(tableWith());
  await router.publish({ type: 'a\u001b[2J\nb\u202e' }, 'c\u009b31m\rd');
  await router.runtime.idle();
  const { stdout } = await router.run('unmatched');
  expect(stdout).toContain('1  "a\\u001b[2J\\nb\\u202e"  no-route: no route matches these headers');
  expect(stdout).toContain('"c\\u009b31m\\rd"');
  expect(stdout).toMatch(/^[ -~\n]+$/);
});

it('refuses to scan where receiving would move messages towards a dead-letter queue', async () => {
  const router = await operatedRouter(tableWith());
  await router.park('refunded', 1);
  const QueueUrl = router.manifest.fallbackDlq;
  const { Attributes } = await router.sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
  const RedrivePolicy = JSON.stringify({ deadLetterTargetArn: Attributes.QueueArn, maxReceiveCount: 1 });
  await router.sqs.send(
    new SetQueueAttributesCommand({ QueueUrl: router.url('unmatched'), Attributes: { RedrivePolicy } }),
  );

  for (const args of [['unmatched'], ['redrive', router.file, '--dry-run']]) {
    expect(await router.run(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining('of its own') });
  }
  expect(await router.received('unmatched')).toMatchObject([{ Attributes: { ApproximateReceiveCount: '1' } }]);
});

it('counts distinct ids, and only the types asked for', async () => {
  const router = await operatedRouter(tableWith());
  await router.park('other', 2);
  for (const id of ['a', 'a', 'b']) await router.publish({ type: 'refunded', 'sns-router.id': id });
  await router.runtime.idle();
  expect(await router.json('unmatched', '--type', 'refunded')).toMatchObject({
    status: 1,
    total: 3,
    distinct: 2,
    skipped: 2,
    groups: [{ type: 'refunded', count: 3, distinct: 2 }],
  });
  const { status, stdout, stderr } = await router.run('unmatched', '--type', 'refund');
  expect({ status, stdout }).toEqual({ status: 0, stdout: '0 unmatched messages.\n5 messages of other types.\n' });
  expect(stderr).toContain('Did you mean "refunded"?');
});
