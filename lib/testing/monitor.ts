// Watches a runtime for a test: passes on what functions print, and keeps what must fail the next `idle`.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Runtime, RuntimeEvent } from '../local/runtime';
import { printable, quote } from '../util/text';

export const MAX_RECEIVES = 10;
const POLL_MS = 2;
/** A longer gap between two polls is a breakpoint, and does not count towards the timeout. */
const MAX_GAP_MS = 1000;

export class Monitor {
  readonly problems = new Set<string>();
  private lastError: string | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly print: (line: string) => void,
  ) {
    runtime.on('event', (event) => this.observe(event));
  }

  async idle(timeoutSeconds: number): Promise<void> {
    try {
      await this.settle(timeoutSeconds, () => this.runtime.skipDelays());
    } catch (error) {
      if (this.problems.size === 0) throw error;
      this.problems.add((error as Error).message);
    }
    const stranded = this.runtime.stranded().map((reason) => `${reason} Use attach(queue, handler) in its place.`);
    const problems = [...this.problems, ...stranded];
    this.problems.clear();
    if (problems.length > 0) throw new Error(problems.join('\n'));
  }

  /** Calls `step` again and again, until no work is left. */
  async settle(timeoutSeconds: number, step: () => void): Promise<void> {
    if (!(timeoutSeconds > 0)) throw new Error(`timeoutSeconds is ${quote(timeoutSeconds)}. Give a number above 0.`);
    // Vitest, Jest and Sinon all mark their fake this way.
    if ('clock' in setTimeout)
      throw new Error(
        'The timers are fake, so the local runtime would wait for ever. Use real ones, or fake only Date.',
      );
    for (let waited = 0; ; ) {
      step();
      const pending = this.runtime.pending();
      if (pending.length === 0) break;
      if (waited > timeoutSeconds * 1000) {
        const cause = this.lastError ?? 'Look for a handler that hangs, or for messages that go round in a loop.';
        throw new Error(`The work did not end in ${timeoutSeconds} s. ${pending.join(' ')} ${cause}`);
      }
      const before = performance.now();
      await sleep(POLL_MS);
      waited += Math.min(performance.now() - before, MAX_GAP_MS);
    }
    this.lastError = undefined;
  }

  private observe(event: RuntimeEvent): void {
    if (event.type === 'log' && !event.line.includes('"CloudWatchMetrics"')) {
      this.print(`[${event.functionName}] ${printable(event.line)}`);
    } else if (event.type === 'invoked' && event.error !== undefined) {
      this.lastError = `${event.functionName} failed: ${event.error}`;
      this.print(printable(this.lastError));
    }
    const problem = problemOf(event);
    if (problem) this.problems.add(problem);
  }
}

function problemOf(event: RuntimeEvent): string | undefined {
  switch (event.type) {
    case 'denied': {
      const who = event.principal.endsWith('.amazonaws.com') ? 'service' : 'role';
      return `The ${who} ${event.principal} was denied ${event.action} on ${event.resource}. Grant it in the stack.`;
    }
    case 'unsupported':
      return event.reason;
    case 'delivery-failed':
      return event.deadLettered ? undefined : `SNS lost a message for the queue ${event.queueName}: ${event.reason}`;
    case 'abandoned':
      return (
        `${event.functionName} failed the message ${quote(event.body)} ${MAX_RECEIVES} times, and the queue ` +
        `${event.queueName} has no dead-letter queue. ${event.error ?? 'It was reported in batchItemFailures.'}`
      );
    default:
      return undefined;
  }
}
