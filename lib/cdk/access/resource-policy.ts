// Writes to the policies of queues, topics and keys. One that we do not own is never written, as that would replace
// the owner's: the user gets a warning with the statement to add.

import { Annotations, type IResource, Resource, Stack } from 'aws-cdk-lib';
import { type AddToResourcePolicyResult, PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Construct, IDependable } from 'constructs';
import { watchPolicySize } from './policy-size';
import { printableStatement } from './printable-statement';

interface WithPolicy extends IResource {
  addToResourcePolicy(statement: PolicyStatement): AddToResourcePolicyResult;
}

interface ServiceGrant {
  readonly service: string;
  readonly actions: string[];
  readonly resource: string;
  /** On whose behalf the service may call. */
  readonly source: { readonly key: keyof typeof OPERATORS; readonly value: string };
}

interface SharedStatement {
  readonly statement: PolicyStatement;
  readonly sources: Set<string>;
  readonly policy: IDependable | undefined;
}

const OPERATORS = { 'aws:SourceArn': 'ArnEquals', 'aws:SourceAccount': 'StringEquals' } as const;

/** By resource. An imported one goes by its stack, as several constructs may stand for it. */
const statements = new WeakMap<Construct, Map<string, SharedStatement>>();

/** Grants that differ only in their source share a statement, as a queue's policy holds few. Returns the policy. */
export function allowService(
  scope: Construct,
  target: WithPolicy,
  targetArn: string,
  { service, actions, resource, source }: ServiceGrant,
): IDependable | undefined {
  const holder = Resource.isOwnedResource(target) ? target : Stack.of(scope);
  const shared = statements.get(holder) ?? new Map<string, SharedStatement>();
  statements.set(holder, shared);
  const id = [targetArn, service, actions, source.key].join(' ');
  const earlier = shared.get(id);
  if (earlier && !earlier.statement.frozen) {
    const { statement, sources, policy } = earlier;
    sources.add(source.value);
    if (sources.size > 1) statement.addCondition(OPERATORS[source.key], { [source.key]: [...sources] });
    // For its outputs, which cannot be added once synth has begun.
    if (holder !== target) printableStatement(scope, statement);
    return policy;
  }
  const statement = new PolicyStatement({
    // The constructor would take the region out of a regional name.
    principals: [ServicePrincipal.fromStaticServicePrincipleName(service)],
    actions,
    resources: [resource],
    conditions: { [OPERATORS[source.key]]: { [source.key]: source.value } },
  });
  const policy = addOrWarn(scope, target, statement);
  shared.set(id, { statement, sources: new Set([source.value]), policy });
  return policy;
}

/** Returns the policy, if it was written. */
export function addOrWarn(scope: Construct, target: WithPolicy, statement: PolicyStatement): IDependable | undefined {
  if (Resource.isOwnedResource(target)) {
    const { policyDependable } = target.addToResourcePolicy(statement);
    watchPolicySize(target, policyDependable);
    return policyDependable;
  }
  printableStatement(scope, statement);
  // At synth, when the statement has all its sources.
  scope.node.addValidation({
    validate() {
      Annotations.of(scope).addWarningV2(
        `sns-router:importedPolicy:${target.node.id}`,
        `${target.node.path} is imported, so its policy is left alone. Unless it allows this already, add: ${printableStatement(scope, statement)} If it is encrypted, its key must be customer-managed and allow the same principal.`,
      );
      return [];
    },
  });
  return undefined;
}
