// Applies templates as CloudFormation does: one resource at a time while traffic flows, and removals last.
// If a step fails, the earlier ones are rolled back. If that fails too, the stack takes no more updates.

import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../util/text';
import { unsupported } from '../account';
import type { Faults, SkippedResource } from '../events';
import type { Provider } from '../service';
import type { StackArtifact, Template } from './assembly';
import { conditionHolds, evaluate, inDependencyOrder, type Scope } from './expressions';
import type { Relocation } from './relocation';
import { contextFor, type DeployedResource, DeployStopped, ResourceChanges } from './resources';
import { orSkipped } from './skipped';
import type { StoredValues } from './stored-values';

export const ROLLBACK_FAILED = 'UPDATE_ROLLBACK_FAILED';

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

export interface StackState extends Pick<DeployedStack, 'resolve'> {
  readonly name: string;
  readonly parent: string | undefined;
  readonly status:
    | `${'CREATE' | 'UPDATE'}_${'COMPLETE' | 'FAILED'}`
    | 'UPDATE_ROLLBACK_COMPLETE'
    | typeof ROLLBACK_FAILED;
  readonly template: Template;
  readonly createdAt: Date;
  readonly updatedAt: Date | undefined;
  readonly resources: readonly DeployedResource[];
  readonly outputs: readonly Output[];
  readonly imports: ReadonlySet<string>;
}

export class Stacks {
  readonly deployed = new Map<string, StackState>();
  private readonly nameSuffixes = new Set<string>();

  constructor(
    private readonly providers: ReadonlyMap<string, Provider>,
    private readonly faults: Faults,
    private readonly relocation: Relocation,
    private readonly stored: StoredValues,
    private readonly skipUnsupported: boolean,
  ) {}

  async deploy(artifact: StackArtifact): Promise<DeployedStack> {
    const { name, parent, template } = artifact;
    this.relocation.add(artifact.environment);
    const before = this.deployed.get(name);
    if (before?.status === ROLLBACK_FAILED) {
      throw new Error(
        `Stack ${name} is in ${ROLLBACK_FAILED} state and can not be updated. Delete it, or restart the local runtime.`,
      );
    }
    const changes = new ResourceChanges(before?.resources ?? []);
    const imports = new Set<string>();
    const scope: Scope = {
      stackName: name,
      template,
      parameters: this.stored.parametersOf(artifact),
      localize: (text) => this.relocation.localize(text),
      relocate: (value, key) => this.relocation.relocate(value, key),
      resource: (id) => changes.applied.get(id)?.resource,
      importValue: (exportName) => {
        imports.add(exportName);
        const outputs = [...this.deployed.values()].flatMap((stack) => stack.outputs);
        return outputs.find((output) => output.ExportName === exportName)?.OutputValue;
      },
      stackOutput: (stack, key) =>
        this.deployed.get(stack)?.outputs.find((output) => output.OutputKey === key)?.OutputValue,
    };
    const steps = [...inDependencyOrder(scope)].map(([id, definition]) => {
      const known = this.providers.get(definition.Type);
      const provider = this.skipUnsupported ? orSkipped(known, definition.Type) : known;
      if (!provider) throw unsupported(`the resource type ${definition.Type} (${name}/${id})`);
      return { id, definition, provider };
    });
    const resolve = <Value>(expression: unknown) => this.stored.resolve(evaluate(expression, scope), name) as Value;

    const record = (result: 'COMPLETE' | 'FAILED', state: Pick<StackState, 'resources' | 'outputs' | 'imports'>) => {
      const now = new Date();
      const status = `${before ? 'UPDATE' : 'CREATE'}_${result}` as const;
      const times = { createdAt: before?.createdAt ?? now, updatedAt: before && now };
      this.deployed.set(name, { name, parent, template, status, resolve, ...times, ...state });
    };

    let step = '';
    let outputs: Output[];
    try {
      for (const { id, definition, provider } of steps) {
        step = `${id} (${definition.Type})`;
        if (this.faults.stopDeploy?.({ logicalId: id, type: definition.Type }))
          throw new DeployStopped(`The stack ${name} stopped before ${step}, and was not rolled back.`);
        const evaluated = evaluate(definition.Properties ?? {}, scope) as DeployedResource['properties'];
        // A resource of a type that never runs needs no values.
        const properties = this.providers.has(definition.Type) ? this.stored.resolve(evaluated, name) : evaluated;
        await changes.apply(provider, { definition, properties, context: contextFor(artifact, id, this.nameSuffixes) });
        await setImmediate();
      }
      step = 'its outputs';
      outputs = this.stored.resolve(outputsOf(scope), name);
      this.checkExports(name, outputs);
    } catch (cause) {
      if (cause instanceof DeployStopped) {
        record('FAILED', {
          resources: [...changes.applied.values(), ...changes.leftover],
          outputs: before?.outputs ?? [],
          imports: new Set([...imports, ...(before?.imports ?? [])]),
        });
        throw cause;
      }
      const [stuck] = await changes.rollBack();
      const failed = `The stack ${name} failed at ${step}`;
      if (before) this.deployed.set(name, { ...before, status: stuck ? ROLLBACK_FAILED : 'UPDATE_ROLLBACK_COMPLETE' });
      if (!stuck) throw new Error(`${failed} and was rolled back: ${messageOf(cause)}`, { cause });
      throw new Error(`${failed}: ${messageOf(cause)} Then its rollback failed at ${stuck}`, { cause });
    }

    record('COMPLETE', { resources: [...changes.applied.values()], outputs, imports: new Set(imports) });
    await changes.removeLeftover();
    return {
      outputs: Object.fromEntries(outputs.map((output) => [output.OutputKey, output.OutputValue])),
      resolve,
    };
  }

  async remove(name: string): Promise<void> {
    await new ResourceChanges(this.deployed.get(name)?.resources ?? []).removeLeftover();
    this.deployed.delete(name);
  }

  get skipped(): SkippedResource[] {
    const resources = [...this.deployed.values()].flatMap((stack) => stack.resources);
    return resources.flatMap(({ resource }) => resource.skipped ?? []);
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
