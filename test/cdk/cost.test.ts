import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { defineRoutes } from '../../lib';
import {
  archiveCostPerMillion,
  costPerMillion,
  countingCostPerMillion,
  fixedCostPerMonth,
} from '../../lib/analysis/check/cost';
import { ContentRouter } from '../../lib/cdk';
import { compile } from '../../lib/compiler/compile';
import { tableOf } from '../../lib/routes/define';
import { chunks } from '../../lib/util/collections';
import { attributesOf, envelopeOf } from '../support/messages';
import { testRouter } from '../support/router';
import { operatedRouter } from '../support/stack-command';

const tableWith = (length, condition = (type) => type) => ({
  headers: { type: 'string' },
  routes: Array.from({ length }, (_, at) => ({ name: `r${at}`, when: { type: condition(`t${at}`) }, to: `d${at}` })),
});
const planOf = (definition) => compile(tableOf(defineRoutes(definition)));
const [native, withLambdaRoutes] = [planOf(tableWith(1)), planOf(tableWith(1, () => ({ regex: '^(ab)+$' })))];
const [readme, page] = ['README.md', 'docs/cost.md'].map((file) => readFileSync(file, 'utf8').replace(/\s+/g, ' '));
const row = (...cells) => `| ${cells.map((cell) => cell.toFixed?.(2) ?? cell).join(' | ')} |`;

/** What CloudWatch bills for, in the router's stack and its nested stacks. */
function billed(destinations, props = {}) {
  const stack = new Stack(new App({ context: { 'aws:cdk:disable-asset-staging': true } }), 'Test');
  const own = typeof props === 'function' ? props(stack) : props;
  new ContentRouter(stack, 'Router', { routes: defineRoutes(tableWith(destinations)), ...own });
  const templates = stack.node
    .findAll()
    .filter(Stack.isStack)
    .map((each) => Template.fromStack(each, { skipCyclicalDependenciesCheck: true }));
  const all = (type) => templates.flatMap((each) => Object.entries(each.findResources(`AWS::CloudWatch::${type}`)));
  const metrics = all('Alarm').flatMap(([, { Properties }]) => Properties.Metrics?.filter((m) => m.MetricStat) ?? 1);
  return { metrics: metrics.length, dashboards: all('Dashboard').length, ids: all('Alarm').map(([id]) => id) };
}

describe('the fixed cost', () => {
  it.each([1, 6, 58])('counts what the template of %i destinations has, and is in the docs', (destinations) => {
    const cost = fixedCostPerMonth(planOf(tableWith(destinations)));
    const { alarmMetrics, alarms, dashboard, driftCheck, polling, total, withoutDeadLetterExpiry } = cost;
    expect(billed(destinations)).toMatchObject({ metrics: alarmMetrics, dashboards: dashboard / 3 });
    const dollars = [alarms, dashboard, driftCheck, polling, total, withoutDeadLetterExpiry];
    expect(page).toContain(row(`${destinations}`, `${alarmMetrics}`, ...dollars));
    if (destinations > 1)
      expect(readme).toMatch(new RegExp(`\\$${total.toFixed(2)} (a month )?with ${destinations}\\b`));
  });

  it('changes with each prop as the docs say', () => {
    const dollars = ({ metrics, dashboards }) => metrics * 0.1 + dashboards * 3;
    const usual = dollars(billed(1));
    const change = (props) => dollars(billed(1, props)) - usual;
    const { total, withoutDeadLetterExpiry } = fixedCostPerMonth(native);
    expect(change({ alarms: { deadLetterExpiry: false } })).toBeCloseTo(withoutDeadLetterExpiry - total);
    expect(page).toContain(row('`dashboard: false`', change({ dashboard: false })));
    expect(page).toContain(row('`safetyNet: false`', change({ safetyNet: false })));
    expect(page).toContain(row('`archive`', change({ archive: { retention: Duration.days(90) } })));
    expect(page).toContain(row('`registeredRoutes`', change({ registeredRoutes: { path: '/claims' } })));
    expect(page).toContain(`| Each \`group\` | ${change({ destinations: { d0: { group: 'a' } } }).toFixed(2)},`);
  });
});

describe('the cost of a million messages', () => {
  const [bySns, mixed] = [costPerMillion(native), costPerMillion(withLambdaRoutes)];
  const newBus = (kb) => kb * (0.18 + 0.05) + 0.4;

  it('is the same in the code, the README and the page', () => {
    const path = (name, { busy, quiet }) => row(name, busy, quiet, busy - bySns.batchedPublishSaving);
    const table = [
      path('SNS, without the safety net', bySns.withoutNet.bySns),
      path('SNS, with the safety net', bySns.withNet.bySns),
      path('The router Lambda', mixed.withNet.byFunction),
      row('EventBridge Classic', 1.4, 1.4, 1.4),
      row("EventBridge's new event bus", newBus(1), newBus(1), newBus(1)),
    ].join(' ');
    for (const text of [readme, page]) expect(text).toContain(table);
    for (const kb of [1, 4, 16]) expect(page).toContain(row(`${kb} KB`, newBus(kb)));
    const breakEven = ({ busy }) => [1, 2, 3, 4, 5, 6].findLast((kb) => newBus(kb) < busy);
    expect(page).toContain(`up to ${breakEven(bySns.withNet.bySns)} KB against a busy router`);
    expect(page).toContain(`up to ${breakEven(bySns.withoutNet.bySns)} KB without it`);
  });

  it('is at most 1.45 when busy, and 4 at worst', () => {
    expect(bySns.withNet.bySns.busy).toBeLessThanOrEqual(1.45);
    const ranges = [bySns, mixed].flatMap(({ withNet }) => Object.values(withNet));
    expect(Math.max(...ranges.map(({ quiet }) => quiet))).toBeLessThanOrEqual(4);
    expect(page).toContain(`SNS's own routes cost ${mixed.withNet.bySns.busy.toFixed(2)} when busy`);
  });

  it('saves less by batching where ten messages pass 64 KB', () => {
    expect([6, 7, 64].map((kb) => costPerMillion(native, kb).batchedPublishSaving)).toEqual([0.45, 0.4, 0]);
  });

  it("has the archive's figures in the page", () => {
    const [large, small] = [false, true].map((fifo) => archiveCostPerMillion(fifo, 1).writes);
    expect(page).toContain(row('1,000', large.busy, large.quiet));
    expect(page).toContain(row('10', small.busy, small.quiet));
  });
});

