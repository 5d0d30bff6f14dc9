// `redrive --id`, `--retype` and `--set`.

import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { attributesOf } from '../support/messages';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';
import { discoveringRouter } from '../support/subscribers';

const ID = 'sns-router.id';
const bodies = (messages) => messages.map(({ Body }) => Body).sort();
const SHOP = {
  headers: { type: 'string', amount: 'number' },
  routes: [
    { name: 'audit', when: {}, to: 'audit', tap: true },
    { name: 'large', when: { type: 'placed', amount: { gte: 1000 } }, to: 'review' },
    { name: 'placed', when: { type: 'placed', amount: { lt: 1000 } }, to: 'orders' },
  ],
};

it('redrives only the ids that it is given, and names one that it did not find', async () => {
  const router = await operatedRouter(tableWith());
  for (const id of ['order-1', 'order-2']) await router.publish({ type: 'refunded', [ID]: id }, id);
  const { MessageId } = await router.publish({ type: 'refunded', [ID]: 'order-3' }, 'order-3');
  await router.runtime.idle();
  await router.redeploy(tableWith(REFUNDS));

  const some = await router.json('redrive', '--id', 'order-1', '--id', MessageId);
  expect(some).toMatchObject({ status: 0, redriven: 2, skipped: 1, notFound: [], stderr: '' });
  expect(bodies(await router.received('refunds'))).toEqual(['order-1', 'order-3']);
  const none = await router.json('redrive', '--id', 'order-\u001b');
  expect(none).toMatchObject({ status: 1, redriven: 0, notFound: ['order-\u001b'] });
  expect(none.stderr).toContain('has the id "order-\\u001b". Did you mean "order-2"? They have "order-2".');
});

it("chooses by id among a destination's dead letters, inside their envelopes too, and in a retired queue", async () => {
  const router = await operatedRouter(tableWith(REFUNDS), { destinations: { orders: { rawMessageDelivery: false } } });
  for (const type of ['placed', 'refunded']) for (const id of ['a', 'b']) await router.publish({ type, [ID]: id }, id);
  for (const { Body } of await router.received('orders'))
    await router.sqs.send(new SendMessageCommand({ QueueUrl: router.deadLettersOf('orders'), MessageBody: Body }));
  expect(await router.json('redrive', '--destination', 'orders', '--id', 'b')).toMatchObject({ status: 0, skipped: 1 });
  expect((await router.received('orders')).map(({ Body }) => JSON.parse(Body).Message)).toEqual(['b']);

  await router.runtime.runSchedules();
  await router.redeploy(tableWith({ ...REFUNDS, to: 'ledger' }));
  expect(await router.json('redrive', '--retired', '--id', 'a')).toMatchObject({ status: 0, skipped: 1 });
  expect(bodies(await router.received('ledger'))).toEqual(['a']);
});

it('retypes what is exact, routes it by the deployed table under its id, and gives a tap no second copy', async () => {
  const router = await operatedRouter(SHOP, { destinations: { review: { rawMessageDelivery: false } } });
  const amounts = { large: '12000', small: '12.50', huge: '9007199254740993', hex: '0x10', words: '1,000' };
  for (const [id, amount] of Object.entries(amounts)) await router.publish({ type: 'placed', amount, [ID]: id }, id);
  expect(await router.received('audit')).toHaveLength(5);

  const dry = await router.json('redrive', '--retype', '--dry-run', '--id', 'large');
  expect(dry.corrections).toEqual([
    {
      id: 'large',
      changes: [{ name: 'amount', from: { Type: 'String', Value: '12000' }, to: { Type: 'Number', Value: '12000' } }],
      outcome: 'redriven',
      to: ['review'],
      parts: 0,
      alreadyHad: ['audit'],
      reason: null,
    },
  ]);
  expect((await router.run('redrive', '--retype', '--dry-run')).stdout).toContain(
    '"large"\n  amount: String "12000" -> Number "12000"\n  would go to review\n  not to audit, which had it before\n',
  );
  expect(await router.depth(router.url('unmatched'))).toEqual([5, 0]);

  const result = await router.json('redrive', '--retype');
  expect(result).toMatchObject({ status: 1, corrected: 2, groups: [{ reason: 'wrong-type', count: 3 }] });
  expect((await router.received('review')).map(({ Body }) => JSON.parse(Body).MessageAttributes)).toMatchObject([
    { amount: { Type: 'Number', Value: '12000' }, [ID]: { Value: 'large' } },
  ]);
  expect(await router.received('orders')).toMatchObject([{ MessageAttributes: { amount: { DataType: 'Number' } } }]);
  expect(await router.received('audit')).toEqual([]);
});

