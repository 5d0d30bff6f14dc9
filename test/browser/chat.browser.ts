import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { startChat } from '../../examples/signalling/chat';
import { enter, launch, newTab, say, texts } from './tabs';

const FLAGS = ['--disable-features=WebRtcHideLocalIpsWithMdns', '--allow-loopback-in-peer-connection'];

let [chat, browser] = [undefined, undefined];

beforeAll(async () => {
  [chat, browser] = await Promise.all([startChat(), launch(FLAGS)]);
});

afterAll(() => Promise.all([browser?.close(), chat?.close()]));

// Without a media permission Chromium offers only the address of the default route, and here there is none.
const openTab = (options, { origin } = chat) => newTab(browser, origin, { permissions: ['microphone'], ...options });

/** Tabs that are in a room, and connected to the first. */
async function meet(room, names, options) {
  const tabs = [];
  for (const name of names) {
    tabs.push(await openTab(options));
    await enter(tabs.at(-1), name, room);
    await texts(tabs.at(-1), '#state').toEqual([`You are ${name}, in ${room}.`]);
  }
  await texts(tabs[0], '#peers .connected').toEqual(names.slice(1));
  return tabs;
}

it.each(['offerer', 'answerer'])(
  "chats over a data channel, with the %s's socket cut in mid-negotiation",
  async (cut) => {
    const [room, offerer, answerer] = [`cut-${cut}`, await openTab(), await openTab()];
    // The offer is held in the browser until the socket is cut, so the cut falls between the join and the answer.
    await offerer.page.exposeFunction('beforeOffer', () => {
      const { connectionId } = chat.runtime.sockets().find(({ principalId }) => principalId === `${room}-${cut}`);
      chat.runtime.cutSocket(connectionId, { halfOpen: true });
    });
    await offerer.page.evaluate(`{
    const { setLocalDescription } = RTCPeerConnection.prototype;
    RTCPeerConnection.prototype.setLocalDescription = async function () {
      await beforeOffer();
      return setLocalDescription.call(this);
    };
    null;
  }`);
    await enter(offerer, `${room}-offerer`, room);
    await texts(offerer, '#log .note').toEqual(['Nobody else is here yet.']);
    await enter(answerer, `${room}-answerer`, room);
    await texts(offerer, '#peers .connected').toEqual([`${room}-answerer`]);
    await texts(answerer, '#peers .connected').toEqual([`${room}-offerer`]);
    expect([offerer.sockets, answerer.sockets]).toEqual(cut === 'offerer' ? [2, 1] : [1, 2]);

    const markup = '<img src=x onerror="document.title=1"><b>héllo</b> 👋';
    await say(offerer, markup);
    await say(answerer, 'hello back');
    await texts(answerer, '#log .other span').toEqual([markup]);
    await texts(offerer, '#log .other span').toEqual(['hello back']);
    for (const { page, sent } of [offerer, answerer]) {
      expect(await page.locator('#log img, #log span *').count()).toBe(0);
      expect(sent.join()).toContain('ice-candidate');
      expect(sent.join()).not.toMatch(/hello back|onerror/);
    }
  },
);

it('connects three tabs to each other, and again after one reloads', async () => {
  const tabs = { a: await openTab(), b: await openTab(), c: await openTab() };
  const allConnected = async () => {
    for (const [name, tab] of Object.entries(tabs)) {
      const others = Object.keys(tabs).filter((other) => other !== name);
      await texts(tab, '#peers .connected').toEqual(expect.arrayContaining(others));
    }
  };
  await Promise.all(Object.entries(tabs).map(([name, tab]) => enter(tab, name, 'three')));
  await allConnected();
  await tabs.b.page.reload();
  const fields = await tabs.b.page.locator('#join input').evaluateAll((inputs) => inputs.map(({ value }) => value));
  expect(fields).toEqual(['b', 'three']);
  await tabs.b.page.getByRole('button', { name: 'Join' }).click();
  await allConnected();
  await say(tabs.b, 'back again');
  for (const tab of [tabs.a, tabs.c]) await texts(tab, '#log .other span').toEqual(['back again']);
});

it('does not show a message to a dead peer as delivered', async () => {
  const [ann, , dead] = await meet('dead', ['ann', 'ben', 'cy']);
  // A crash, unlike a closed tab, says no goodbye on the channel.
  const crashed = dead.page.waitForEvent('crash');
  dead.page.goto('chrome://crash').catch(() => {});
  await crashed;
  await say(ann, 'first');
  await texts(ann, '#log .own small').toEqual(['Not confirmed by cy']);
  await texts(ann, '#peers li').toEqual(['ben', 'cy (unreachable)']);
  await say(ann, 'second');
  await texts(ann, '#log .own small').toEqual(['Not confirmed by cy', 'Not sent to cy']);
});

