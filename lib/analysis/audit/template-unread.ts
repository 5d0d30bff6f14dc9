// The parts of a template that make or change subscriptions in ways that only a deploy shows.

import type { References } from './references';
import type { Unread } from './subscriptions';
import { isIntrinsic, isNestedStack, type Json, nameOf, object, resourcesOf, type TemplateStack } from './template';

export interface CustomResource {
  readonly name: string;
  /** The texts among its properties, as `References` writes them. */
  readonly texts: readonly string[];
  readonly mentionsFilter: boolean;
}

const KNOWN_TRANSFORM = /^AWS::(Serverless-|LanguageExtensions|SecretsManager-|CodeDeployBlueGreen)/;
const MAY_SUBSCRIBE = /AWS::(SNS::|Serverless::|CloudFormation::)|Custom::|::MODULE|Fn::Transform/;
const MAX_DEPTH = 20;

export function hasMacro({ template }: TemplateStack): boolean {
  return [template.Transform ?? []].flat().some((name) => typeof name !== 'string' || !KNOWN_TRANSFORM.test(name));
}

export function unreadIn(stack: TemplateStack, references: References): Unread[] {
  const whyUnread = (id: string, resource: Json): string | false => {
    if (isNestedStack(resource)) {
      return !references.nested(stack, id) && 'It is a nested stack whose template is not here. Audit that file too.';
    }
    const { Type, Properties } = resource;
    const { Events, Subscription } = object(Properties);
    const events = [Properties, Events, ...Object.values(object(Events))];
    const expands =
      (id.startsWith('Fn::') && MAY_SUBSCRIBE.test(JSON.stringify([id, object(stack.template.Resources)[id]]))) ||
      isIntrinsic(resource) ||
      (typeof Type === 'string' && Type.endsWith('::MODULE')) ||
      (Type === 'AWS::SNS::Topic' && isIntrinsic(Properties) && Subscription === undefined) ||
      (Type === 'AWS::Serverless::Function' && events.some(isIntrinsic));
    return expands && 'CloudFormation expands it at deploy time.';
  };
  const unread = resourcesOf(stack).flatMap(([id, resource]) => {
    const why = whyUnread(id, resource);
    return why ? { name: nameOf(stack, id), why } : [];
  });
  if (!hasMacro(stack)) return unread;
  return [{ name: nameOf(stack, 'Transform'), why: 'A macro rewrites the template at deploy time.' }, ...unread];
}

export function customResourcesIn(stack: TemplateStack, references: References): CustomResource[] {
  const textsIn = (value: unknown, depth = 0): string[] => {
    if (typeof value === 'string' || isIntrinsic(value)) return [references.text(value, stack)];
    if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return [];
    return Object.values(value).flatMap((item) => textsIn(item, depth + 1));
  };
  return resourcesOf(stack).flatMap(([id, { Type, Properties }]) => {
    const custom = typeof Type === 'string' && /^(Custom::|AWS::CloudFormation::CustomResource$)/.test(Type);
    // The CDK's bucket notifications only publish, and a ServiceToken only names who does the work.
    if (!custom || Type === 'Custom::S3BucketNotifications') return [];
    const properties = { ...object(Properties), ServiceToken: undefined };
    const mentionsFilter = /filter/i.test(JSON.stringify([Type, properties]));
    return { name: nameOf(stack, id), texts: textsIn(properties), mentionsFilter };
  });
}
