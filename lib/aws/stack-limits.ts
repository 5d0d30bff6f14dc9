// What stops a table from being deployed. Synth and `check` both ask here, so this must not load the CDK.

import type { Plan } from '../compiler/compile';
import type { FilterPolicy } from '../filter/match';
import { FALLBACK } from '../formats/plan-parameter';
import { quote } from '../util/text';
import { LIMITS } from './limits';

export interface Refusal {
  readonly code: 'destinations' | 'subscriptions' | 'policy' | 'resources' | 'template-size';
  /** The cause and the fix. */
  readonly message: string;
}

export interface StackSize {
  readonly resources: number;
  readonly templateBytes: number;
}

export const STACK_LIMITS = {
  resources: 500,
  outputs: 200,
  parameters: 200,
  templateBytes: 1_000_000,
  /** In a stack and all that are nested in it. */
  resourcesPerOperation: 2500,
} as const;
export const GROUP_ADVICE =
  'One stack holds 58 destinations at most. Give new destinations a group (destinations.NAME.group), with up to 50 in each. Moving a deployed destination into a group retires its queue: see "Groups" in docs/construct.md.';
export const SPLIT_ADVICE =
  'Split the table across routers in several stacks, each marking the routes of the others external, in the same order and with the same continue. See "Splitting a table" in docs/changing-rules.md.';
/** As many as a topic has filter policies. */
const MAX_DESTINATIONS = 200;

/** What the default props make, beside the policies. test/cdk/stack-limits.slow.ts holds these to real templates. */
const RESOURCES = { router: 26, destination: 7 };
const BYTES = { router: 38_700, destination: 10_815, subscription: 860, nameCharacter: 61 };
/** How deep a filter policy lies in a template, which the CDK indents by a space a level. */
const POLICY_DEPTH = 4;

/** What no props can mend. */
export function tableRefusals({ destinations, fallback }: Plan, fifo: boolean): Refusal[] {
  if (destinations.size > MAX_DESTINATIONS) {
    return [
      {
        code: 'destinations',
        message: `The table has ${destinations.size} destinations, and a router holds ${MAX_DESTINATIONS}. ${SPLIT_ADVICE}`,
      },
    ];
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
    const message = `There are ${resources} resources in the stack, and AWS allows ${STACK_LIMITS.resources}. ${GROUP_ADVICE}`;
    refusals.push({ code: 'resources', message });
  }
  if (templateBytes > STACK_LIMITS.templateBytes) {
    const message = `The template takes about ${templateBytes} bytes, and CloudFormation allows 1 MB (${STACK_LIMITS.templateBytes}). Set suppressTemplateIndentation on the stack, replace long lists of values with prefixes, or spread the destinations over groups (destinations.NAME.group).`;
    refusals.push({ code: 'template-size', message });
  }
  return refusals;
}

/** An estimate, for a stack that holds only this router, with the default props. */
export function defaultStackSize({ destinations }: Plan): StackSize {
  let resources = RESOURCES.router;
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
