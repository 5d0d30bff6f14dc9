import { readFileSync } from 'node:fs';
import { Duration } from 'aws-cdk-lib';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { sqsHandler } from '../../lib/client';
import { consoleOn } from '../support/console';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';
import { discoveringRouter } from '../support/subscribers';
import { launch } from './tabs';

const ARCHIVE = { archive: { retention: Duration.days(30) } };
const REPAIRS = ['--allow-repairs'];
let browser: Browser;
beforeAll(async () => {
  browser = await launch([]);
});
afterAll(() => browser.close());

/** The test fails if a page throws, opens a dialog, breaks the content security policy or asks another origin. */
async function open(url, options) {
  const context = await browser.newContext(options);
  const problems = [];
  context.on('weberror', (error) => problems.push(error.error()));
  context.on('dialog', (dialog) => problems.push(dialog.message()) && dialog.dismiss());
  context.on('console', (line) => /Content Security|Error: </.test(line.text()) && problems.push(line.text()));
  context.on(
    'request',
    (request) => new URL(request.url()).origin !== new URL(url).origin && problems.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  return tabIn(context, url);
}

async function tabIn(context, url) {
  const page = await context.newPage();
  await page.goto(url);
  const button = (name) => page.getByRole('button', { name });
  const tab = {
    page,
    button,
    link: (name) => page.getByRole('main').getByRole('link', { name }).first().click(),
    view: (name) => page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name }).click(),
    shows: (text) => expect.poll(() => page.locator('body').innerText(), { timeout: 30_000 }).toMatch(text),
    another: () => tabIn(context, new URL(url).origin),
    read: async () => {
      await button(/^Read (the queue|again)/).click();
      await tab.shows(/Read again/);
      await expect.poll(() => page.getByText('A repair has run since').count()).toBe(0);
    },
    confirm: async (result) => {
      await button(/^Confirm/).dblclick();
      await expect
        .poll(() => page.getByRole('region', { name: 'Result' }).innerText(), { timeout: 30_000 })
        .toMatch(result);
    },
  };
  return tab;
}

const bodies = async (router, name) => (await router.received(name)).map(({ Body }) => Body).sort();

it('goes through an incident from the alarm to the repair', async () => {
  const large = { name: 'large', when: { type: 'placed', amount: { gte: 10_000 } }, to: 'review' };
  const table = (...more) => ({ ...tableWith(), routes: [large, ...tableWith(...more).routes] });
  const router = await operatedRouter(table(), ARCHIVE);
  const publish = (id, headers) => router.publish({ ...headers, 'sns-router.id': id }, id);
  for (const id of ['r-1', 'r-2', 'r-3']) await publish(id, { type: 'refunded' });
  await publish('o-1', { type: 'placed', amount: 5 });
  await publish('o-2', { type: 'placed', amount: '12000' });
  await publish('junk', { type: 'load.test' });
  expect(await bodies(router, 'orders')).toContain('o-1');
  const served = await consoleOn(router, REPAIRS);
  const { page, shows, link, view, button, read, confirm } = await open(served.url);

  await shows(/Alarm\s+Messages could not be routed/);
  expect(page.url()).not.toContain('token');
  await link('5 messages in the unmatched queue');
  await read();
  await link(/^refunded/);
  await link('r-2');
  await shows(/no-route.*It would be parked/s);

  await router.redeploy(table(REFUNDS));
  await page.reload();
  await shows(/Where it would go now.*refunds\s+destination/s);
  await button('Redrive…').click();
  await shows(/redrive --type refunded --id r-2 --stack Test.*1 message would be redriven/s);
  expect(await bodies(router, 'refunds')).toEqual([]);
  await confirm(/1 message redriven/);
  expect(await bodies(router, 'refunds')).toEqual(['r-2']);

  await link('Back to the queue');
  await shows('A repair has run since this reading');
  await read();
  await page.getByLabel('Choose all refunded').check();
  await button('Redrive…').click();
  await confirm(/2 messages redriven/);

  await link('Back to the queue');
  await page.getByLabel('Choose all placed').check();
  await link('Correct…');
  await button('Dry run').click();
  await shows(/amount: String "12000" -> Number "12000"\s+goes to review/);
  await confirm(/1 message redriven/);

  await link('Back to the queue');
  await page.getByLabel('Choose all load.test').check();
  await button('Discard…').click();
  await confirm(/1 message saved and deleted/);
  const [, file] = /saved in (\S+),/.exec(await page.locator('body').innerText());
  expect([file.startsWith(served.cwd), JSON.parse(readFileSync(file, 'utf8')).body]).toEqual([true, 'junk']);

  await view('Trace');
  await page.getByLabel('Message id').fill('o-1');
  await page.keyboard.press('Enter');
  await shows(/routed\s+to orders by route placed/);
  await link('Replay…');
  await button('Dry run').click();
  await confirm(/1 message replayed/);

  await view('Overview');
  await shows(/Parked\s+0\s/);
  const queues = await Promise.all(['refunds', 'review', 'orders', 'unmatched'].map((name) => bodies(router, name)));
  expect(queues).toEqual([['r-1', 'r-3'], ['o-2'], ['o-1'], []]);
});

