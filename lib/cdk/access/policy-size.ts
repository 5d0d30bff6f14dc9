// Warns of a policy that outgrows its quota, counting the statements of the whole app. It does not refuse: the
// length of an ARN that only the deploy knows is a guess.

import { Annotations, type IResource, Stack } from 'aws-cdk-lib';
import { PolicyDocument } from 'aws-cdk-lib/aws-iam';
import { QueuePolicy } from 'aws-cdk-lib/aws-sqs';
import type { IDependable } from 'constructs';

/** The CDK moves whole statements out of a role's policy when it outgrows IAM's limit, but splits none. */
export const ITEMS_PER_STATEMENT = 20;

const QUEUE = { bytes: 8192, statements: 20, fix: 'Spread its topics and other senders over more queues.' };
const KEY = { bytes: 32_768, statements: Number.POSITIVE_INFINITY, fix: 'Spread its queues over more keys.' };

/** The length of what an intrinsic gives. Any other is taken for an ARN with a generated name. */
const LENGTHS: Readonly<Record<string, number>> = { 'AWS::Partition': 3, 'AWS::Region': 14, 'AWS::AccountId': 12 };
const ARN_LENGTH = 110;

const watched = new WeakSet<PolicyDocument>();

/** `policy` is what `addToResourcePolicy` gave: a queue's policy resource, or a key's document. */
export function watchPolicySize(resource: IResource, policy: IDependable | undefined): void {
  const [document, quota] = policy instanceof QueuePolicy ? [policy.document, QUEUE] : [policy, KEY];
  if (!(document instanceof PolicyDocument) || watched.has(document)) return;
  watched.add(document);
  resource.node.addValidation({
    validate() {
      const resolved: { Statement: unknown[] } = Stack.of(resource).resolve(document);
      const statements = resolved.Statement.length;
      const bytes = Buffer.byteLength(JSON.stringify(resolved, (_, value) => asDeployed(value)));
      const excess = [
        ...(statements > quota.statements ? [`${statements} statements, and AWS allows ${quota.statements}`] : []),
        ...(bytes > quota.bytes ? [`about ${bytes} bytes, and AWS allows ${quota.bytes}`] : []),
      ];
      if (excess.length > 0) {
        Annotations.of(resource).addWarningV2(
          'sns-router:policySize',
          `The policy of ${resource.node.path} has ${excess.join('. It has ')}. Expect the deploy to fail. ${quota.fix}`,
        );
      }
      return [];
    },
  });
}

/** For an intrinsic, a text about as long as its value. */
function asDeployed(value: unknown): unknown {
  const [name = '', operand] = Object.entries(value instanceof Object ? value : {})[0] ?? [];
  if (name === 'Fn::Join' && Array.isArray(operand[1])) return operand[1].map(asDeployed).join(operand[0]);
  if (name !== 'Ref' && !name.startsWith('Fn::')) return value;
  return 'x'.repeat(LENGTHS[String(operand)] ?? ARN_LENGTH);
}
