// Reads stacks from the directory that `cdk synth` writes.

import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, quote } from '../../util/text';
import { ACCOUNT, REGION } from '../account';

export interface ResourceDefinition {
  readonly Type: string;
  readonly Properties?: Readonly<Record<string, unknown>>;
  readonly DependsOn?: string | readonly string[];
  readonly Condition?: string;
  readonly DeletionPolicy?: string;
  readonly UpdateReplacePolicy?: string;
}

export interface Template {
  readonly Parameters?: Readonly<Record<string, { Type: string; Default?: unknown }>>;
  readonly Conditions?: Readonly<Record<string, unknown>>;
  readonly Mappings?: Readonly<Record<string, Record<string, Record<string, unknown>>>>;
  readonly Resources?: Readonly<Record<string, ResourceDefinition>>;
  readonly Outputs?: Readonly<
    Record<string, { Value: unknown; Description?: string; Condition?: string; Export?: { Name: unknown } }>
  >;
}

/** Values for a template's parameters, as `cdk deploy --parameters` takes them. */
export type Parameters = Readonly<Record<string, string>>;

export interface StackArtifact {
  readonly name: string;
  readonly template: Template;
  readonly parameters: ReadonlyMap<string, string | string[]>;
  /** Paths of file assets, by S3 key. */
  readonly assets: ReadonlyMap<string, string>;
}

interface Artifact {
  readonly type: string;
  readonly environment?: string;
  readonly dependencies?: readonly string[];
  readonly properties?: { stackName?: string; templateFile?: string; file?: string };
}

interface AssetManifest {
  readonly files?: Record<string, { source: { path: string }; destinations: Record<string, { objectKey: string }> }>;
}

const STACK = 'aws:cloudformation:stack';
const LOCAL_ENVIRONMENT = new RegExp(`^aws://(unknown-account|${ACCOUNT})/(unknown-region|${REGION})$`);

/** The stacks that the named one depends on, in order, and then that one. */
export function readStacks(directory: string, stackName: string, given: Parameters): StackArtifact[] {
  const read = <T>(file = ''): T => {
    try {
      return JSON.parse(readFileSync(join(directory, file), 'utf8'));
    } catch (cause) {
      throw new Error(`Cannot read ${file} in ${directory}: ${messageOf(cause)}. Run cdk synth first.`, { cause });
    }
  };
  const { artifacts = {} } = read<{ artifacts?: Record<string, Artifact> }>('manifest.json');
  const nameOf = (id: string) => artifacts[id]?.properties?.stackName ?? id;
  const ids = Object.keys(artifacts).filter((id) => artifacts[id]?.type === STACK);
  const wanted = ids.find((id) => nameOf(id) === stackName || id === stackName);
  if (!wanted) throw new Error(`${directory} has no stack ${quote(stackName)}. It has: ${ids.map(nameOf).join(', ')}.`);

  const stacks = new Map<string, StackArtifact>();
  function visit(id: string): void {
    const artifact = artifacts[id];
    if (artifact?.type !== STACK || stacks.has(id)) return;
    const { environment, dependencies = [], properties } = artifact;
    if (environment && !LOCAL_ENVIRONMENT.test(environment)) {
      throw new Error(
        `The stack ${id} is for ${environment}. Leave its env out, or set it to ${ACCOUNT} and ${REGION}.`,
      );
    }
    dependencies.forEach(visit);
    const assets = new Map<string, string>();
    for (const manifest of dependencies.map((dependency) => artifacts[dependency])) {
      if (manifest?.type !== 'cdk:asset-manifest') continue;
      for (const { source, destinations } of Object.values(
        read<AssetManifest>(manifest.properties?.file).files ?? {},
      )) {
        for (const { objectKey } of Object.values(destinations)) assets.set(objectKey, resolve(directory, source.path));
      }
    }
    const template = read<Template>(properties?.templateFile);
    stacks.set(id, { name: nameOf(id), template, parameters: parametersOf(nameOf(id), template, given), assets });
  }
  visit(wanted);
  const all = [...stacks.values()];
  const unknown = Object.keys(given).find((name) => !all.some(({ parameters }) => parameters.has(name)));
  if (unknown) throw new Error(`The stack ${stackName} has no parameter ${quote(unknown)}.`);
  return all;
}

function parametersOf(stackName: string, { Parameters = {} }: Template, given: Parameters) {
  return new Map(
    Object.entries(Parameters).map(([name, { Type, Default }]) => {
      const value = given[name] ?? Default;
      if (value === undefined) throw new Error(`The stack ${stackName} needs a value for its parameter ${name}.`);
      const isList = Type === 'CommaDelimitedList' || Type.startsWith('List<');
      return [name, isList ? String(value).split(/\s*,\s*/) : String(value)];
    }),
  );
}
