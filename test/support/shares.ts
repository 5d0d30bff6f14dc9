import { matchesFilterPolicy } from '../../lib/filter/match';
import { deploymentOf } from './deployment';
import { attributesOf } from './messages';

/** Of all the traffic that has a destination: what SNS alone delivers, and what never reaches the fallback with the net off. */
export function nativeShares(definition, traffic) {
  const { routes, plan } = deploymentOf(definition, { safetyNet: false });
  const fallback = plan.fallback.policy;
  const messages = Object.entries(traffic).reduce(
    (some, [name, values]) =>
      some.flatMap((headers) => values.map((value) => (value === null ? headers : { ...headers, [name]: value }))),
    [{}],
  );
  const routable = messages.filter((headers) => routes.match(headers).to.length > 0);
  const takes = (policy, headers) => policy !== undefined && matchesFilterPolicy(policy, attributesOf(headers));
  const share = (test) => routable.filter(test).length / routable.length;
  return {
    native: share((headers) =>
      routes.match(headers).to.every((name) => takes(plan.destinations.get(name).policy, headers)),
    ),
    spared: share((headers) => !takes(fallback, headers)),
  };
}
