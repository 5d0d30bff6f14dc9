// CloudFormation's API. A change has ended by the time its call returns, and only its status tells whether it failed.

import { isObject } from '../../util/json';
import { messageOf, printable } from '../../util/text';
import { AwsError, page, parseJsonInput, unsupported } from '../account';
import type { Access } from '../iam/access';
import type { Actions, Call } from '../service';
import { parametersOf, type Template } from './assembly';
import { stackId } from './expressions';
import { DeployStopped } from './resources';
import { ROLLBACK_FAILED, type StackState, type Stacks } from './stacks';

interface StackInput {
  readonly StackName?: string;
  readonly TemplateBody?: string;
  readonly NextToken?: string;
  readonly Parameters?: readonly { readonly ParameterKey: string; readonly ParameterValue: string }[];
}

/** It is the stack's latest change for as long as the stack's state is `over`. */
interface Failure {
  readonly status: string;
  readonly reason: string;
  readonly at: Date;
  readonly over: StackState | undefined;
}

const INVALID = 'ValidationError';
const PAGE = 100;

function noStack(name: string): AwsError {
  return new AwsError(INVALID, `Stack with id ${printable(name)} does not exist`);
}

export function stackActions(access: Access, stacks: Stacks): Actions {
  const failures = new Map<string, Failure>();
  const changing = new Set<string>();

  function authorize({ StackName = '' }: StackInput, call: Call): string {
    const name = StackName.startsWith('arn:') ? (StackName.split('/')[1] ?? '') : StackName;
    access.check(call.caller, `cloudformation:${call.action}`, { arn: stackId(name || '*') });
    return name;
  }

  function deployed(input: StackInput, call: Call): StackState {
    const name = authorize(input, call);
    const stack = stacks.deployed.get(name);
    if (!stack) throw noStack(name);
    return stack;
  }

  function failureOf(name: string): Failure | undefined {
    const failure = failures.get(name);
    return failure?.over === stacks.deployed.get(name) ? failure : undefined;
  }

  function describe(name: string) {
    const [stack, failure] = [stacks.deployed.get(name), failureOf(name)];
    if (!stack && !failure) throw noStack(name);
    return {
      StackName: name,
      StackId: stackId(name),
      StackStatus: failure?.status ?? stack?.status,
      ParentId: stack?.parent && stackId(stack.parent),
      CreationTime: (stack?.createdAt ?? failure?.at)?.toISOString(),
      LastUpdatedTime: stack?.updatedAt?.toISOString(),
      Outputs: stack?.outputs,
    };
  }

  async function exclusively(name: string, change: () => Promise<unknown>): Promise<void> {
    if (changing.has(name)) throw new AwsError(INVALID, `Stack ${name} is being changed by another call.`);
    changing.add(name);
    await change().finally(() => changing.delete(name));
  }

  async function deploy(name: string, { TemplateBody, Parameters }: StackInput, rolledBack: string) {
    if (TemplateBody === undefined) throw unsupported('a stack without a TemplateBody');
    const template = parseJsonInput<Template>('TemplateBody', TemplateBody, INVALID);
    if (!isObject(template?.Resources)) throw new AwsError(INVALID, 'Template format error: it has no Resources.');
    const given = Object.fromEntries([...(Parameters ?? [])].map((each) => [each.ParameterKey, each.ParameterValue]));
    await exclusively(name, async () => {
      try {
        await stacks.deploy({ name, template, parameters: parametersOf(name, template, given), assets: new Map() });
      } catch (error) {
        const over = stacks.deployed.get(name);
        const isStuck = error instanceof DeployStopped || over?.status === ROLLBACK_FAILED;
        const status = isStuck && over ? over.status : rolledBack;
        failures.set(name, { status, reason: messageOf(error), at: new Date(), over });
      }
    });
    return { StackId: stackId(name) };
  }

  return {
    DescribeStacks(input: StackInput, call) {
      const name = authorize(input, call);
      return { Stacks: (name ? [name] : [...stacks.deployed.keys()]).map(describe) };
    },

    DescribeStackEvents(input: StackInput, call) {
      const { StackName, StackId } = describe(authorize(input, call));
      const failure = failureOf(StackName);
      const event = failure && {
        StackName,
        StackId,
        Timestamp: failure.at.toISOString(),
        ResourceStatus: failure.status.startsWith('UPDATE') ? 'UPDATE_FAILED' : 'CREATE_FAILED',
        ResourceStatusReason: failure.reason,
      };
      return { StackEvents: event ? [event] : [] };
    },

    GetTemplate: (input: StackInput, call) => ({ TemplateBody: JSON.stringify(deployed(input, call).template) }),

    ListStackResources(input: StackInput, call) {
      const { items, next } = page(
        deployed(input, call).resources,
        ({ context }) => context.logicalId,
        PAGE,
        input.NextToken,
      );
      const StackResourceSummaries = items.map(({ context, definition, resource }) => ({
        LogicalResourceId: context.logicalId,
        PhysicalResourceId: resource.ref,
        ResourceType: definition.Type,
      }));
      return { StackResourceSummaries, NextToken: next };
    },

    CreateStack(input: StackInput, call) {
      const name = authorize(input, call);
      if (!/^[a-z][a-z\d-]{0,127}$/i.test(name))
        throw new AwsError(INVALID, 'A stack name is a letter, and then up to 127 letters, digits and hyphens.');
      if (stacks.deployed.has(name) || failureOf(name))
        throw new AwsError('AlreadyExistsException', `Stack [${name}] already exists`);
      return deploy(name, input, 'ROLLBACK_COMPLETE');
    },

    UpdateStack(input: StackInput, call) {
      const { StackName, StackStatus } = describe(authorize(input, call));
      if (StackStatus === 'ROLLBACK_COMPLETE' || StackStatus === ROLLBACK_FAILED)
        throw new AwsError(INVALID, `Stack ${StackName} is in ${StackStatus} state and can not be updated.`);
      return deploy(StackName, input, 'UPDATE_ROLLBACK_COMPLETE');
    },

    async DeleteStack(input: StackInput, call) {
      const name = authorize(input, call);
      await exclusively(name, () => stacks.remove(name));
      failures.delete(name);
    },
  };
}
