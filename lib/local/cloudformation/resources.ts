// The resources of a stack during one deploy: what the stack had, and what the deploy has made of it so far.

import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../util/text';
import type { Provider, Resource, ResourceContext } from '../service';
import type { ResourceDefinition, StackArtifact } from './assembly';

export interface DeployedResource {
  readonly definition: ResourceDefinition;
  readonly properties: Readonly<Record<string, unknown>>;
  readonly context: ResourceContext;
  readonly resource: Resource<unknown>;
}

/** Thrown for `faults.stopDeploy`. */
export class DeployStopped extends Error {
  /** The nested stack that it stopped in, as a resource of that stack's parent. */
  nested: Resource<unknown> | undefined;
}

export class ResourceChanges {
  /** By logical id. */
  readonly applied = new Map<string, DeployedResource>();
  private readonly undo: [logicalId: string, action: () => unknown][] = [];

  /** After a deploy that stopped, `before` can hold both a resource and its replacement. */
  constructor(private readonly before: readonly DeployedResource[]) {}

  /** What the deploy has removed, replaced or not yet reached. */
  get leftover(): DeployedResource[] {
    return this.before.filter(({ context, resource }) => this.applied.get(context.logicalId)?.resource !== resource);
  }

  async apply(provider: Provider, wanted: Omit<DeployedResource, 'resource'>): Promise<void> {
    const { logicalId } = wanted.context;
    try {
      this.applied.set(logicalId, { ...wanted, resource: await this.createOrUpdate(provider, wanted) });
    } catch (error) {
      // It is between two templates, so the next deploy must update it whichever it brings.
      if (error instanceof DeployStopped && error.nested)
        this.applied.set(logicalId, { ...wanted, properties: {}, resource: error.nested });
      throw error;
    }
  }

  /** Undoes all that it can, and says what it could not. */
  async rollBack(): Promise<string[]> {
    const failures: string[] = [];
    for (const [logicalId, action] of this.undo.reverse()) {
      try {
        await action();
      } catch (error) {
        failures.push(`${logicalId}: ${messageOf(error)}`);
      }
    }
    return failures;
  }

  async removeLeftover(): Promise<void> {
    for (const { context, definition, resource } of this.leftover.reverse()) {
      const replacement = this.applied.get(context.logicalId);
      const policy = replacement ? replacement.definition.UpdateReplacePolicy : definition.DeletionPolicy;
      if (!policy?.startsWith('Retain')) await resource.remove?.();
    }
  }

  private async createOrUpdate(provider: Provider, wanted: Omit<DeployedResource, 'resource'>) {
    const { definition, properties, context } = wanted;
    const existing = this.before.filter((each) => each.context.logicalId === context.logicalId);
    if (existing.some((each) => each.definition.Type !== definition.Type))
      throw new Error('The type of a resource cannot change.');
    // What was skipped is tried again, as what it lacked may have been deployed since.
    const old = existing.find(
      (each) =>
        !each.resource.skipped &&
        (provider.replacedOn ?? []).every((key) => isDeepStrictEqual(properties[key], each.properties[key])),
    );
    if (!old) {
      const created = await provider.create(properties, context);
      if (definition.DeletionPolicy !== 'Retain') this.undo.push([context.logicalId, () => created.remove?.()]);
      return created;
    }
    if (!isDeepStrictEqual(properties, old.properties)) {
      this.undo.push([context.logicalId, () => old.resource.update?.(old.properties, old.context)]);
      await old.resource.update?.(properties, context);
    }
    return old.resource;
  }
}

/** A resource's first name is the same in every runtime. `taken` holds the suffixes in use, so a replacement differs. */
export function contextFor({ name, assets }: StackArtifact, logicalId: string, taken: Set<string>): ResourceContext {
  const hash = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 12);
  return {
    stackName: name,
    logicalId,
    assets,
    generateName(maxLength) {
      let suffix = hash(`${name}/${logicalId}`);
      while (taken.has(suffix)) suffix = hash(suffix);
      taken.add(suffix);
      // A long stack name, as a nested stack has, leaves the logical id half of the room.
      const room = maxLength - 14;
      const stack = name.slice(0, Math.max(room >> 1, room - logicalId.length));
      return `${stack}-${logicalId.slice(0, room - stack.length)}-${suffix}`;
    },
  };
}
