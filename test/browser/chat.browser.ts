// One file, so that its tests run in turn: some stop all UDP in the network namespace.

import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startChat } from '../../examples/signalling/chat';
import { gate } from '../support/queues';
import {
  beforeDescription,
  connectionsOf,
  enter,
  PATIENTLY,
  recordConnections,
  say,
  statesOf,
  texts,
} from './chat-page';
import { launch, newTab } from './tabs';

const FLAGS = ['--disable-features=WebRtcHideLocalIpsWithMdns', '--allow-loopback-in-peer-connection'];

let [chat, browser] = [undefined, undefined];

beforeAll(async () => {
  [chat, browser] = await Promise.all([startChat(), launch(FLAGS)]);
});

afterAll(() => Promise.all([browser?.close(), chat?.close()]));

// Without a media permission Chromium offers only the address of the default route, and here there is none.
const openTab = ({ origin = chat.origin, ...options } = {}) =>
  newTab(browser, origin, { permissions: ['microphone'], ...options });

/** Tabs that are in a room, and connected to the first. `prepare` gets each page before it joins. */
async function meet(room, names, { prepare, ...options } = {}) {
  const tabs = [];
  for (const name of names) {
    tabs.push(await openTab(options));
    await prepare?.(tabs.at(-1).page);
    await enter(tabs.at(-1), name, room);
    await texts(tabs.at(-1), '#state').toEqual([`You are ${name}, in ${room}.`]);
  }
  await expect
    .poll(async () => (await tabs[0].page.locator('#peers .connected').allTextContents()).sort(), PATIENTLY)
    .toEqual(names.slice(1).sort());
  return tabs;
}

