// A function's process ends when its input does, but not while its handler is stuck in a loop. So one more process
// watches this one for all of them, which costs far less than a thread in each.

import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { clearTimeout, setTimeout } from 'node:timers';

/** Each line of its input lists the processes to kill if the input ends there. */
const WATCHER = `
  let pids = [];
  require('node:readline').createInterface({ input: process.stdin })
    .on('line', (line) => { pids = JSON.parse(line); })
    .on('close', () => { for (const pid of pids) try { process.kill(pid, 'SIGKILL'); } catch {} });`;
/** Long enough for the next test to use the same watcher. */
const LINGER_MS = 3000;

const running = new Set<number>();
let watcher: Socket | undefined;
let lingering: NodeJS.Timeout | undefined;

export function endWithThisProcess(child: ChildProcess): void {
  const { pid } = child;
  if (pid === undefined) return;
  running.add(pid);
  tellWatcher();
  child.on('exit', () => {
    running.delete(pid);
    tellWatcher();
  });
}

function tellWatcher(): void {
  watcher ??= startWatcher();
  watcher.write(`${JSON.stringify([...running])}\n`);
  clearTimeout(lingering);
  if (running.size === 0) lingering = setTimeout(stopWatcher, LINGER_MS).unref();
}

function startWatcher(): Socket {
  // Detached, so that Ctrl-C does not end it before it has done its work.
  const child = spawn(process.execPath, ['-e', WATCHER], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: {},
    detached: true,
    windowsHide: true,
  });
  // Functions run as well without it.
  child.on('error', () => {}).unref();
  return (child.stdin as Socket).on('error', () => {}).unref();
}

function stopWatcher(): void {
  watcher?.end();
  watcher = undefined;
}
