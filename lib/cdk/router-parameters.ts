import { Aws, Lazy, Stack } from 'aws-cdk-lib';
import { type CfnParameter, ParameterTier, StringParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import { DESTINATIONS_PER_PARAMETER } from '../aws/stack-limits';
import { writePlan } from '../formats/plan-parameter';
import type { DestinationSettings } from '../formats/settings';
import { chunks } from '../util/collections';
import type { Target } from './targets/target';

export function addPlanParameter(scope: Construct, destinations: readonly DestinationSettings[]): StringParameter {
  const description = 'The filter policies of each deploy. Its history keeps rule changes safe.';
  return parameter(scope, 'Plan', writePlan(destinations), description);
}

export function addDirectory(scope: Construct, destinations: ReadonlyMap<string, Target>): StringParameter[] {
  return chunks([...destinations], DESTINATIONS_PER_PARAMETER).map((some, at) => {
    const entries = Object.fromEntries(some.map(([name, destination]) => [name, destination.directoryEntry]));
    return parameter(scope, `Directory${at}`, Stack.of(scope).toJsonString(entries), 'The queues of the destinations.');
  });
}

/** A new name would start a new history, so the name changes only where the logical id does. */
function parameter(scope: Construct, id: string, stringValue: string, description: string): StringParameter {
  const logicalId = Lazy.string({ produce: () => (created.node.defaultChild as CfnParameter).logicalId });
  const created: StringParameter = new StringParameter(scope, id, {
    parameterName: `/sns-router/${Aws.STACK_NAME}/${logicalId}`,
    simpleName: false,
    stringValue,
    description,
    tier: ParameterTier.INTELLIGENT_TIERING,
  });
  return created;
}
