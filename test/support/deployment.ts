import { compile } from '../../lib/compiler/compile';
import { subscriptionOf, writePlan } from '../../lib/formats/plan-parameter';
import { destinationsIn, parkReason, partsIn } from '../../lib/router/action';
import { decider } from '../../lib/router/decide';
import { defineRoutes, tableOf } from '../../lib/routes/define';

/** What a deploy of this table gives SNS, the plan parameter and the function, without a template. */
export function deploymentOf(definition, options = {}) {
  const routes = defineRoutes(definition);
  const plan = compile(tableOf(routes), options);
  const destinations = [...plan.destinations].map(([name, { policy, scope }]) => ({
    name,
    raw: true,
    fifo: false,
    subscription: policy && subscriptionOf(name, { policy, scope }),
  }));
  const jobOf = decider(routes, new Map(destinations.map((each) => [each.name, each])));
  const decide = (envelope, history) => {
    const job = jobOf({ envelope }, history) ?? { actions: [] };
    const count = (test) => job.actions.filter(test).length;
    const [repeats, dropped] = [count(({ repeat }) => repeat), count(({ kind }) => kind === 'drop') > 0];
    return { send: destinationsIn(job), park: parkReason(job), repeats, dropped, parts: partsIn(job).length };
  };
  return { definition, routes, plan, destinations, decide, snapshot: writePlan(destinations) };
}
