// What stops a table from being deployed. Synth and `check` both ask here, so this must not load the CDK.

import type { Plan } from '../compiler/compile';
import type { FilterPolicy } from '../filter/match';
import { FALLBACK, PARAMETER_BYTES, writePlan } from '../formats/plan-parameter';
import { digest } from '../util/digest';
import { quote } from '../util/text';
import { LIMITS } from './limits';

export interface Refusal {
  readonly code: 'destinations' | 'subscriptions' | 'plan-size' | 'policy' | 'resources' | 'template-size';
  /** The cause and the fix. */
  readonly message: string;
}

export interface StackSize {
  readonly resources: number;
  readonly templateBytes: number;
}

export const STACK_LIMITS = { resources: 500, outputs: 200, templateBytes: 1_000_000 } as const;
export const SPLIT_ADVICE =
  'A stack holds a router with 58 destinations at most. Give the router a stack of its own, or split the table across routers in several stacks, each marking the routes of the others external, in the same order and with the same continue. See "Splitting a table" in docs/changing-rules.md.';
/** With its own queue and no alarms, a destination still takes three resources. */
const MAX_DESTINATIONS = 160;
/** Three URLs of the longest kind for each of these stay within a parameter. */
export const DESTINATIONS_PER_PARAMETER = 12;

/** What the default props make, beside the policies. test/cdk/stack-limits.test.ts holds these to real templates. */
const RESOURCES = { router: 28, destination: 7 };
const BYTES = { router: 31_000, destination: 10_120, subscription: 860, nameCharacter: 56 };
/** How deep a filter policy lies in a template, which the CDK indents by a space a level. */
const POLICY_DEPTH = 4;

/** What no props can mend. */
export function tableRefusals({ destinations, fallback }: Plan, fifo: boolean): Refusal[] {
  if (destinations.size > MAX_DESTINATIONS) {
    return [{ code: 'destinations', message: `The table has ${destinations.size} destinations. ${SPLIT_ADVICE}` }];
  }
  const subscribed = [...destinations, [FALLBACK, fallback] as const].flatMap(([name, { policy }]) =>
    policy ? { name, policy } : [],
  );
  const refusals = subscribed.flatMap(({ name, policy }): Refusal | [] => {
    const problem = policyProblem(policy);
    return problem
      ? { code: 'policy', message: `The filter policy of ${quote(name)} cannot be deployed. ${problem}` }
      : [];
  });
  if (fifo && subscribed.length > LIMITS.subscriptionsPerFifoTopic) {
    const message = `There are ${subscribed.length} subscriptions to the FIFO topic, and AWS allows ${LIMITS.subscriptionsPerFifoTopic}. Move some destinations to a router on another topic.`;
    refusals.push({ code: 'subscriptions', message });
  }
  // Every digest has the same length, and a policy gives way to its digest before the plan overflows.
  const subscription = { policy: {}, target: digest(''), digest: digest('') };
  const smallestPlan = writePlan(subscribed.map(({ name }) => ({ name, raw: true, fifo, subscription })));
  if (smallestPlan.length > PARAMETER_BYTES) {
    const message = 'The names of the destinations outgrow the plan parameter. Shorten them, or split the table.';
    refusals.push({ code: 'plan-size', message });
  }
  return refusals;
}

/** Why CloudFormation would not hand a policy to SNS as it is. */
export function policyProblem(policy: FilterPolicy): string | undefined {
  if (/[{,]"Ref":/.test(JSON.stringify(policy))) {
    return 'CloudFormation takes a filter on a header named "Ref" for a reference. Rename the header.';
  }
  return undefined;
}

/** Synth passes the size that it measures, and `check` that of `defaultStackSize`. */
export function stackRefusals({ resources = 0, templateBytes = 0 }: Partial<StackSize>): Refusal[] {
  const refusals: Refusal[] = [];
  if (resources > STACK_LIMITS.resources) {
    const message = `There are ${resources} resources in the stack, and AWS allows ${STACK_LIMITS.resources}. ${SPLIT_ADVICE}`;
    refusals.push({ code: 'resources', message });
  }
  if (templateBytes > STACK_LIMITS.templateBytes) {
    const message = `The template takes about ${templateBytes} bytes, and CloudFormation allows 1 MB (${STACK_LIMITS.templateBytes}). Set suppressTemplateIndentation on the stack, replace long lists of values with prefixes, or split the table across routers in several stacks.`;
    refusals.push({ code: 'template-size', message });
  }
  return refusals;
}

/** An estimate, for a stack that holds only this router, with the default props. */
export function defaultStackSize({ destinations }: Plan): StackSize {
  let resources = RESOURCES.router + Math.ceil(destinations.size / DESTINATIONS_PER_PARAMETER);
  let templateBytes = BYTES.router;
  for (const [name, { policy }] of destinations) {
    resources += RESOURCES.destination + (policy ? 1 : 0);
    templateBytes += BYTES.destination + BYTES.nameCharacter * name.length;
    if (!policy) continue;
    const text = JSON.stringify(policy, undefined, 1);
    templateBytes += BYTES.subscription + Buffer.byteLength(text) + POLICY_DEPTH * text.split('\n').length;
  }
  return { resources, templateBytes };
}
