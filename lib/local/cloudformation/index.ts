import { queryProtocol } from '../http/protocols';
import type { Provider, Service, ServiceContext } from '../service';
import { stackActions } from './actions';
import { nestedStack } from './nested';
import type { Stacks } from './stacks';

export function cloudformation({ access }: ServiceContext, stacks: Stacks): Service {
  const metadata: Provider = { create: (_properties, { logicalId }) => ({ ref: logicalId }) };
  return {
    api: {
      name: 'cloudformation',
      protocol: queryProtocol({ ThrottlingException: 'Throttling' }),
      actions: stackActions(access, stacks),
    },
    resources: { 'AWS::CDK::Metadata': metadata, 'AWS::CloudFormation::Stack': nestedStack(stacks) },
  };
}
