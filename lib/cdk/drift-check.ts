import { CfnResource, Duration, NestedStack, Stack } from 'aws-cdk-lib';
import { CfnRule } from 'aws-cdk-lib/aws-events';
import { CfnPermission, type IFunction } from 'aws-cdk-lib/aws-lambda';
import { CfnParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { discoveryParameterNames, INITIAL_LIVE_VALUE } from '../formats/live-parameter';

/** Counted before the router's alarms, which add a third. Past it the stack may come to have no room left. */
const CROWDED_STACK = 300;

export interface DriftCheckPlacement {
  readonly scope: Construct;
  /** Follows the plan parameter's name. It differs by placement, as a deploy creates the new one before it deletes. */
  readonly parameterSuffix: string;
}

/** A released stack may hold 499 resources, so in a crowded stack the check is a nested stack. */
export function placeDriftCheck(router: Construct): DriftCheckPlacement {
  const stack = Stack.of(router);
  const resources = stack.node.findAll().filter((each) => CfnResource.isCfnResource(each) && Stack.of(each) === stack);
  return resources.length > CROWDED_STACK
    ? { scope: new NestedStack(router, 'NestedDriftCheck'), parameterSuffix: '-live-nested' }
    : { scope: new Construct(router, 'DriftCheck'), parameterSuffix: '-live' };
}

/** Adds the live parameter, and the schedule on which the router Lambda compares SNS with the plan. */
export function addDriftCheck(
  scope: Construct,
  lambda: IFunction,
  parameterName: string,
  subscriptions: readonly Construct[],
  discovers: boolean,
): void {
  const parameter = new CfnParameter(scope, 'Live', {
    name: parameterName,
    type: 'String',
    value: INITIAL_LIVE_VALUE,
    description: 'What the drift check has seen in SNS. The router Lambda writes it.',
  });
  const description = "Part of what the drift check has found of the topic's other subscriptions.";
  const discovered = (discovers ? discoveryParameterNames(parameterName) : []).map(
    (name, at) => new CfnParameter(scope, `Subscriptions${at}`, { name, type: 'String', value: '-', description }),
  );
  const input = JSON.stringify({ Records: [], scheduled: true });
  const rule = new CfnRule(scope, 'Schedule', {
    description: "sns-router: compares the topic's subscriptions with the deployed plan",
    scheduleExpression: 'rate(1 minute)',
    // A late check is of no use, and could run beside the next one.
    targets: [
      {
        id: 'Router',
        arn: lambda.functionArn,
        input,
        retryPolicy: { maximumEventAgeInSeconds: Duration.minutes(1).toSeconds() },
      },
    ],
  });
  // A check before the first subscriptions exist would report them missing.
  rule.node.addDependency(parameter, ...discovered, ...subscriptions);
  new CfnPermission(scope, 'Permission', {
    action: 'lambda:InvokeFunction',
    functionName: lambda.functionArn,
    principal: 'events.amazonaws.com',
    sourceArn: rule.attrArn,
  });
}
