// Where a redrive or a replay can send.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Directory, Manifest } from '../../formats/directory';
import type { Targets } from '../../router/execute';
import type { Sender } from '../../router/senders/sender';
import { topicSender } from '../../router/senders/topic';
import { directoryTargets } from '../../router/targets';
import type { Aws } from '../connection/aws';
import { type Subscriber, subscriberSenders } from '../subscribers/subscriber';

/** SNS suspends an email subscription that gets more than ten in a second. This leaves half to live traffic. */
const EMAILS_PER_SECOND = 5;

/** The sources of one run share these, and so their pace. A subscriber is a destination under its label. */
export function targetsOf(
  aws: Aws,
  manifest: Manifest,
  directory: Directory,
  subscribers: readonly Subscriber[] = [],
): Targets {
  const { sqs, sns } = aws;
  const mailed = new Set(
    [...directory.values()].map((entry) => entry.kind === 'topic' && entry.email && entry.topicArn),
  );
  const senderTo = (arn: string): Sender =>
    mailed.has(arn) ? pacedForEmail(topicSender(sns, arn)) : topicSender(sns, arn);
  const transports = { sqs, topicArn: manifest.topicArn, topicSender: senderTo };
  const targets = directoryTargets(transports, manifest.unmatched, directory);
  const destinations = new Map(targets.destinations);
  for (const [label, sender] of subscriberSenders(aws, subscribers)) destinations.set(label, { sender });
  return { ...targets, destinations };
}

/** One message a call, and one call at a time, so that a slow call cannot bunch up with the next. */
function pacedForEmail(sender: Sender): Sender {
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