it('names a peer that a message skipped, and explains a connection that never forms', async () => {
  const [di] = await meet('stuck', ['di', 'ed']);
  const stuck = await openTab();
  await stuck.page.evaluate('RTCPeerConnection.prototype.setRemoteDescription = () => new Promise(() => {}); null');
  await stuck.page.evaluate('RTCPeerConnection.prototype.addIceCandidate = async () => {}; null');
  await enter(stuck, 'flo', 'stuck');
  await texts(di, '#peers li').toEqual(['ed', 'flo (connecting)']);
  await say(di, 'hello');
  await texts(di, '#log .own small').toEqual(['Not sent to flo']);
  await texts(di, '#log .note').toContainEqual(expect.stringContaining('connect to flo. Their page has not answered'));
  await texts(di, '#peers li').toEqual(['ed', 'flo (unreachable)']);
});

it('never says that you are in a room whose join was refused', async () => {
  const tab = await openTab();
  const { page } = tab;
  await page.route('**/token?*', (route) => route.continue({ url: `${chat.origin}/token?name=gus&room=other` }));
  await page.evaluate(`{
    window.states = [];
    const observer = new MutationObserver((changes) => states.push(...changes.map((c) => c.addedNodes[0].data)));
    observer.observe(document.getElementById('state'), { childList: true });
  }`);
  await enter(tab, 'gus', 'secret');
  const refusal = 'You are not in secret. Your token does not allow room "secret".';
  await texts(tab, '#state').toEqual([refusal]);
  expect(await page.evaluate('states')).toEqual(['Connecting…', 'Joining…', refusal]);
  expect([await page.isVisible('#join'), await page.isVisible('#chat')]).toEqual([true, false]);
});

it('takes names in any script, fits long ones on a phone, and leaves a reader where they are', async () => {
  const long = 'W'.repeat(24);
  const [reader, writer] = await meet(long, ['राहुल', long], { viewport: { width: 320, height: 640 } });
  await texts(writer, '#peers .connected').toEqual(['राहुल']);
  const log = reader.page.locator('#log');
  const below = () => log.evaluate((list) => list.scrollHeight - list.scrollTop - list.clientHeight);
  for (let line = 0; line < 10; line++) await say(writer, `line ${line}`);
  await texts(reader, '#log .other span').toHaveLength(10);
  expect(await below()).toBeLessThan(2);
  await log.evaluate((list) => list.scrollTo(0, 0));
  await say(writer, long.repeat(3));
  await texts(reader, '#log .other span').toHaveLength(11);
  expect([await log.evaluate((list) => list.scrollTop), (await below()) > 100]).toEqual([0, true]);
  for (const { page } of [reader, writer]) {
    const overflow = await page
      .locator('html, #log')
      .evaluateAll((all) => all.map((e) => e.scrollWidth - e.clientWidth));
    expect(overflow).toEqual([0, 0]);
  }
});

it('says that the server is down, and comes back when it restarts on the same port', async () => {
  let own = await startChat();
  onTestFinished(() => own.close());
  const [early, late] = [await openTab({}, own), await openTab({}, own)];
  await enter(early, 'early', 'restart');
  await texts(early, '#state').toEqual(['You are early, in restart.']);
  await own.close();
  await enter(late, 'late', 'restart');
  await texts(late, '#state').toEqual(['You are not in restart. Cannot reach the server.']);
  await texts(early, '#state').toEqual(['Cannot reach the server. Trying again…']);

  own = await startChat(Number(new URL(own.origin).port));
  await enter(late, 'late', 'restart');
  await texts(early, '#state').toEqual(['You are early, in restart.']);
  await texts(early, '#peers .connected').toEqual(['late']);
  await say(early, 'back');
  await texts(late, '#log .other span').toEqual(['back']);
});

it("with Chromium's default privacy settings and no network, says that there is no address to offer", async () => {
  const strict = await launch([]);
  onTestFinished(() => strict.close());
  const tabs = { hal: await newTab(strict, chat.origin), ivy: await newTab(strict, chat.origin) };
  for (const [name, tab] of Object.entries(tabs)) await enter(tab, name, 'private');
  for (const tab of Object.values(tabs)) {
    await texts(tab, '#log .note').toContainEqual(expect.stringContaining('found no address to offer'));
    expect(tab.sent.join()).toContain('"sdp"');
    expect(tab.sent.join()).not.toContain('ice-candidate');
  }
});
