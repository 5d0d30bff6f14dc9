import { execFileSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

export function launch(args) {
  expect(Object.keys(networkInterfaces()), 'Run this through npm run test:browser').toEqual(['lo']);
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args });
}

/** A tab that records the frames it sends. The test fails if its page throws. */
export async function newTab(browser, origin, options) {
  const page = await browser.newPage(options);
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
  await page.goto(origin);
  return tab;
}

export async function enter({ page }, name, room) {
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Room', { exact: true }).fill(room);
  await page.getByRole('button', { name: 'Join' }).click();
}

export async function say({ page }, text) {
  await page.getByLabel('Message', { exact: true }).fill(text);
  await page.getByRole('button', { name: 'Send' }).click();
}

export const texts = ({ page }, selector) =>
  expect.poll(() => page.locator(selector).allTextContents(), { timeout: 60_000, interval: 100 });