it.each(['offerer', 'answerer'])(
  "chats over a data channel, with the %s's socket cut in mid-negotiation",
  async (cut) => {
    const [room, offerer, answerer] = [`cut-${cut}`, await openTab(), await openTab()];
    // The offer is held in the browser until the socket is cut, so the cut falls between the join and the answer.
    let cuts = 0;
    await beforeDescription(offerer, () => {
      if (cuts++ > 0) return;
      const { connectionId } = chat.runtime.sockets().find(({ principalId }) => principalId === `${room}-${cut}`);
      chat.runtime.cutSocket(connectionId, { halfOpen: true });
    });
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

it('connects when a join is lost, so that nobody calls the newcomer', async () => {
  const [first, second] = [await openTab(), await openTab()];
  await first.page.evaluate(`{
    const { parse } = JSON;
    JSON.parse = (text) => parse(text.replace('"type":"join"', '"type":"lost"'));
    null;
  }`);
  await enter(first, 'pat', 'lost');
  await texts(first, '#log .note').toEqual(['Nobody else is here yet.']);
  await enter(second, 'quin', 'lost');
  await say(second, 'anybody?');
  await texts(first, '#log .other span').toEqual(['anybody?']);
  expect([first, second].map(({ sent }) => sent.join().includes('"type":"offer"'))).toEqual([false, true]);
});

it('calls a new tab at once, although it has answered an offer that was meant for the tab before it', async () => {
  const [caller, older, newer] = [await openTab(), await openTab(), await openTab()];
  // These tabs stay connecting, and acknowledge nothing, so the newer is given the older's offer too.
  const stayConnecting = `{
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (text) {
      if (!/"type":"(received|ice-candidate)"/.test(text)) send.call(this, text);
    };
    RTCPeerConnection.prototype.addIceCandidate = async () => {};
    null;
  }`;
  for (const { page } of [older, newer]) await page.evaluate(stayConnecting);
  const framesOf = (frames, wanted) => frames.map((text) => JSON.parse(text)).filter(({ type }) => type === wanted);
  await enter(caller, 'ray', 'twice');
  await texts(caller, '#state').toEqual(['You are ray, in twice.']);
  await enter(older, 'sam', 'twice');
  await expect.poll(() => framesOf(caller.received, 'answer'), PATIENTLY).toHaveLength(1);
  // The newer tab's answer overtakes its join.
  const fanOut = gate();
  onTestFinished(() => fanOut.open());
  chat.runtime.faults.call = ({ functionName }) => (functionName?.includes('Queues') ? fanOut : undefined);
  await enter(newer, 'sam', 'twice');
  await expect.poll(() => framesOf(caller.received, 'answer'), PATIENTLY).toHaveLength(2);
  fanOut.open();
  await expect.poll(() => framesOf(caller.sent, 'offer').length, PATIENTLY).toBeGreaterThan(1);
  expect(framesOf(caller.sent, 'offer')[1].payload).toMatchObject({ round: 1, restart: false });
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
  const states = await statesOf(tab);
  await enter(tab, 'gus', 'secret');
  const refusal = 'You are not in secret. Your token does not allow room "secret".';
  await texts(tab, '#state').toEqual([refusal]);
  expect(await states()).toEqual(['Connecting…', 'Joining…', refusal]);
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

it('keeps the latest message in view when a phone is rotated, unless the reader has scrolled away', async () => {
  const [upright, sideways] = [
    { width: 360, height: 740 },
    { width: 740, height: 360 },
  ];
  const [reader, writer] = await meet('rotate', ['jo', 'kim'], { viewport: upright });
  for (let line = 0; line < 12; line++) await say(writer, `line ${line}: ${'and so on '.repeat(8)}`);
  await texts(reader, '#log .other span').toHaveLength(12);
  const inView = (selector) =>
    reader.page.locator(selector).evaluate(
      (target) =>
        new Promise((resolve) => {
          new IntersectionObserver(([{ intersectionRatio }]) => resolve(intersectionRatio > 0.99)).observe(target);
        }),
    );
  for (const size of [sideways, upright, sideways]) {
    await reader.page.setViewportSize(size);
    await expect.poll(() => Promise.all(['#log li:last-child', '#send'].map(inView))).toEqual([true, true]);
  }
  await reader.page.locator('#log').evaluate((list) => list.scrollTo(0, 0));
  expect(await inView('#log li:first-child')).toBe(true);
  await reader.page.setViewportSize(upright);
  await say(writer, 'one more');
  await texts(reader, '#log .other span').toHaveLength(13);
  expect(await inView('#log li:first-child')).toBe(true);
});

it('shows others a name as it was typed, with its spaces and joiners', async () => {
  const names = ['Mary Ann', 'ශ්\u200dරී', 'علی\u200cرضا', 'Mary%20Ann "\\*'];
  const [first, ...others] = await meet('Tea room', names);
  for (const tab of others) {
    await texts(tab, '#peers .connected').toContain('Mary Ann');
    await say(tab, 'hello');
  }
  await texts(first, '#log .other b').toEqual(names.slice(1));
});

it('refuses a name that shows nothing, turns the text around or is too long, and says why', async () => {
  const tab = await openTab();
  const refusals = {
    ' \u200d ': 'The name needs a letter, a digit or a symbol.',
    'ann\u202e': 'The name cannot hold control characters.',
    ['क\u200d'.repeat(12)]: 'The name is too long.',
  };
  for (const [name, refusal] of Object.entries(refusals)) {
    await enter(tab, name, 'names');
    await texts(tab, '#state').toEqual([refusal]);
  }
  expect(tab.sockets).toBe(0);
});

it('leaves a room by a button, without waiting for the grace period, and can join another', async () => {
  const [lu, mo] = await meet('leave', ['lu', 'mo']);
  await say(lu, 'bye');
  await texts(mo, '#log .other span').toEqual(['bye']);
  await lu.page.getByRole('button', { name: 'Leave' }).click();
  await texts(lu, '#state').toEqual(['You left leave.']);
  await texts(mo, '#log .note').toEqual(['lu left']);
  await texts(mo, '#peers li').toEqual([]);
  expect(mo.received.map(JSON.parse)).toContainEqual(
    expect.objectContaining({ type: 'leave', id: lu.sent.map(JSON.parse).find(({ type }) => type === 'leave').id }),
  );
  await expect.poll(() => chat.runtime.sockets().map(({ principalId }) => principalId)).not.toContain('lu');
  await enter(lu, 'lu', 'elsewhere');
  await texts(lu, '#log li').toEqual(['Nobody else is here yet.']);
});

it('keeps the log of a tab that is replaced, with a notice, and goes on with it after a new join', async () => {
  const [older, other] = await meet('replaced', ['ned', 'oz']);
  await say(other, 'keep this');
  await texts(older, '#log .other span').toEqual(['keep this']);
  await enter(await openTab(), 'ned', 'replaced');
  await texts(older, '#log .note').toContain('You joined as ned in another tab, so this one has left.');
  await texts(older, '#log .other span').toEqual(['keep this']);
  const shown = await Promise.all(['#log', '#join', '#say'].map((part) => older.page.isVisible(part)));
  expect(shown).toEqual([true, true, false]);

  await enter(older, 'ned', 'replaced');
  await say(older, 'I am back');
  await texts(other, '#log .other span').toEqual(['I am back']);
  await texts(older, '#log .other span').toEqual(['keep this']);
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

describe('an outage', () => {
  const RECONNECTING = 'Reconnecting to the server… Messages still reach those who are connected.';

  /** Stops all UDP in the test's network namespace, and gives the function that lets it pass again. */
  function dropUdp() {
    const rule = (words) => execFileSync('sh', ['-ec', `ip -4 rule ${words}; ip -6 rule ${words}`]);
    // The rule that delivers to loopback comes first, and has to make way.
    for (const words of ['add pref 2 lookup local', 'add pref 1 ipproto udp unreachable', 'del pref 0']) rule(words);
    let dropping = true;
    const restore = () => {
      if (dropping) for (const words of ['add pref 0 lookup local', 'del pref 1', 'del pref 2']) rule(words);
      dropping = false;
    };
    onTestFinished(restore);
    return restore;
  }

  /** Cuts a tab off from the server, and gives the function that lets it come back. */
  async function cutOff({ page }, name) {
    await page.route('**/token?*', (route) => route.abort());
    chat.runtime.cutSocket(chat.runtime.sockets().find(({ principalId }) => principalId === name).connectionId);
    return () => page.unroute('**/token?*');
  }

  it('restarts ICE after the network has dropped for 25 seconds, and confirms the message that waited', async () => {
    const [ann, ben] = await meet('drop', ['ann', 'ben'], { prepare: recordConnections });
    await texts(ben, '#peers .connected').toEqual(['ann']);
    await ann.page.getByLabel('Message', { exact: true }).fill('into the dark');
    const restore = dropUdp();
    const outage = sleep(25_000);
    await ann.page.keyboard.press('Enter');
    await texts(ann, '#log .own small').toEqual(['Not confirmed by ben']);
    for (const tab of [ann, ben])
      await expect.poll(() => connectionsOf(tab), PATIENTLY).toEqual([expect.arrayContaining(['failed'])]);
    await outage;
    await texts(ann, '#peers li').toEqual(['ben (unreachable)']);
    await texts(ben, '#log .other span').toEqual([]);

    restore();
    await texts(ben, '#log .other span').toEqual(['into the dark']);
    await texts(ann, '#log .own small').toEqual([]);
    await say(ben, 'and back');
    await texts(ann, '#log .other span').toEqual(['and back']);
    for (const tab of [ann, ben]) {
      expect(await connectionsOf(tab)).toHaveLength(1);
      expect(new Set(tab.sent.join().match(/(?<=a=ice-ufrag:)[^\\]+/g)).size).toBeGreaterThan(1);
    }
    await texts(ann, '#log .note').toEqual(['Nobody else is here yet.', 'ben joined']);
  });

  it('clears "Not confirmed" when the message arrives after a short drop', async () => {
    const [cy, di] = await meet('blip', ['cy', 'di']);
    await cy.page.getByLabel('Message', { exact: true }).fill('late');
    const restore = dropUdp();
    await cy.page.keyboard.press('Enter');
    await texts(cy, '#log .own small').toEqual(['Not confirmed by di']);
    restore();
    await texts(di, '#log .other span').toEqual(['late']);
    await texts(cy, '#log .own small').toEqual([]);
  });

  it('connects again after a tab has had no network at all for longer than the grace period', async () => {
    const [ed, flo] = await meet('tunnel', ['ed', 'flo']);
    const restore = [dropUdp(), await cutOff(flo, 'flo')];
    await texts(ed, '#log .note').toContain('flo left');
    for (const end of restore) await end();
    await texts(ed, '#peers .connected').toEqual(['flo']);
    await say(flo, 'out of the tunnel');
    await texts(ed, '#log .other span').toEqual(['out of the tunnel']);
  });

  it('keeps its channels through a restart of the server, misses no message, and shows one status', async () => {
    let own = await startChat();
    onTestFinished(() => own.close());
    const { origin } = own;
    const prepare = (page) => page.clock.install().then(() => recordConnections(page));
    const [gus, hal] = await meet('restart', ['gus', 'hal'], { origin, prepare });
    await texts(hal, '#peers .connected').toEqual(['gus']);
    const states = await Promise.all([gus, hal].map(statesOf));
    const said = [];
    let talking = true;
    onTestFinished(() => {
      talking = false;
    });
    const talk = (async () => {
      for (; talking; await sleep(200)) {
        said.push(`line ${said.length}`);
        await say(gus, said.at(-1));
      }
    })();

    // The server goes while a third tab is being called, so that an offer waits for it.
    const [ivy, late] = [await openTab({ origin }), await openTab({ origin })];
    const down = gate();
    await beforeDescription(hal, () => down);
    await enter(ivy, 'ivy', 'restart');
    for (const tab of [gus, hal]) await texts(tab, '#log .note').toContain('ivy joined');
    await texts(ivy, '#state').toEqual(['You are ivy, in restart.']);
    await own.close();
    down.open();
    await texts(hal, '#state').toEqual([RECONNECTING]);
    await enter(late, 'late', 'restart');
    await texts(late, '#state').toEqual(['You are not in restart. Cannot reach the server.']);
    // Past the minute for which the client keeps a frame.
    await hal.page.clock.fastForward(61_000);

    own = await startChat(Number(new URL(origin).port));
    await enter(late, 'late', 'restart');
    await texts(gus, '#peers .connected').toEqual(['hal', 'ivy', 'late']);
    await texts(hal, '#peers .connected').toEqual(['gus', 'ivy', 'late']);
    talking = false;
    await talk;
    await texts(hal, '#log .other span').toEqual(said);
    for (const [at, name] of ['gus', 'hal'].entries()) {
      expect(await states[at]()).toEqual([RECONNECTING, `You are ${name}, in restart.`]);
    }
    for (const tab of [gus, hal]) {
      const connections = await connectionsOf(tab);
      expect([connections.length, connections[0]]).toEqual([3, ['connecting', 'connected']]);
      const notes = await tab.page.locator('#log .note').allTextContents();
      expect(notes.filter((note) => !/^(ivy|late) (joined|left)$/.test(note))).toEqual(
        tab === gus ? ['Nobody else is here yet.', 'hal joined'] : [],
      );
    }
  });

  it('lets the newest tab keep its name when an older one comes back online', async () => {
    const [older, other] = await meet('newest', ['jo', 'kim']);
    const comeBack = await cutOff(older, 'jo');
    const newer = await openTab();
    await enter(newer, 'jo', 'newest');
    await texts(newer, '#peers .connected').toEqual(['kim']);
    await comeBack();
    await texts(older, '#log .note').toContain('You joined as jo in another tab, so this one has left.');
    await say(other, 'still there?');
    await texts(newer, '#log .other span').toEqual(['still there?']);
    await texts(newer, '#state').toEqual(['You are jo, in newest.']);
    expect(newer.sockets).toBe(1);
  });
});
