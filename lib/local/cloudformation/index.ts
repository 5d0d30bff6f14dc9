import { printable } from '../../util/text';
import { AwsError } from '../account';
import { queryProtocol } from '../http/protocols';
import type { Actions, Provider, Service, ServiceContext } from '../service';
import { stackId } from './expressions';
import { nestedStack } from './nested';
import type { Stacks } from './stacks';

export function cloudformation({ access }: ServiceContext, stacks: Stacks): Service {
  const actions: Actions = {
    DescribeStacks({ StackName }: { StackName?: string }, call) {
      const name = StackName?.startsWith('arn:') ? StackName.split('/')[1] : StackName;
      access.check(call.caller, 'cloudformation:DescribeStacks', { arn: stackId(name ?? '*') });
      const found = [...stacks.deployed.values()].filter((stack) => name === undefined || stack.name === name);
      if (name !== undefined && found.length === 0) {
        throw new AwsError('ValidationError', `Stack with id ${printable(name)} does not exist`);
      }
      return {
        Stacks: found.map((stack) => ({
          StackName: stack.name,
          StackId: stackId(stack.name),
          StackStatus: stack.status,
          ParentId: stack.parent && stackId(stack.parent),
          CreationTime: stack.createdAt.toISOString(),
          LastUpdatedTime: stack.updatedAt?.toISOString(),
          Outputs: stack.outputs,
        })),
      };
    },
  };
  const metadata: Provider = { create: (_properties, { logicalId }) => ({ ref: logicalId }) };
  return {
    api: { name: 'cloudformation', protocol: queryProtocol({ ThrottlingException: 'Throttling' }), actions },
    resources: { 'AWS::CDK::Metadata': metadata, 'AWS::CloudFormation::Stack': nestedStack(stacks) },
  };
}
