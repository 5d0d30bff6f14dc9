// With hundreds of types and many destinations, a command's first answer fits a screen.

import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { operatedRouter, tableWith } from '../support/stack-command';
import { discoveringRouter } from '../support/subscribers';

const SCREEN = 40;
const times = (length, make) => Array.from({ length }, (_, at) => make(at));
const linesOf = ({ stdout }) => stdout.trimEnd().split('\n');

it('status shows the worst destinations first, and --all the rest', async () => {
  const routes = times(40, (at) => ({ name: `r${at}`, when: { type: `t${at}` }, to: `d${at}` }));
  const router = await discoveringRouter({ headers: { type: 'string' }, routes }, { alarms: false });
  router.runtime.faults.subscriptionState = (name) => (name.startsWith('team') ? 'unreadable' : undefined);
  for (let at = 0; at < 30; at++) await router.subscribe(`team${at}`, { type: ['theirs'] });
  await router.publishTypes(...times(20, (at) => `t${at}`));
  await router.sqs.send(new SendMessageCommand({ QueueUrl: router.deadLettersOf('d39'), MessageBody: 'failed' }));

  const [brief, whole] = [linesOf(await router.run('status')), linesOf(await router.run('status', '--all'))];
  expect(brief.length).toBeLessThanOrEqual(SCREEN);
  expect(brief[2]).toMatch(/^ {2}d39 +0 +0 +1 +0$/);
  expect(brief).toContain('  ...and 28 destinations, 9 of them with messages. --all lists them.');
  expect(whole.filter((line) => /^ {2}d\d+ +\d+ +\d/.test(line))).toHaveLength(40);
  expect(whole.filter((line) => line.startsWith('Ignored'))).toHaveLength(30);
});

it('unmatched shows the commonest types and counts the rest, and --all lists them', async () => {
  const router = await operatedRouter(tableWith());
  await router.park('common', 5);
  for (let at = 0; at < 120; at++) await router.park(`rare${at}`, 1);
  const brief = linesOf(await router.run('unmatched'));
  expect(brief.length).toBeLessThanOrEqual(SCREEN);
  expect(brief[1]).toMatch(/^ {2}5 +"common"/);
  expect(brief).toEqual(
    expect.arrayContaining(['  ...and 106 messages in 106 smaller groups.', 'By reason: 125 no-route.']),
  );
  expect(linesOf(await router.run('unmatched', '--all')).filter((line) => /^ {2}\d/.test(line))).toHaveLength(121);
});

it('unmatched --format routes prints routes that take what a route can mend, whatever the types hold', async () => {
  const router = await operatedRouter(tableWith());
  const types = ['order.refunded', 'order-refunded', '__proto__', "it's `x` */", '日本', 'x'.repeat(300), 'a\u202eb'];
  for (const type of types) await router.publish({ type });
  await router.publish({ type: 'placed', amount: 'many' });
  await router.runtime.idle();
  const { status, stdout, stderr } = await router.run('unmatched', '--format', 'routes');
  expect([status, stdout.includes('\u202e'), stderr]).toEqual([
    1,
    false,
    expect.stringContaining('No route would mend 1 message'),
  ]);
  const routes = JSON.parse(`[${stdout}]`);
  expect(new Set(types.flatMap((type) => defineRoutes(tableWith(...routes)).match({ type }).to)).size).toBe(
    types.length,
  );
  await router.redeploy(tableWith(...routes));
  expect(await router.json('redrive')).toMatchObject({ redriven: types.length, stayed: 1 });
});
