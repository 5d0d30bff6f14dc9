// Chooses the kind of a destination from its options.

import type { Construct } from 'constructs';
import { DESTINATION } from '../../routes/grammar';
import { quote } from '../../util/text';
import { fail } from '../checks/refusals';
import type { DestinationOptions } from '../router/props';
import { FunctionTarget } from './function-target';
import { QueueTarget } from './queue-target';
import { SubscribersTarget } from './subscribers-target';
import type { Target, TargetProps } from './target';
import { TopicTarget } from './topic-target';

type Destinations = Readonly<Record<string, DestinationOptions>>;

const DESTINATION_NAME = new RegExp(String(DESTINATION.pattern));
const ID_PREFIX = 'To-';
const QUEUE_OPTIONS = ['function', 'queue', 'queueProps', 'maxReceiveCount', 'rawMessageDelivery', 'maxAge'] as const;

export function createTarget(scope: Construct, name: string, options: DestinationOptions, props: TargetProps): Target {
  const id = `${ID_PREFIX}${options.renamedFrom ?? name}`;
  const { topic, subscribers, function: handler, ...queueOptions } = options;
  const [kind, ...others] = (['topic', 'subscribers', ...QUEUE_OPTIONS] as const).filter(
    (key) => options[key] !== undefined && !(key === 'maxAge' && options.maxAge === false),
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

/** Logical ids come from the construct's id, which holds the destination's first name. */
export function renamedFrom(name: string, { node }: Target): string | undefined {
  const first = node.id.slice(ID_PREFIX.length);
  return first === name ? undefined : first;
}

/** Two destinations cannot have one construct id. */
export function checkRenames(scope: Construct, names: readonly string[], destinations: Destinations = {}): void {
  const owners = new Map(names.map((name) => [name, name]));
  for (const [name, options] of Object.entries(destinations)) {
    const old: unknown = options?.renamedFrom;
    if (old === undefined) continue;
    const refuse = (problem: string): never =>
      fail(scope, `destinations.${name}.renamedFrom is ${quote(old)}${problem}`);
    if (typeof old !== 'string' || !DESTINATION_NAME.test(old))
      refuse('. Give the name that the destination was first deployed under.');
    const owner = owners.get(old as string);
    if (owner === old)
      refuse(', which is still a destination. Give its routes the new name, or leave renamedFrom out.');
    if (owner) refuse(`, and so is that of ${quote(owner)}. Only one destination can keep its queues.`);
    owners.set(old as string, name);
  }
}

/** Those that only the router Lambda can deliver to, as SNS cannot subscribe a topic. */
export function unsubscribable(destinations: Destinations = {}): Set<string> {
  return new Set(
    Object.entries(destinations).flatMap(([name, each]) => (each?.topic || each?.subscribers ? name : [])),
  );
}
