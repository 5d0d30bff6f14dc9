import { Aws, Lazy } from 'aws-cdk-lib';
import { type CfnParameter, ParameterTier, StringParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import type { DirectoryEntry } from '../../formats/directory';
import { subscriptionOf, writePlan } from '../../formats/plan-parameter';
import type { DestinationSettings } from '../../formats/settings';
import { digest } from '../../util/digest';
import { renamedFrom } from '../targets/create-target';
import { groupOf } from '../targets/groups';
import type { Target } from '../targets/target';

/** A destination that moves to another stack has new resources, whatever its kind, so no earlier plan vouches for it. */
export function settingsOf(name: string, destination: Target): Target['settings'] {
  const settings = { ...destination.settings, renamedFrom: renamedFrom(name, destination) };
  const group = groupOf(destination);
  if (!group) return settings;
  const target = digest([settings.target, group.groupName]);
  return { ...settings, target, subscription: settings.subscription && subscriptionOf(target, settings.subscription) };
}

export function directoryEntryOf(name: string, destination: Target): DirectoryEntry {
  const { subscription: _, ...settings } = settingsOf(name, destination);
  return { ...destination.directoryEntry, ...settings };
}

/** A new name would start a new history, so the name changes only where the logical id does. */
export function addPlanParameter(scope: Construct, destinations: readonly DestinationSettings[]): StringParameter {
  const logicalId = Lazy.string({ produce: () => (created.node.defaultChild as CfnParameter).logicalId });
  const created: StringParameter = new StringParameter(scope, 'Plan', {
    parameterName: `/sns-router/${Aws.STACK_NAME}/${logicalId}`,
    simpleName: false,
    stringValue: writePlan(destinations),
    description: 'The filter policies of each deploy. Its history keeps rule changes safe.',
    tier: ParameterTier.INTELLIGENT_TIERING,
  });
  return created;
}