it("sends a corrected envelope without SNS's signature, and with its message id and time", async () => {
  const router = await operatedRouter(SHOP, { destinations: { review: { rawMessageDelivery: false } } });
  // With ten attributes it is parked in the envelope that SNS signed.
  const { MessageId } = await router.publish({ type: 'placed', amount: '5000', ...[...'abcdefgh'] }, 'full');
  await router.runtime.idle();
  const { Signature, Timestamp } = JSON.parse((await router.run('peek')).stdout).envelope;
  await router.run('redrive', '--retype');
  const [sent] = (await router.received('review')).map(({ Body }) => JSON.parse(Body));
  expect(sent).toMatchObject({ MessageId, Timestamp, MessageAttributes: { amount: { Type: 'Number' } } });
  expect([typeof Signature, sent.Signature]).toEqual(['string', undefined]);
});

it('sets headers as they are declared, and leaves a message that still matches nothing as it was', async () => {
  const router = await operatedRouter(SHOP);
  await router.publish({ type: 'plcaed', [ID]: 'typo' }, 'typo');
  await router.runtime.idle();
  const before = (await router.run('peek')).stdout;
  expect(await router.json('redrive', '--set', 'type=placed', '--set', 'amuont=5')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Did you mean "amount"?'),
    corrections: [{ outcome: 'stayed', reason: expect.stringMatching(/^no-route/) }],
  });
  expect((await router.run('peek')).stdout).toBe(before);

  const fix = ['--type', 'plcaed', '--set', 'type=placed', '--set', 'amount=2000'];
  expect(await router.json('redrive', ...fix)).toMatchObject({ status: 0, to: { review: 1 } });
  expect((await router.received('review')).map(({ MessageAttributes }) => MessageAttributes)).toEqual([
    attributesOf({ type: 'placed', amount: 2000, [ID]: 'typo' }),
  ]);
});

it('sets the subject where the table reads it, and refuses what it cannot set before it moves anything', async () => {
  const table = {
    headers: { type: { type: 'string', from: 'subject' }, total: { type: 'number', from: 'body.total' }, n: 'number' },
    routes: [{ name: 'placed', when: { type: 'placed' }, to: 'orders' }],
  };
  const router = await operatedRouter(table, { destinations: { orders: { rawMessageDelivery: false } } });
  await router.publish({}, '{}', { Subject: 'plcaed' });
  await router.runtime.idle();
  for (const [args, error] of [
    [['--set', 'total=5'], 'reads "total" from the body'],
    [['--set', `${ID}=other`], 'keeps its sns-router.id'],
    [['--set', 'n=five'], 'is a number, and "five" is not'],
    [['--destination', 'orders'], 'Give only one of'],
  ]) {
    const result = await router.run('redrive', '--set', 'type=placed', ...args);
    expect(result).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(error as string) });
  }
  expect(await router.json('redrive', '--set', 'type=placed')).toMatchObject({ status: 0, redriven: 1 });
  const [sent] = (await router.received('orders')).map(({ Body }) => JSON.parse(Body));
  expect([sent.Subject, sent.MessageAttributes]).toEqual(['placed', undefined]);
});

it('sends a corrected message to the subscriber that missed it, and not to one that took it as it was', async () => {
  const router = await discoveringRouter(SHOP);
  const missed = await router.subscribe('missed', { amount: [{ numeric: ['>', 100] }] });
  const took = await router.subscribe('took', { type: ['placed'] });
  await router.check();
  await router.publish({ type: 'placed', amount: '5000' }, 'order');
  await router.runtime.idle();
  await router.check();
  expect(await router.json('redrive', '--retype')).toMatchObject({ status: 0, to: { review: 1 } });
  expect([await missed.bodies(), await took.bodies()]).toEqual([['order'], ['order']]);
});
