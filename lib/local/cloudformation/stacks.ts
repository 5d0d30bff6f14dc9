// Applies templates as CloudFormation does: one resource at a time while traffic flows, and removals last.
// If a step fails, the earlier ones are rolled back.

import { randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../util/text';
import { unsupported } from '../account';
import type { Provider, Resource, ResourceContext } from '../service';
import type { ResourceDefinition, StackArtifact } from './assembly';
import { conditionHolds, evaluate, inDependencyOrder, type Scope } from './expressions';

export interface DeployedStack {
  readonly outputs: Readonly<Record<string, string>>;
  /** The value of a CloudFormation expression, such as `stack.resolve(queue.queueUrl)`. */
  resolve<Value = string>(expression: unknown): Value;
}

export interface Output {
  readonly OutputKey: string;
  readonly OutputValue: string;
  readonly Description: string | undefined;
  readonly ExportName: string | undefined;
}

type Properties = Readonly<Record<string, unknown>>;

interface DeployedResource {
  readonly definition: ResourceDefinition;
  readonly properties: Properties;
  readonly context: ResourceContext;
  readonly resource: Resource<unknown>;
}

export interface StackState {
  readonly name: string;
  readonly createdAt: Date;
  readonly updatedAt: Date | undefined;
  readonly resources: ReadonlyMap<string, DeployedResource>;
  readonly outputs: readonly Output[];
  readonly imports: ReadonlySet<string>;
}

export class Stacks {
  readonly deployed = new Map<string, StackState>();

  constructor(private readonly localize: Scope['localize']) {}

  async deploy(artifact: StackArtifact, providers: ReadonlyMap<string, Provider>): Promise<DeployedStack> {
    const { name } = artifact;
    const before = this.deployed.get(name);
    const resources = new Map<string, DeployedResource>();
    const imports = new Set<string>();
    const scope: Scope = {
      stackName: name,
      template: artifact.template,
      parameters: artifact.parameters,
      localize: this.localize,
      resource: (id) => resources.get(id)?.resource,
      importValue: (exportName) => {
        imports.add(exportName);
        const outputs = [...this.deployed.values()].flatMap((stack) => stack.outputs);
        return outputs.find((output) => output.ExportName === exportName)?.OutputValue;
      },
      stackOutput: (stack, key) =>
        this.deployed.get(stack)?.outputs.find((output) => output.OutputKey === key)?.OutputValue,
    };
    const steps = [...inDependencyOrder(scope)].map(([id, definition]) => {
      const provider = providers.get(definition.Type);
      if (!provider) throw unsupported(`the resource type ${definition.Type} (${name}/${id})`);
      return { id, definition, provider };
    });

    const undo: (() => unknown)[] = [];
    let step = '';
    let outputs: Output[];
    try {
      for (const { id, definition, provider } of steps) {
        step = `${id} (${definition.Type})`;
        const properties = evaluate(definition.Properties ?? {}, scope) as Properties;
        const wanted = { definition, properties, context: contextFor(artifact, id) };
        resources.set(id, { ...wanted, resource: await apply(provider, wanted, before?.resources.get(id), undo) });
        await setImmediate();
      }
      step = 'its outputs';
      outputs = outputsOf(scope);
      this.checkExports(name, outputs);
    } catch (cause) {
      for (const action of undo.reverse()) await action();
      throw new Error(`The stack ${name} failed at ${step} and was rolled back: ${messageOf(cause)}`, { cause });
    }

    const now = new Date();
    this.deployed.set(name, {
      name,
      createdAt: before?.createdAt ?? now,
      updatedAt: before && now,
      resources,
      outputs,
      imports: new Set(imports),
    });
    for (const [id, old] of [...(before?.resources ?? [])].reverse()) {
      const current = resources.get(id);
      const policy = current ? current.definition.UpdateReplacePolicy : old.definition.DeletionPolicy;
      if (current?.resource !== old.resource && !policy?.startsWith('Retain')) await old.resource.remove?.();
    }
    return {
      outputs: Object.fromEntries(outputs.map((output) => [output.OutputKey, output.OutputValue])),
      resolve: <Value>(expression: unknown) => evaluate(expression, scope) as Value,
    };
  }

  private checkExports(name: string, outputs: readonly Output[]): void {
    for (const { ExportName, OutputValue } of this.deployed.get(name)?.outputs ?? []) {
      const user = [...this.deployed.values()].find((stack) => ExportName && stack.imports.has(ExportName));
      if (user && !outputs.some((output) => output.ExportName === ExportName && output.OutputValue === OutputValue)) {
        throw new Error(`The export ${ExportName} cannot change while ${user.name} imports it.`);
      }
    }
  }
}

async function apply(
  provider: Provider,
  wanted: Omit<DeployedResource, 'resource'>,
  old: DeployedResource | undefined,
  undo: (() => unknown)[],
) {
  const { definition, properties, context } = wanted;
  const changed = (key: string) => !isDeepStrictEqual(properties[key], old?.properties[key]);
  if (old && old.definition.Type !== definition.Type) throw new Error('The type of a resource cannot change.');
  if (!old || provider.replacedOn?.some(changed)) {
    const created = await provider.create(properties, context);
    if (definition.DeletionPolicy !== 'Retain') undo.push(() => created.remove?.());
    return created;
  }
  if (!isDeepStrictEqual(properties, old.properties)) {
    undo.push(() => old.resource.update?.(old.properties, old.context));
    await old.resource.update?.(properties, context);
  }
  return old.resource;
}

function contextFor({ name, assets }: StackArtifact, logicalId: string): ResourceContext {
  return {
    logicalId,
    assets,
    generateName: (maxLength) => `${`${name}-${logicalId}`.slice(0, maxLength - 13)}-${randomBytes(6).toString('hex')}`,
  };
}

function outputsOf(scope: Scope): Output[] {
  return Object.entries(scope.template.Outputs ?? {})
    .filter(([, output]) => conditionHolds(output.Condition, scope))
    .map(([OutputKey, { Value, Description, Export }]) => ({
      OutputKey,
      OutputValue: String(evaluate(Value, scope)),
      Description,
      ExportName: Export && String(evaluate(Export.Name, scope)),
    }));
}
