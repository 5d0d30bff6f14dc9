// The subscriptions of one topic, out of all that a source has.

import { inLine, quote } from '../../util/text';
import type { Subscriptions } from '../audit/subscriptions';

/** `wanted` is a topic's whole name or its last part. What may turn out to be on that topic is added to `unread`. */
export function selectTopic({ subscriptions, unread }: Subscriptions, wanted: string | undefined): Subscriptions {
  const topics = [...new Set(subscriptions.map(({ topic }) => topic))];
  const similar = topics.filter((topic) => wanted === undefined || topic.split(/[:/]/).at(-1) === wanted);
  const [topic, ...others] = wanted !== undefined && topics.includes(wanted) ? [wanted] : similar;
  const choices = inLine(topics.map(quote), 50);
  if (topics.length === 0) {
    const hidden = unread.map(({ name, why }) => `\n  ${name}: ${why}`).join('');
    throw new Error(`No SNS subscription was found. For a deployed topic, give --topic ARN alone.${hidden}`);
  }
  if (topic === undefined) throw new Error(`Nothing subscribes to ${quote(wanted)}. Give --topic one of ${choices}.`);
  if (others.length > 0) throw new Error(`A table is for one topic. Choose it with --topic, from ${choices}.`);

  const possible = subscriptions
    .filter(({ possibleTopics }) => possibleTopics?.includes(topic))
    .map(({ name, topic: other }) => ({ name, why: `Its topic, ${quote(other)}, may turn out to be this one.` }));
  return {
    subscriptions: subscriptions.filter((each) => each.topic === topic),
    unread: [...unread.filter(({ topics: only }) => only?.includes(topic) ?? true), ...possible],
  };
}
