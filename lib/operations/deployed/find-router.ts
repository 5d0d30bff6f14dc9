// Finds a stack's routers from the manifests in its outputs.

import { DescribeStacksCommand, type Stack } from '@aws-sdk/client-cloudformation';
import {
  type Directory,
  type DirectoryEntry,
  MANIFEST_OUTPUT,
  MANIFEST_VERSION,
  type Manifest,
} from '../../formats/directory';
import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import type { Aws } from '../connection/aws';
import { LOCAL_STACK } from './local-stack';

export interface RouterSelector {
  readonly stack?: string;
  readonly router?: string;
}

export interface DeployedRouter extends Manifest {
  readonly stackName: string;
  /** As CloudFormation has it, such as `UPDATE_FAILED`. */
  readonly stackStatus: string;
}

/** The router that was asked for, or else all of them. */
export async function findRouters(aws: Aws, { stack, router }: RouterSelector): Promise<DeployedRouter[]> {
  const StackName = stack || (aws.endpoint && LOCAL_STACK);
  if (!StackName) throw new Error('Name the stack with --stack, or the local runtime with --endpoint.');
  const { Stacks: [found] = [] } = await aws.cloudformation.send(new DescribeStacksCommand({ StackName }));
  const manifests = manifestsOf(found)
    .map((manifest) => ({
      ...manifest,
      stackName: found?.StackName ?? StackName,
      stackStatus: found?.StackStatus ?? '',
    }))
    .sort((a, b) => (a.routerName < b.routerName ? -1 : 1));
  if (manifests.length === 0) {
    throw new Error(
      `The stack ${quote(StackName)} (${found?.StackStatus}) has no router among its outputs. Name the deployed stack that holds the ContentRouter. If that is a nested stack, give its own name.`,
    );
  }
  if (manifests.some(({ v }) => v < MANIFEST_VERSION)) {
    throw new Error(
      `The stack ${quote(StackName)} was deployed by an earlier release of sns-router. Deploy first, or run the command of that release. Its messages are kept either way.`,
    );
  }
  if (manifests.some(({ v }) => v !== MANIFEST_VERSION)) {
    throw new Error(`The stack ${quote(StackName)} was deployed by a later release. Upgrade sns-router.`);
  }
  if (router === undefined) return manifests;
  const named = manifests.filter(({ routerName }) => routerName === router);
  if (named.length > 0) return named;
  const names = manifests.map(({ routerName }) => routerName);
  throw new Error(`The stack ${quote(StackName)} has no router ${quote(router)}. ${suggestion(router, names)}`);
}

export async function findRouter(aws: Aws, options: RouterSelector): Promise<Manifest> {
  const manifests = await findRouters(aws, options);
  if (manifests.length === 1) return manifests[0] as Manifest;
  const names = manifests.map(({ routerName }) => quote(routerName)).join(', ');
  const fix = options.router === undefined ? 'Choose one with --router' : 'Give each its own routerName';
  throw new Error(`The stack holds the routers ${names}. ${fix}.`);
}

export function directoryEntry(directory: Directory, name: string): DirectoryEntry {
  const entry = directory.get(name);
  if (entry) return entry;
  throw new Error(`The router has no destination ${quote(name)}. ${suggestion(name, [...directory.keys()])}`);
}

export function isManifestOutput(outputKey: string): boolean {
  return new RegExp(`${MANIFEST_OUTPUT}([0-9A-F]{8})?$`).test(outputKey);
}

export function manifestsOf(stack: Pick<Stack, 'Outputs'> | undefined): Manifest[] {
  return (stack?.Outputs ?? [])
    .filter(({ OutputKey = '' }) => isManifestOutput(OutputKey))
    .flatMap(({ OutputValue = '' }) => (OutputValue.startsWith('{') ? (JSON.parse(OutputValue) as Manifest) : []));
}
