// A parsed CloudFormation template. Any part of it may have any shape.

import { isObject } from '../../util/json';

export type Json = Readonly<Record<string, unknown>>;

export interface TemplateStack {
  /** Empty for a lone template. */
  readonly name: string;
  readonly template: Json;
  /** For a nested stack, its parent and its logical id there. */
  readonly parent?: readonly [TemplateStack, string];
}

export function object(value: unknown): Json {
  return isObject(value) ? value : {};
}

/** What a template holds under a user's name, which may be `constructor`. */
export function member(value: unknown, name: unknown): unknown {
  return typeof name === 'string' && Object.hasOwn(object(value), name) ? object(value)[name] : undefined;
}

export function resourceOf({ template }: TemplateStack, id: string): Json {
  return object(member(template.Resources, id));
}

export function resourcesOf({ template }: TemplateStack): [id: string, resource: Json][] {
  return Object.entries(object(template.Resources)).map(([id, resource]) => [id, object(resource)]);
}

/** The construct's path, where the CDK has recorded one. */
export function nameOf(stack: TemplateStack, id: string): string {
  const path = object(resourceOf(stack, id).Metadata)['aws:cdk:path'];
  return typeof path === 'string' ? path.replace(/\/Resource$/, '') : stack.name ? `${stack.name}/${id}` : id;
}

export function isIntrinsic(value: unknown): boolean {
  return typeof object(value).Ref === 'string' || Object.keys(object(value)).some((key) => key.startsWith('Fn::'));
}

export function isNestedStack({ Type }: Json): boolean {
  return Type === 'AWS::CloudFormation::Stack' || Type === 'AWS::Serverless::Application';
}

export function isConditional(stack: TemplateStack, id: string): boolean {
  return (
    resourceOf(stack, id).Condition !== undefined || (stack.parent !== undefined && isConditional(...stack.parent))
  );
}
