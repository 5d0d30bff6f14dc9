import { Aws, Lazy, Stack } from 'aws-cdk-lib';
import { type CfnParameter, ParameterTier, StringParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import { DESTINATIONS_PER_PARAMETER } from '../aws/stack-limits';
import { groupDirectoryName } from '../formats/directory';
import { subscriptionOf, writePlan } from '../formats/plan-parameter';
import type { DestinationSettings } from '../formats/settings';
import { chunks } from '../util/collections';
import { digest } from '../util/digest';
import { groupOf } from './groups';
import type { Target } from './targets/target';

/** A destination that moves to another stack has new resources, whatever its kind, so no earlier plan vouches for it. */
export function settingsOf(destination: Target): Target['settings'] {
  const { settings } = destination;
  const group = groupOf(destination);
  if (!group) return settings;
  const target = digest([settings.target, group.groupName]);
  return { ...settings, target, subscription: settings.subscription && subscriptionOf(target, settings.subscription) };
}

export function addPlanParameter(scope: Construct, destinations: readonly DestinationSettings[]): StringParameter {
  const description = 'The filter policies of each deploy. Its history keeps rule changes safe.';
  return parameter(scope, 'Plan', writePlan(destinations), description);
}

export function addDirectory(scope: Construct, destinations: ReadonlyMap<string, Target>): StringParameter[] {
  const ungrouped = [...destinations].filter(([, destination]) => !groupOf(destination));
  return chunks(ungrouped, DESTINATIONS_PER_PARAMETER).map((some, at) => {
    const entries = Object.fromEntries(some.map(([name, destination]) => [name, destination.directoryEntry]));
    return parameter(scope, `Directory${at}`, Stack.of(scope).toJsonString(entries), 'The queues of the destinations.');
  });
}

/** These are named after the plan parameter, as a list of 200 destinations' could outgrow the Lambda's environment. */
export function addGroupDirectory(
  scope: Construct,
  plan: StringParameter,
  destinations: ReadonlyMap<string, Target>,
): StringParameter[] {
  const members = [...destinations].flatMap(([name, destination]) => {
    const group = groupOf(destination);
    if (!group) return [];
    const entry = group.passUp(destination, 'Queues', group.toJsonString(destination.directoryEntry));
    return `${JSON.stringify(name)}:${entry}`;
  });
  return chunks(members, DESTINATIONS_PER_PARAMETER).map((some, at) => {
    const name = groupDirectoryName(plan.parameterName, at);
    return parameter(
      scope,
      `GroupDirectory${at}`,
      `{${some.join(',')}}`,
      'The queues of destinations in groups.',
      name,
    );
  });
}

/** A new name would start a new history, so the name changes only where the logical id does. */
function parameter(
  scope: Construct,
  id: string,
  stringValue: string,
  description: string,
  name?: string,
): StringParameter {
  const logicalId = Lazy.string({ produce: () => (created.node.defaultChild as CfnParameter).logicalId });
  const created: StringParameter = new StringParameter(scope, id, {
    parameterName: name ?? `/sns-router/${Aws.STACK_NAME}/${logicalId}`,
    simpleName: false,
    stringValue,
    description,
    tier: ParameterTier.INTELLIGENT_TIERING,
  });
  return created;
}
