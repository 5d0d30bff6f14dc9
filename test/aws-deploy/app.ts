// The orders example, in a form that leaves nothing behind.

import { App, type Environment, RemovalPolicies } from 'aws-cdk-lib';
import { defineRoutes } from 'sns-router';
import routes from '../../examples/orders/routes';
import { OrdersStack } from '../../examples/orders/stack';

/** An order that the rule change moves from `fulfilment` to `review`. */
export const MOVED = { type: 'order.placed', amount: 5_000, customer: 'c-1' };

const changed = defineRoutes({
  ...routes.definition,
  routes: routes.definition.routes.map((route) =>
    route.name === 'large' ? { ...route, when: { type: 'order.placed', amount: { gte: MOVED.amount } } } : route,
  ),
});

export function synthesize(outdir: string, stackName: string, env: Environment, version: 'first' | 'changed'): string {
  const app = new App({ outdir });
  const stack = new OrdersStack(app, stackName, { env, routes: version === 'first' ? routes : changed });
  // So CloudFormation deletes the queues, log groups and tables that a router retains, in a rollback too.
  RemovalPolicies.of(stack).destroy();
  return app.synth().directory;
}