describe('counting the traffic', () => {
  const { busy, quiet } = countingCostPerMillion();
  const word = () => randomBytes(4).toString('hex');
  const types = Array.from({ length: 300 }, (_, at) => `department-${at % 20}.entity.${word()}.created`);
  const takingAll = (type) => ({ headers: { type: 'string' }, routes: [{ name: 'all', when: { type }, to: 'all' }] });
  const [bySns, byFunction] = [takingAll({ prefix: 'department' }), takingAll({ regex: '^(department)+' })];

  it('is in the docs, and adds at most 0.02 when busy', () => {
    expect(page).toContain(row('Counting the traffic', busy, quiet));
    expect(busy).toBeLessThanOrEqual(0.02);
  });

  it.each([
    ['SNS delivers, in batches of 1,000', bySns, 1000, false],
    ['SNS delivers, on a FIFO router', bySns, 10, true],
    ['the router Lambda delivers, in batches of ten', byFunction, 10, false],
  ])('makes calls that cost no more than that where %s', async (_, table, size, fifo) => {
    const { runtime, manifest, json } = await operatedRouter(table, { fifo });
    // With this the router Lambda is paced as on AWS. The packs are taken here, to be verified in full batches.
    runtime.faults.enforceQuotas = true;
    const [packs, kilobytes] = [[], []];
    runtime.faults.call = ({ action }, { QueueUrl, MessageBody, Item }) => {
      if (QueueUrl === manifest.hold && action === 'SendMessage') packs.push(MessageBody);
      if (Item?.pk.S === 'counts-1')
        kilobytes.push(Math.ceil((Buffer.from(Item.data.B, 'base64').length + 100) / 1024));
    };
    await runtime.runChecks();
    const invoke = (eventSourceARN, bodies, groups) =>
      runtime.invoke(manifest.function, {
        Records: bodies.map((body, at) => ({
          body,
          eventSourceARN,
          messageId: `${at}`,
          attributes: fifo ? { MessageGroupId: `${at % groups}`, MessageDeduplicationId: word() } : {},
        })),
      });
    const messages = Array.from({ length: 1000 }, (_, at) =>
      JSON.stringify(envelopeOf(attributesOf({ type: types[at % types.length] }), { at: Date.now() - 7 * at })),
    );
    for (const batch of chunks(messages, size)) await invoke(manifest.fallback, batch, 2);
    // As if a reading had since covered them.
    const covered = packs.splice(0).map((pack) => pack.replace('"waits":true', '"waits":false'));
    for (const batch of chunks(covered, fifo ? 10 : 1000)) await invoke(manifest.hold, batch, 10);
    await runtime.runChecks();

    expect([(await json('traffic')).messages, packs, covered.length > 0]).toEqual([1000, [], table === bySns]);
    const dollars = kilobytes.reduce((sum, kb) => sum + kb * 0.625, 0) / messages.length;
    expect(kilobytes.length).toBeLessThanOrEqual(5);
    expect(dollars).toBeLessThan(busy + 0.005);
  });
});

describe('alarms without deadLetterExpiry', () => {
  const alarms = { deadLetterExpiry: false };

  it("keep the default's logical ids, less an alarm that would watch nothing", () => {
    const destinations = (stack) => ({ d1: { topic: new Topic(stack, 'Other') } });
    const usual = billed(2, (stack) => ({ destinations: destinations(stack) })).ids;
    const cheaper = billed(2, (stack) => ({ destinations: destinations(stack), alarms })).ids;
    expect(cheaper).toHaveLength(usual.length - 1);
    expect(cheaper).toEqual(usual.filter((id) => !id.startsWith('RouterTod1NearExpiry')));
  });

  it('fire for a dead letter until it expires, and for a message that no consumer takes', async () => {
    const router = await testRouter(tableWith(2), { alarms });
    const firing = () =>
      router.runtime.alarms().flatMap(({ state, logicalId }) => (state === 'ALARM' ? logicalId.slice(0, -8) : []));
    await router.publish({ type: 't1' });
    await router.runtime.idle();
    expect(firing()).toEqual([]);

    await router.sqs.send(new SendMessageCommand({ QueueUrl: router.deadLettersOf('d0'), MessageBody: 'failed' }));
    expect(firing()).toEqual(['RouterTod0DeadLettersAlarm']);

    onTestFinished(() => void vi.useRealTimers());
    vi.setSystemTime(Date.now() + 13 * 86_400_000);
    expect(firing().sort()).toEqual([
      'RouterTod0DeadLettersAlarm',
      'RouterTod1NearExpiryAlarm',
      'Tod1ConsumerBacklogAlarm',
    ]);
  });
});
