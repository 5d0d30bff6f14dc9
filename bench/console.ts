// The console's first view of a large topic, beside `status`. Each is timed from the start of its process.

import { strictEqual } from 'node:assert';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { type Browser, chromium } from 'playwright-core';
import { print } from '../lib/cli/terminal/output';
import { withBusyTopic } from './busy-topic';
import type { Result } from './measure';

const BIN = join(__dirname, '../bin/sns-router.js');
const ROUNDS = 7;
/** Playwright's own waits poll too seldom to time by. */
const DRAWN = `new Promise((resolve, reject) => {
  const has = (selector) => document.querySelector(selector)?.textContent;
  const look = () => has('.hours') && has('.flow') && has('.problems')?.includes('10,000 messages') ? resolve() : requestAnimationFrame(look);
  setTimeout(() => reject(new Error('The overview was not drawn.')), 60000);
  look();
})`;

export async function consoleBenchmark(): Promise<Result[]> {
  if (spawnSync('sh', ['-c', 'command -v chromium']).status !== 0) {
    print('console: skipped, as there is no chromium on the PATH.');
    return [];
  }
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({
    executablePath,
    args: ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  try {
    return await withBusyTopic(async (flags) => {
      const best = { status: Infinity, view: Infinity };
      for (let round = 0; round < ROUNDS; round++) {
        best.status = Math.min(best.status, await timeStatus(flags));
        best.view = Math.min(best.view, await timeFirstView(browser, flags));
      }
      return [
        { what: 'first view of 145 subscribers, 500 types and 10,000 parked', value: best.view, unit: 'ms' },
        { what: '  beside status', value: best.view / best.status, unit: 'x', atMost: 2 },
      ];
    });
  } finally {
    await browser.close();
  }
}

async function timeStatus(flags: readonly string[]): Promise<number> {
  const began = performance.now();
  const [status] = await once(spawn(process.execPath, [BIN, 'status', ...flags], { stdio: 'ignore' }), 'close');
  strictEqual(status, 1);
  return performance.now() - began;
}

/** Until the problems, the flow and the hours are all drawn, in a tab that is already open. */
async function timeFirstView(browser: Browser, flags: readonly string[]): Promise<number> {
  const page = await browser.newPage();
  const began = performance.now();
  const child = spawn(process.execPath, [BIN, 'console', '--json', ...flags], { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    const [line] = await once(createInterface(child.stdout), 'line');
    await page.goto(JSON.parse(line).url, { waitUntil: 'commit' });
    await page.evaluate(DRAWN);
    return performance.now() - began;
  } finally {
    child.kill();
    await Promise.all([once(child, 'close'), page.close()]);
  }
}
