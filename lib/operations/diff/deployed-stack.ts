// A stack and its nested stacks, as CloudFormation has them.

import {
  DescribeStacksCommand,
  GetTemplateCommand,
  paginateListStackResources,
  type Stack,
} from '@aws-sdk/client-cloudformation';
import { object, type TemplateStack } from '../../analysis/audit/template';
import { keyOf } from '../../analysis/diff/stack/resources';
import { parseTemplateYaml } from '../../aws/template-yaml';
import type { Manifest } from '../../formats/directory';
import { tryParseJson } from '../../util/json';
import type { Aws } from '../connection/aws';
import { isManifestOutput, manifestsOf } from '../deployed/find-router';

export interface DeployedStack {
  readonly description: Stack;
  readonly stacks: readonly TemplateStack[];
  /** By the resource's key. */
  readonly physicalIds: ReadonlyMap<string, string>;
  /** By the key of its output. */
  readonly manifests: ReadonlyMap<string, Manifest>;
}

export async function readDeployedStack({ cloudformation: client }: Aws, name: string): Promise<DeployedStack> {
  const stacks: TemplateStack[] = [];
  const [physicalIds, manifests] = [new Map<string, string>(), new Map<string, Manifest>()];
  const describe = async (StackName: string): Promise<Stack> =>
    (await client.send(new DescribeStacksCommand({ StackName }))).Stacks?.[0] as Stack;

  // One call at a time, as CloudFormation allows few a second.
  async function read(StackName: string, parent?: TemplateStack['parent'], known?: Stack): Promise<void> {
    const { TemplateBody = '' } = await client.send(new GetTemplateCommand({ StackName, TemplateStage: 'Original' }));
    const template = object(tryParseJson(TemplateBody) ?? parseTemplateYaml(TemplateBody));
    const stack = { name: parent ? keyOf(...parent) : '', template, parent };
    stacks.push(stack);
    if (Object.keys(object(template.Outputs)).some(isManifestOutput)) {
      for (const output of (known ?? (await describe(StackName))).Outputs ?? []) {
        const [manifest] = manifestsOf({ Outputs: [output] });
        if (manifest) manifests.set(keyOf(stack, output.OutputKey ?? ''), manifest);
      }
    }
    for await (const page of paginateListStackResources({ client }, { StackName })) {
      for (const { LogicalResourceId: id = '', PhysicalResourceId, ResourceType } of page.StackResourceSummaries ??
        []) {
        if (!PhysicalResourceId) continue;
        physicalIds.set(keyOf(stack, id), PhysicalResourceId);
        if (ResourceType === 'AWS::CloudFormation::Stack') await read(PhysicalResourceId, [stack, id]);
      }
    }
  }

  const description = await describe(name);
  await read(name, undefined, description);
  return { description, stacks, physicalIds, manifests };
}
