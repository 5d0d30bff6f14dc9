// The routers in a stack's templates. Their manifests and directories are read as the templates write them, with a
// placeholder for each reference, so they show which resource is which destination's.

import { object, resourceOf, type TemplateStack } from '../../analysis/audit/template';
import { code } from '../../analysis/diff/markdown';
import { keyOf, type Resource, type StackResources } from '../../analysis/diff/stack/resources';
import type { RouterOutline } from '../../analysis/diff/stack/update';
import type { DirectoryEntry, Manifest } from '../../formats/directory';
import { tryParseJson } from '../../util/json';
import { isManifestOutput } from '../deployed/find-router';

export interface TemplateRouter extends RouterOutline {
  readonly manifest: Partial<Manifest>;
  readonly directory: ReadonlyMap<string, DirectoryEntry>;
  readonly lambda: Resource | undefined;
}

export function routersIn(resources: StackResources): TemplateRouter[] {
  return resources.stacks.flatMap((stack) =>
    Object.entries(object(stack.template.Outputs)).flatMap(([id, output]) => {
      const manifest = isManifestOutput(id) && tryParseJson(resources.text(object(output).Value, stack));
      return manifest ? routerOf(resources, keyOf(stack, id), manifest) : [];
    }),
  );
}

function routerOf(resources: StackResources, key: string, manifest: Partial<Manifest>): TemplateRouter {
  const directory = directoryOf(resources, manifest);
  const lambda = resources.referredBy(manifest.function);
  const parts = new Map<string, string | undefined>();
  /** By the ARN of a destination's subscription dead-letter queue, what to call its subscription. */
  const subscriptionNames = new Map<string | undefined, string>();
  const name = (url: string | undefined, what: string): string | undefined => {
    const queue = resources.referredBy(url);
    if (queue) parts.set(queue.key, what);
    return queue && resources.arnOf(queue);
  };

  name(manifest.unmatched, 'the unmatched queue');
  name(manifest.hold, 'the hold queue');
  name(manifest.fallbackDlq, 'the dead-letter queue of the fallback');
  name(manifest.fallbackSubscriptionDlq, 'the subscription dead-letter queue of the fallback');
  const fallbackArn = name(manifest.fallback, 'the fallback queue');
  for (const [destination, entry] of directory) {
    if (entry.kind === 'queue') name(entry.url, `the queue of ${code(destination)}`);
    name(entry.dlq, `the dead-letter queue of ${code(destination)}`);
    const arn = name(entry.subscriptionDlq, `the subscription dead-letter queue of ${code(destination)}`);
    if (arn) subscriptionNames.set(arn, code(destination));
  }

  let safetyNet = true;
  const topic = resources.resolve(String(manifest.topicArn));
  for (const each of resources.subscriptions.values()) {
    if (each.topic !== topic) continue;
    if (each.endpoint === fallbackArn) {
      parts.set(each.key, 'the fallback');
      safetyNet = Object.keys(each.filter.policy).length === 0;
    }
    // One in another region than its topic has no dead-letter queue to tell it by.
    else if (
      each.deadLetterArn ? subscriptionNames.has(each.deadLetterArn) : waitsFor(each.stack, each.logicalId, lambda)
    )
      parts.set(each.key, subscriptionNames.get(each.deadLetterArn));
  }
  const raw = new Map(
    [...directory].flatMap(([to, entry]) => (entry.kind === 'queue' ? [[to, entry.raw] as const] : [])),
  );
  const fifo = manifest.fifo === true;
  return { key, name: String(manifest.routerName), fifo, safetyNet, raw, parts, manifest, directory, lambda };
}

function directoryOf(resources: StackResources, { directory = [] }: Partial<Manifest>): Map<string, DirectoryEntry> {
  const entries = [...resources.all.values()].flatMap(({ type, stack, properties: { Name, Value } }) => {
    if (type !== 'AWS::SSM::Parameter' || !directory.includes(resources.text(Name, stack))) return [];
    return Object.entries(object(tryParseJson(resources.text(Value, stack))));
  });
  return new Map(entries as [string, DirectoryEntry][]);
}

/** A router's subscriptions wait for its Lambda, themselves or through their nested stack. */
function waitsFor(stack: TemplateStack, id: string, lambda: Resource | undefined): boolean {
  if (stack === lambda?.stack) return [resourceOf(stack, id).DependsOn].flat().includes(lambda.logicalId);
  return stack.parent !== undefined && waitsFor(...stack.parent, lambda);
}
