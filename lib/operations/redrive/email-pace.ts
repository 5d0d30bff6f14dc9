// SNS suspends an email subscription that gets more than ten messages in a second.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Sender } from '../../router/senders/sender';

/** It leaves the other half to live traffic. */
const EMAILS_PER_SECOND = 5;

/** One message a call, and one call at a time, so that a slow call cannot bunch up with the next. */
export function pacedForEmail(sender: Sender): Sender {
  let turn: Promise<unknown> = Promise.resolve();
  let nextAt = 0;
  async function call(...request: Parameters<Sender['call']>): ReturnType<Sender['call']> {
    await sleep(Math.max(0, nextAt - performance.now()));
    return sender.call(...request).finally(() => {
      nextAt = performance.now() + 1000 / EMAILS_PER_SECOND;
    });
  }
  return {
    ...sender,
    maxBatchBytes: 0,
    call(...request) {
      const result = turn.then(() => call(...request));
      turn = result.catch(() => {});
      return result;
    },
  };
}
