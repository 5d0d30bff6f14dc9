import type { Directory, Manifest } from '../../formats/directory';
import type { Targets } from '../../router/execute';
import type { Sender } from '../../router/senders/sender';
import { topicSender } from '../../router/senders/topic';
import { directoryTargets } from '../../router/targets';
import type { Aws } from '../connection/aws';
import { type Subscriber, subscriberSenders } from '../subscribers/subscriber';
import { pacedForEmail } from './email-pace';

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
