// A statement that somebody pastes outside any template, so it can hold no intrinsic. A value that only the deploy
// knows becomes an output of the stack, which the statement names.

import { Aws, CfnOutput, Stack, Token } from 'aws-cdk-lib';
import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { RegionInfo } from 'aws-cdk-lib/region-info';
import type { Construct } from 'constructs';

/** The name of an output, by the key that its value has in the statement. */
const OUTPUT_NAMES: Readonly<Record<string, string>> = {
  AWS: 'RoleArn',
  'aws:SourceArn': 'SourceArn',
  'aws:SourceAccount': 'SourceAccount',
};

/** By value, so that many statements cost a stack few outputs. */
const outputs = new WeakMap<Stack, Map<string, CfnOutput>>();

/** The statement as JSON, and a sentence on its placeholders if it has any. Adds the outputs that they need. */
export function printableStatement(scope: Construct, statement: PolicyStatement): string {
  const stack = Stack.of(scope);
  const partition = Token.isUnresolved(stack.region) ? undefined : RegionInfo.get(stack.region).partition;
  let complete = true;
  const literal = (key: string, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((each) => literal(key, each));
    if (typeof value !== 'string') return value;
    const resolved: unknown = stack.resolve(partition ? value.replaceAll(Aws.PARTITION, partition) : value);
    if (typeof resolved === 'string') return resolved;
    complete = false;
    return `<${stack.getLogicalId(outputOf(scope, OUTPUT_NAMES[key] ?? 'ResourceArn', value))}>`;
  };
  const json = JSON.stringify(statement.toStatementJson(), literal);
  if (complete) return `${json}.`;
  return `${json}. Replace each <name> with the output of that name, which stack ${stack.node.path} has once it is deployed.`;
}

function outputOf(scope: Construct, name: string, value: string): CfnOutput {
  const stack = Stack.of(scope);
  const byValue = outputs.get(stack) ?? new Map<string, CfnOutput>();
  outputs.set(stack, byValue);
  let id = name;
  for (let count = 2; scope.node.tryFindChild(id); count++) id = `${name}${count}`;
  const description = 'For the policy statement that synth prints';
  const output = byValue.get(value) ?? new CfnOutput(scope, id, { value, description });
  byValue.set(value, output);
  return output;
}
