// X-Ray for the topic and the router Lambda.

import { Annotations, Names, Stack } from 'aws-cdk-lib';
import { Policy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { CfnFunction, IFunction } from 'aws-cdk-lib/aws-lambda';
import { CfnTopic, type ITopic, TracingConfig } from 'aws-cdk-lib/aws-sns';
import { CfnResourcePolicy } from 'aws-cdk-lib/aws-xray';
import type { Construct } from 'constructs';
import { acknowledge } from '../resources/nag';
import type { ContentRouterProps } from '../router/props';

const POLICY_ID = 'SnsRouterTracingPolicy';

export function addTracing(scope: Construct, topic: ITopic, lambda: IFunction, props: ContentRouterProps): void {
  const { tracing } = props;
  if (!tracing) return;
  traceFunction(scope, lambda);
  const resource = topic.node.defaultChild;
  const isDefinedHere = resource instanceof CfnTopic;
  if (isDefinedHere && !props.topic) resource.tracingConfig = TracingConfig.ACTIVE;
  if (!isDefinedHere || resource.tracingConfig !== TracingConfig.ACTIVE) {
    Annotations.of(scope).addWarningV2(
      'sns-router:topicTracing',
      'tracing does not change a topic of your own, so SNS may add no segments to a trace. Set tracingConfig: TracingConfig.ACTIVE where the topic is defined. See docs/tracing.md.',
    );
  } else if (tracing === true || tracing.resourcePolicy !== false) {
    resource.node.addDependency(resourcePolicy(Stack.of(resource)));
  }
}

function traceFunction(scope: Construct, lambda: IFunction): void {
  const resource = lambda.node.defaultChild as CfnFunction;
  resource.tracingConfig = { mode: 'Active' };
  // A policy of its own, so that the acknowledgement covers no other wildcard.
  const policy = new Policy(scope, 'Tracing', {
    statements: [
      new PolicyStatement({ actions: ['xray:PutTraceSegments', 'xray:PutTelemetryRecords'], resources: ['*'] }),
    ],
  });
  lambda.role?.attachInlinePolicy(policy);
  // Lambda refuses to turn tracing on until the role may write to X-Ray.
  resource.node.addDependency(policy);
  acknowledge(policy, 'IAM5[Resource::*]', 'The actions that write to X-Ray take no resource.');
}

/** An account holds five, so a stack has one, and it covers every topic of the account and region. */
function resourcePolicy(stack: Stack): Construct {
  const statement = {
    Effect: 'Allow',
    Principal: { Service: 'sns.amazonaws.com' },
    Action: ['xray:PutTraceSegments', 'xray:GetSamplingRules', 'xray:GetSamplingTargets'],
    Resource: '*',
    Condition: {
      StringEquals: { 'aws:SourceAccount': stack.account },
      StringLike: { 'aws:SourceArn': stack.formatArn({ service: 'sns', resource: '*' }) },
    },
  };
  return (
    stack.node.tryFindChild(POLICY_ID) ??
    new CfnResourcePolicy(stack, POLICY_ID, {
      policyName: `sns-router-${Names.uniqueResourceName(stack, { maxLength: 100 })}`,
      policyDocument: stack.toJsonString({ Version: '2012-10-17', Statement: [statement] }),
    })
  );
}
