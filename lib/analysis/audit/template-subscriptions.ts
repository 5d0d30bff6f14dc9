// The SNS subscriptions that CloudFormation templates declare, grouped by the topic that each resolves to.

import { isObject } from '../../util/json';
import type { AuditedSubscription, Skipped, Subscriptions } from './audit';

type Json = Readonly<Record<string, unknown>>;

export interface TemplateStack {
  /** Empty for a lone template. */
  readonly name: string;
  readonly template: Json;
  /** For a nested stack, its parent and its logical id there. */
  readonly parent?: readonly [TemplateStack, string];
}

const MAX_DEPTH = 20;
const NESTED = ['AWS::CloudFormation::Stack', 'AWS::Serverless::Application'];

export function subscriptionsIn(stacks: readonly TemplateStack[]): Subscriptions {
  const references = new References(stacks);
  const subscriptions: AuditedSubscription[] = [];
  const unread: Skipped[] = [];
  for (const stack of stacks) {
    for (const [id, given] of Object.entries(object(stack.template.Resources))) {
      const { Type, Properties, Condition } = object(given);
      const properties = object(Properties);
      const name = nameOf(stack, id);
      const add = (label: string, topic: unknown, fields: Json): void => {
        const endpoint = fields.Endpoint === undefined ? undefined : `${stack.name} ${JSON.stringify(fields.Endpoint)}`;
        const filter = filterOf(fields, Condition);
        subscriptions.push({ name: label, topic: references.topic(topic, stack), endpoint, ...filter });
      };

      if (Type === 'AWS::SNS::Subscription') add(name, properties.TopicArn, properties);
      else if (Type === 'AWS::SNS::Topic') {
        for (const [at, inline] of [properties.Subscription ?? []].flat().entries())
          add(`${name}[${at}]`, { Ref: id }, object(inline));
      } else if (Type === 'AWS::Serverless::Function') {
        for (const [event, source] of Object.entries(object(properties.Events))) {
          const fields = object(object(source).Properties);
          if (object(source).Type === 'SNS') add(`${name}/${event}`, fields.Topic, fields);
        }
      } else if (NESTED.includes(Type as string) && !references.nested(stack, id)) {
        unread.push({ name, why: 'It is a nested stack whose template is not here. Audit that file too.' });
      } else if (id.startsWith('Fn::')) unread.push({ name, why: 'CloudFormation expands it at deploy time.' });
    }
  }
  return { subscriptions, unread };
}

function filterOf(fields: Json, condition: unknown): Pick<AuditedSubscription, 'policy' | 'skipReason'> {
  const { FilterPolicy: given, FilterPolicyScope: scope = 'MessageAttributes' } = fields;
  const policy = given ?? undefined;
  if (isIntrinsic(fields) || hasDeployTimeValue(policy) || (policy !== undefined && hasDeployTimeValue(scope))) {
    return { skipReason: 'Its filter holds a value that is known only at deploy time.' };
  }
  if (policy !== undefined && scope !== 'MessageAttributes') return { skipReason: 'It filters on the message body.' };
  return { policy, ...(condition !== undefined && { skipReason: 'A Condition decides whether it exists.' }) };
}

function isIntrinsic(value: Json): boolean {
  return typeof value.Ref === 'string' || Object.keys(value).some((key) => key.startsWith('Fn::'));
}

function hasDeployTimeValue(value: unknown, depth = 0): boolean {
  if (typeof value === 'string') return value.includes('{{resolve:');
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return false;
  return isIntrinsic(value as Json) || Object.values(value).some((each) => hasDeployTimeValue(each, depth + 1));
}

/** Follows a reference to a topic across stacks, so that all the ways to name one topic give one name. */
class References {
  private readonly exports = new Map<string, [unknown, TemplateStack]>();
  /** `undefined` for a physical name that several topics have. */
  private readonly byPhysicalName = new Map<unknown, string | undefined>();

  constructor(private readonly stacks: readonly TemplateStack[]) {
    for (const stack of stacks) {
      for (const output of Object.values(object(stack.template.Outputs)).map(object)) {
        if (output.Export) this.exports.set(textOf(object(output.Export).Name), [output.Value, stack]);
      }
      for (const [id, resource] of Object.entries(object(stack.template.Resources))) {
        const { TopicName } = object(object(resource).Properties);
        if (object(resource).Type !== 'AWS::SNS::Topic') continue;
        this.byPhysicalName.set(TopicName, this.byPhysicalName.has(TopicName) ? undefined : nameOf(stack, id));
      }
    }
  }

  nested(stack: TemplateStack, id: string): TemplateStack | undefined {
    return this.stacks.find(({ parent }) => parent?.[0] === stack && parent[1] === id);
  }

  topic(value: unknown, stack: TemplateStack, depth = 0): string {
    const source = depth < MAX_DEPTH ? this.source(object(value), stack) : undefined;
    if (source) return this.topic(...source, depth + 1);
    const id = object(value).Ref ?? attributeOf(object(value))[0];
    if (typeof id === 'string') return nameOf(stack, id);
    const text = textOf(value);
    return this.byPhysicalName.get(text.slice(text.lastIndexOf(':') + 1)) ?? text;
  }

  /** What another stack gives for a parameter, an import or an output. */
  private source(value: Json, stack: TemplateStack): [unknown, TemplateStack] | undefined {
    const output = (from: TemplateStack | undefined, name: unknown): [unknown, TemplateStack] | undefined => {
      const found = object(object(from?.template.Outputs)[String(name)]).Value;
      return from && found !== undefined ? [found, from] : undefined;
    };
    if (typeof value.Ref === 'string' && stack.parent) {
      const [parent, id] = stack.parent;
      const passed = object(object(resourceOf(parent, id).Properties).Parameters)[value.Ref];
      return passed === undefined ? undefined : [passed, parent];
    }
    if ('Fn::ImportValue' in value) return this.exports.get(textOf(value['Fn::ImportValue']));
    if ('Fn::GetStackOutput' in value) {
      const { StackName, OutputName } = object(value['Fn::GetStackOutput']);
      const from = this.stacks.find(({ name }) => name === StackName);
      return output(from, OutputName);
    }
    const [id = '', ...attribute] = attributeOf(value);
    return output(this.nested(stack, id), attribute.join('.').replace(/^Outputs\./, ''));
  }
}

function attributeOf(value: Json): string[] {
  const given = value['Fn::GetAtt'];
  return typeof given === 'string' ? given.split('.') : Array.isArray(given) ? given.map(String) : [];
}

/** A value as `Fn::Sub` would write it, as far as it can be. */
function textOf(value: unknown, depth = 0): string {
  if (typeof value === 'string') return value;
  const { Ref, 'Fn::Sub': sub, 'Fn::Join': join } = object(value);
  if (typeof Ref === 'string') return `\${${Ref}}`;
  if (typeof sub === 'string') return sub;
  if (Array.isArray(join) && Array.isArray(join[1]) && depth < MAX_DEPTH) {
    return join[1].map((part) => textOf(part, depth + 1)).join(String(join[0]));
  }
  return JSON.stringify(value) ?? '(no topic)';
}

/** The construct's path, where the CDK has recorded one. */
function nameOf(stack: TemplateStack, id: string): string {
  const path = object(resourceOf(stack, id).Metadata)['aws:cdk:path'];
  return typeof path === 'string' ? path.replace(/\/Resource$/, '') : stack.name ? `${stack.name}/${id}` : id;
}

function resourceOf({ template }: TemplateStack, id: string): Json {
  return object(object(template.Resources)[id]);
}

export function object(value: unknown): Json {
  return isObject(value) ? value : {};
}
