import { Stack, Validations } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';

/** Tells cdk-nag why one of its AwsSolutions rules does not apply. A CDK with no `Validations` cannot run cdk-nag 3. */
export function acknowledge(scope: Construct, rule: string, reason: string): void {
  Validations?.of(scope).acknowledge?.({ id: `AwsSolutions-${rule}`, reason });
}

/** Tells cdk-nag why the function's role has a wildcard in this resource. */
export function acknowledgeWildcard(lambda: IFunction, resource: string, reason: string): void {
  acknowledge(lambda.role ?? lambda, `IAM5[Resource::${nagText(Stack.of(lambda).resolve(resource))}]`, reason);
}

/** A resolved value as cdk-nag spells it in a finding. */
function nagText(value: unknown): string {
  if (typeof value === 'string') return value;
  const { Ref, 'Fn::GetAtt': attribute, 'Fn::Join': join, 'Fn::ImportValue': imported } = Object(value);
  if (join) return join[1].map(nagText).join(join[0]);
  if (attribute) return `<${attribute.join('.')}>`;
  return Ref ? `<${Ref}>` : imported ? nagText(imported) : JSON.stringify(value);
}