it("shows a dead letter's last error and redrives it, and sends a parked message to one team", async () => {
  const router = await discoveringRouter(tableWith());
  const queue = [...router.runtime.queues.values()].find(({ url }) => url === router.url('orders'));
  queue.configure({ VisibilityTimeout: '0' });
  const handler = () => Promise.reject(new Error('No stock.'));
  const detach = router.runtime.attach(queue, sqsHandler({ handler, onError() {} }));
  await router.check();
  await router.publishTypes('placed', 'paid');
  await detach();
  queue.configure({ VisibilityTimeout: '30' });
  const [ours, theirs] = [
    await router.subscribe('ours', { type: ['paid'] }),
    await router.subscribe('theirs', { type: ['paid'] }),
  ];
  await router.check();
  const { page, shows, link, view, button, read, confirm } = await open((await consoleOn(router, REPAIRS)).url);

  await link('1 message that orders failed on');
  await read();
  await shows('No stock.');
  await page.getByLabel('Choose all that are shown').check();
  await button('Redrive…').click();
  await confirm(/1 message redriven/);

  await view('Parked');
  await read();
  await page.getByLabel('Choose all paid').check();
  await link('Send to one team…');
  await page.getByLabel('Subscriber').fill('ours');
  await button('Dry run').click();
  await confirm(/kept for the others/);
  expect([await bodies(router, 'orders'), await ours.bodies(), await theirs.bodies(), await router.parked()]).toEqual([
    ['placed'],
    ['paid'],
    [],
    ['paid no-route'],
  ]);

  await view('Changes');
  await shows(/theirs\s+subscribed/);
  await view('Receivers');
  await link('Got nothing (2)');
  await view('Types');
  await link('Nobody takes (1)');
  await shows(/paid\s+1\s+1 parked/);
});

it('finishes a repair whose tab was closed, and shows it in the next', async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  await router.park('refunded', 40);
  const first = await open((await consoleOn(router, REPAIRS)).url);
  await first.view('Parked');
  await first.read();
  await first.page.getByLabel('Choose all refunded').check();
  await first.button('Redrive…').click();
  await first.page.getByLabel('At most').fill('10');
  await first.button(/^Confirm/).click();
  await first.shows(/sent so far/);
  const second = await first.another();
  await first.page.close();
  await second.view('Repairs');
  await second.shows(/done, 40 messages/);
  const received = await bodies(router, 'refunds');
  expect([received.length, new Set(received).size, await bodies(router, 'unmatched')]).toEqual([40, 40, []]);
});

it('shows markup in a type, an id, a header and a body as text', async () => {
  const markup = '<img src=x onerror=alert(1)></script><b>&amp;%20#?';
  const router = await operatedRouter(
    tableWith({ name: 'odd', when: { type: markup }, to: 'odd', tap: true }),
    ARCHIVE,
  );
  await router.publish({ type: markup, note: markup, 'sns-router.id': markup }, `${markup}\u202e`);
  await router.runtime.idle();
  const { page, shows, link, view, button, read } = await open((await consoleOn(router, REPAIRS)).url);
  const isText = async (text = markup) => {
    await shows(text);
    expect(await page.locator('main img, main b, main script').count()).toBe(0);
  };
  await link(/^odd/);
  await isText();
  await view('Types');
  await link(markup);
  await shows(/Who gets it.*odd/s);
  await isText();
  await link('Try such a message');
  await isText('takes a copy');
  await view('Parked');
  await read();
  await page.getByRole('cell').getByRole('link', { name: markup }).click();
  await isText(`${markup}\\u202e`);
  await button('Trace it').click();
  await isText(`Path of ${markup}`);
  await page.goBack();
  await button('Discard…').click();
  await isText('1 message would be saved and deleted');
});

