// The resources of one version of a stack and its nested stacks. CloudFormation knows a resource by its logical id, so
// nothing here goes by a construct's path or a destination's name.

import type { FilterPolicy } from '../../../filter/match';
import type { Filter } from '../../../filter/subscription';
import { canonicalJson, tryParseJson } from '../../../util/json';
import { PLACEHOLDER, References } from '../../audit/references';
import { type Json, object, resourcesOf, type TemplateStack } from '../../audit/template';
import { filterOf } from '../../audit/template-filter';

export const QUEUE = 'AWS::SQS::Queue';
export const TOPIC = 'AWS::SNS::Topic';
const SUBSCRIPTION = 'AWS::SNS::Subscription';

export interface Resource {
  /** The logical ids of the nested stacks that hold it and its own, joined by slashes. */
  readonly key: string;
  readonly logicalId: string;
  readonly stack: TemplateStack;
  readonly type: unknown;
  readonly definition: Json;
  readonly properties: Json;
}

export interface Subscription extends Resource {
  /** ARNs, in which `${...}` stands for a part that only a deploy will show. */
  readonly topic: string;
  readonly endpoint: string;
  readonly deadLetterArn: string | undefined;
  readonly protocol: string;
  /** Its scope is absent where the template has none. */
  readonly filter: Filter;
  readonly raw: boolean | undefined;
}

export class StackResources {
  /** By key. */
  readonly all = new Map<string, Resource>();
  readonly subscriptions = new Map<string, Subscription>();
  readonly stacks: readonly TemplateStack[];
  private readonly references: References;

  /** A stack comes before those that it holds. `values` has what is known of the placeholders. */
  constructor(
    stacks: readonly TemplateStack[],
    private readonly values: ReadonlyMap<string, string>,
  ) {
    this.stacks = withGeneratedNames(stacks);
    this.references = new References(this.stacks);
    for (const resource of this.stacks.flatMap(resourcesIn)) {
      this.all.set(resource.key, resource);
      if (resource.type === SUBSCRIPTION) this.subscriptions.set(resource.key, this.subscription(resource));
    }
  }

  /** One text for all the ways to write a value. */
  text(value: unknown, stack: TemplateStack): string {
    return this.references.text(value, stack);
  }

  /** The resource that a `Ref` was to, from its text. */
  referredBy(text: unknown): Resource | undefined {
    return this.all.get(/^\$\{(?:name of )?(.+)\}$/.exec(String(text))?.[1] ?? '');
  }

  /** That of a queue or a topic. It differs wherever CloudFormation would replace the resource. */
  arnOf({ stack, logicalId }: Resource): string {
    return this.resolve(this.references.arn(stack, logicalId));
  }

  /** Fills in the placeholders whose values are known. */
  resolve(text: string): string {
    const filled = text.replace(PLACEHOLDER, (found) => this.values.get(found.slice(2, -1)) ?? found);
    return filled.replace(/^arn:aws:/, `arn:${this.values.get('AWS::Partition') ?? 'aws'}:`);
  }

  private subscription(resource: Resource): Subscription {
    const { stack, properties } = resource;
    const arn = (value: unknown): string => this.resolve(this.text(value, stack));
    const { policy, scope, rawDelivery } = filterOf(properties, stack, this.references);
    const { deadLetterTargetArn } = object(properties.RedrivePolicy);
    return {
      ...resource,
      topic: arn(properties.TopicArn),
      endpoint: arn(properties.Endpoint),
      deadLetterArn: deadLetterTargetArn === undefined ? undefined : arn(deadLetterTargetArn),
      protocol: this.text(properties.Protocol, stack),
      filter: {
        policy: object(typeof policy === 'string' ? tryParseJson(policy) : policy) as FilterPolicy,
        scope: scope === 'MessageBody' || scope === 'MessageAttributes' ? scope : undefined,
      },
      raw: rawDelivery,
    };
  }
}

export function keyOf({ name }: TemplateStack, logicalId: string): string {
  return name ? `${name}/${logicalId}` : logicalId;
}

/** The placeholders for the names of a deployed stack's queues and topics, with their values. */
export function deployedNames(
  stacks: readonly TemplateStack[],
  physicalIds: ReadonlyMap<string, string>,
): [placeholder: string, name: string][] {
  return stacks.flatMap(resourcesIn).flatMap((resource) => {
    const name = physicalIds.get(resource.key)?.split(/[:/]/).at(-1);
    return name && (resource.type === QUEUE || resource.type === TOPIC)
      ? [[`name of ${generatedName(resource)}`, name] as [string, string]]
      : [];
  });
}

/** CloudFormation returns a template with a question mark for each character outside ASCII. */
export function isSameJson(a: unknown, b: unknown): boolean {
  const ascii = (value: unknown): string => canonicalJson([value]).replace(/[^ -~]/gu, '?');
  return ascii(a) === ascii(b);
}

function resourcesIn(stack: TemplateStack): Resource[] {
  return resourcesOf(stack).map(([logicalId, definition]) => {
    const { Type: type, Properties } = definition;
    return { key: keyOf(stack, logicalId), logicalId, stack, type, definition, properties: object(Properties) };
  });
}

/** Stands for the name that CloudFormation gives, which lasts until the resource moves or changes its kind. */
function generatedName({ key, properties }: Resource): string {
  return String(properties.FifoQueue ?? properties.FifoTopic) === 'true' ? `${key}.fifo` : key;
}

/** `References` takes a generated name from the construct's path, which can change while the resource stays. */
function withGeneratedNames(stacks: readonly TemplateStack[]): TemplateStack[] {
  const copies = new Map<TemplateStack, TemplateStack>();
  for (const stack of stacks) {
    const resources = resourcesIn(stack).map((resource) => [
      resource.logicalId,
      { ...resource.definition, Metadata: { 'aws:cdk:path': generatedName(resource) } },
    ]);
    copies.set(stack, {
      name: stack.name,
      template: { ...stack.template, Resources: Object.fromEntries(resources) },
      parent: stack.parent && [copies.get(stack.parent[0]) as TemplateStack, stack.parent[1]],
    });
  }
  return [...copies.values()];
}
