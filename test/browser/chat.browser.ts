import { execFileSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { startChat } from '../../examples/signalling/chat';

const FLAGS = ['--disable-features=WebRtcHideLocalIpsWithMdns', '--allow-loopback-in-peer-connection'];

let [chat, browser] = [undefined, undefined];

beforeAll(async () => {
  expect(Object.keys(networkInterfaces()), 'Run this through npm run test:browser').toEqual(['lo']);
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  [chat, browser] = await Promise.all([startChat(), chromium.launch({ executablePath, args: FLAGS })]);
});

afterAll(() => Promise.all([browser?.close(), chat?.close()]));

async function openTab() {
  // Without a media permission Chromium offers only the address of the default route, and here there is none.
  const page = await browser.newPage({ permissions: ['microphone'] });
  const tab = { page, sent: [], sockets: 0 };
  const problems = [];
  page.on('pageerror', (error) => problems.push(error));
  page.on('websocket', (socket) => {
    tab.sockets++;
    socket.on('framesent', ({ payload }) => tab.sent.push(payload));
  });
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(chat.origin);
  return tab;
}

async function enter({ page }, name, room) {
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Room', { exact: true }).fill(room);
  await page.getByRole('button', { name: 'Join' }).click();
}

async function say({ page }, text) {
  await page.getByLabel('Message', { exact: true }).fill(text);
  await page.getByRole('button', { name: 'Send' }).click();
}

const texts = ({ page }, selector) => expect.poll(() => page.locator(selector).allTextContents(), { timeout: 60_000 });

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
  await enter(tabs.b, 'b', 'three');
  await allConnected();
  await say(tabs.b, 'back again');
  for (const tab of [tabs.a, tabs.c]) await texts(tab, '#log .other span').toEqual(['back again']);
});