it('shows nothing without the token, and takes it from a link pasted into the same tab', async () => {
  const router = await operatedRouter(tableWith());
  const { origin, url } = await consoleOn(router);
  const { page, shows } = await open(origin);
  await shows('Open the link that the command printed');
  expect(await page.locator('body').innerText()).not.toContain('orders');
  await page.goto(url);
  await shows('Nothing needs attention');
});

it('offers no repair without the flag, and refuses one that is asked for all the same', async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  await router.park('refunded', 2);
  const served = await consoleOn(router);
  const { page, shows, view, button, read } = await open(served.url);
  await view('Parked');
  await read();
  await shows('start the console with --allow-repairs');
  expect([await button(/Redrive|Discard/).count(), await page.getByRole('checkbox').count()]).toEqual([0, 0]);
  await page.goto(`${served.origin}/repairs`);
  await shows('This console only reads');
  const repair = { command: 'redrive', source: { kind: 'unmatched' } };
  const replies = [await served.call('propose', { router: 'test', repair }), await served.call('confirm', { id: 'a' })];
  expect(replies).toMatchObject([{ code: 403 }, { code: 403 }]);
  expect([await router.depth(router.url('unmatched')), await bodies(router, 'refunds')]).toEqual([[2, 0], []]);
});

it('says what to do when the backend fails, keeps the old figures with their age, and recovers', async () => {
  const router = await operatedRouter(tableWith());
  const served = await consoleOn(router, REPAIRS);
  const { page, shows, link, view, button } = await open(served.url);
  await page.clock.install();
  await page.reload();
  await shows('Nothing needs attention');
  const deny = (denied) => {
    router.runtime.faults.call = ({ action }) => (action === denied ? 'deny' : undefined);
  };

  deny('DescribeAlarms');
  await button('Refresh').click();
  await shows(/Alarms\s+\?.*cloudwatch:DescribeAlarms was denied. Allow it for your role/s);
  expect(await page.getByText('Nothing needs attention').count()).toBe(0);

  deny('DescribeStacks');
  await page.clock.fastForward('10:00');
  await button('Refresh').click();
  await shows(/Read 10 minutes ago.*DescribeStacks on Test was denied.*Parked\s+0/s);
  deny('ReceiveMessage');
  await button('Try again').first().click();
  await shows('Nothing needs attention');
  await view('Parked');
  await button('Read the queue').click();
  await shows(/sqs:ReceiveMessage on \S+ was denied/);

  await view('Repairs');
  await link('Replay…');
  await shows('This router has no archive, so there is nothing to replay. Give it the prop archive');
  served.child.kill();
  await served.ended;
  await view('Repairs');
  await shows('The console does not answer');
});

it('reads no queue and no archive by itself, keeps each view through reload and Back, and fits a phone', async () => {
  const router = await operatedRouter(tableWith(), (stack) => {
    new ContentRouter(stack, 'Other', { routes: defineRoutes(tableWith()), routerName: 'other' });
    return ARCHIVE;
  });
  await router.publish({ type: `a.${'long'.repeat(30)}` });
  await router.runtime.idle();
  const served = await consoleOn(router, REPAIRS);
  const calls = () => router.events('call').filter(({ functionName }) => !functionName);
  const { page, shows, view } = await open(served.url, { viewport: { width: 360, height: 700 }, colorScheme: 'dark' });
  await shows('Choose a router');
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await shows('1 message in the unmatched queue');

  const titles = ['Types', 'Receivers', 'Changes', 'Parked', 'Trace', 'Try a message', 'Repairs', 'Overview'];
  for (const title of titles) {
    await view(title);
    await page.reload();
    await page.getByRole('heading', { level: 1, name: title }).waitFor();
    await expect.poll(() => page.locator('.spinner').count()).toBe(0);
    expect([title, await page.evaluate('document.documentElement.scrollWidth')]).toEqual([title, 360]);
  }
  await page.goBack();
  await page.getByRole('heading', { level: 1, name: 'Repairs' }).waitFor();
  await page.clock.install();
  await page.goto(`${served.origin}/trace?router=test&id=a`);
  await shows('Choose Trace to look for it');
  await view('Overview');
  await shows(/Needs attention.*Messages by hour/s);
  const before = calls().length;
  await page.clock.runFor('30:00');
  await shows('Read 30 minutes ago');
  expect(calls().length).toBe(before);
  expect(calls().filter(({ action }) => /ReceiveMessage|GetObject|ListObjects/.test(action))).toEqual([]);
});
