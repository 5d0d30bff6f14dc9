// The router that a message is explained by. This file calls nothing, so an offline `explain` loads no SDK.

import type { SnsMessage } from '../../aws/message';
import { type CompileOptions, compile, type Plan } from '../../compiler/compile';
import { subscriptionOf } from '../../formats/plan-parameter';
import type { DestinationSettings } from '../../formats/settings';
import { describeRouter, type RouterDescription, type RouterOptions } from '../../router/description';
import type { Registrations } from '../../router/registrations';
import { tableOf } from '../../routes/define';
import type { RouteTable } from '../../routes/types';

export interface ExplainedRouter {
  readonly router: RouterDescription;
  /** With the safety net off, so that the fallback's policy says what that would lose. */
  readonly plan: Plan;
  readonly registrations?: Registrations;
  /** The topic's other subscriptions that take a message. */
  readonly takers?: ((message: SnsMessage) => string[]) | undefined;
  /** By NAME, all the other subscriptions that get it, with a filter or without. */
  readonly audience?: ((message: SnsMessage) => string[]) | undefined;
}

/** A destination that is not deployed is taken for a queue with the default props. */
export function compiledRouter(
  routes: RouteTable,
  options: CompileOptions & RouterOptions,
  deployed: ReadonlyMap<string, DestinationSettings> = new Map(),
): ExplainedRouter {
  const { fifo = false, bodyFilters, unsubscribable } = options;
  const plan = compile(tableOf(routes), { fifo, bodyFilters, unsubscribable, safetyNet: false });
  const destinations = [...plan.destinations].map(([name, { policy, scope }]) => {
    const destination = deployed.get(name) ?? { name, raw: true, fifo, target: name };
    return { ...destination, subscription: policy && subscriptionOf(destination.target, { policy, scope }) };
  });
  return { plan, router: describeRouter(routes, destinations, options) };
}
