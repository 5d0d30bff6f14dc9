import { execFileSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

export function launch(args) {
  expect(Object.keys(networkInterfaces()), 'Run this through npm run test:browser').toEqual(['lo']);
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args });
}

/** A tab that records its sockets' frames. The test fails if its page throws. */
export async function newTab(browser, origin, options) {
  const page = await browser.newPage(options);
  const tab = { page, sent: [], received: [], sockets: 0 };
  const problems = [];
  page.on('pageerror', (error) => problems.push(error));
  page.on('websocket', (socket) => {
    tab.sockets++;
    socket.on('framesent', ({ payload }) => tab.sent.push(payload));
    socket.on('framereceived', ({ payload }) => tab.received.push(payload));
  });
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(origin);
  return tab;
}
