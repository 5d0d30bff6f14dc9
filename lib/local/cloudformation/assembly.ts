// Picks the stacks of a deploy from a cloud assembly.

import { type AssemblyStack, findStack, readAssembly, readAssets, readDocument } from '../../aws/cloud-assembly';
import { quote } from '../../util/text';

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
  /** The name of the stack that it is nested in. */
  readonly parent?: string;
  /** Such as `aws://ACCOUNT/REGION`. */
  readonly environment?: string;
  readonly template: Template;
  readonly parameters: ReadonlyMap<string, string | string[]>;
  /** Paths of file assets, by S3 key. */
  readonly assets: ReadonlyMap<string, string>;
}

/** The stacks that the named one depends on, in order, and then that one. */
export function readStacks(directory: string, stackName: string, given: Parameters): StackArtifact[] {
  const available = readAssembly(directory);
  const wanted = findStack(directory, stackName);

  const stacks = new Map<string, StackArtifact>();
  function visit({ id, name, templateFile, environment, dependencies }: AssemblyStack): void {
    if (stacks.has(id)) return;
    available.filter((stack) => dependencies.includes(stack.id)).forEach(visit);
    const template: Template = readDocument(templateFile);
    stacks.set(id, {
      name,
      environment: String(environment),
      template,
      parameters: parametersOf(name, template, given),
      assets: readAssets(templateFile),
    });
  }
  visit(wanted);
  const all = [...stacks.values()];
  const unknown = Object.keys(given).find((name) => !all.some(({ parameters }) => parameters.has(name)));
  if (unknown) throw new Error(`The stack ${stackName} has no parameter ${quote(unknown)}.`);
  return all;
}

export function parametersOf(stackName: string, { Parameters = {} }: Template, given: Parameters) {
  return new Map(
    Object.entries(Parameters).map(([name, { Type, Default }]) => {
      const value = given[name] ?? Default;
      if (value === undefined) throw new Error(`The stack ${stackName} needs a value for its parameter ${name}.`);
      return [name, typedValue(Type, String(value))];
    }),
  );
}

export function typedValue(type: string, text: string): string | string[] {
  return type === 'CommaDelimitedList' || type.startsWith('List<') ? text.split(/\s*,\s*/) : text;
}
