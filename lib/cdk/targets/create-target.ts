// Chooses the kind of a destination from its options.

import type { Construct } from 'constructs';
import { fail } from '../access';
import type { DestinationOptions } from '../props';
import { FunctionTarget } from './function-target';
import { QueueTarget } from './queue-target';
import { SubscribersTarget } from './subscribers-target';
import type { Target, TargetProps } from './target';
import { TopicTarget } from './topic-target';

const QUEUE_OPTIONS = ['function', 'queue', 'queueProps', 'maxReceiveCount', 'rawMessageDelivery'] as const;

export function createTarget(scope: Construct, name: string, options: DestinationOptions, props: TargetProps): Target {
  const id = `To-${name}`;
  const { topic, subscribers, function: handler, ...queueOptions } = options;
  const [kind, ...others] = (['topic', 'subscribers', ...QUEUE_OPTIONS] as const).filter(
    (key) => options[key] !== undefined,
  );
  if ((topic || subscribers) && others.length > 0) {
    fail(
      scope,
      `destinations.${name} has ${kind}, which does not combine with ${others[0]}. Remove one, or route to two destinations.`,
    );
  }
  if (topic) return new TopicTarget(scope, id, topic, props);
  if (subscribers) return new SubscribersTarget(scope, id, subscribers, props);
  if (handler) return new FunctionTarget(scope, id, handler, { ...queueOptions, ...props });
  return new QueueTarget(scope, id, { ...queueOptions, ...props });
}

/** Those that only the router Lambda can deliver to, as SNS cannot subscribe a topic. */
export function unsubscribable(destinations: Readonly<Record<string, DestinationOptions>> = {}): Set<string> {
  return new Set(
    Object.entries(destinations).flatMap(([name, each]) => (each?.topic || each?.subscribers ? name : [])),
  );
}
