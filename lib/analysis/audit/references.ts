// Evaluates intrinsic functions as far as templates allow, so that all the spellings of one value give one text.
// `${name}` in a text stands for one value that is known only at deploy time, and `${?...}` for any value at all.

import { digest } from '../../util/digest';
import { type Json, member, nameOf, object, resourceOf, resourcesOf, type TemplateStack } from './template';

export const UNKNOWN = '${?';
export const PLACEHOLDER = /\$\{[^}]*\}/g;
/** A value may refer to itself, so the work on one is bounded, and so is the part of the call stack that it takes. */
const MAX_STEPS = 1000;
const MAX_DEPTH = 64;
const MAX_LENGTH = 300_000;

/** For each type: the service in its ARN, what precedes the name there, and the property that holds the name. */
const NAMED = new Map<unknown, readonly [service: string, prefix: string, property: string]>([
  ['AWS::SNS::Topic', ['sns', '', 'TopicName']],
  ['AWS::SQS::Queue', ['sqs', '', 'QueueName']],
  ['AWS::Lambda::Function', ['lambda', 'function:', 'FunctionName']],
  ['AWS::Serverless::Function', ['lambda', 'function:', 'FunctionName']],
]);

export class References {
  /** The topics, queues and functions of the templates, by ARN. */
  readonly declared = new Map<string, readonly [TemplateStack, string]>();
  private readonly exports = new Map<string, [unknown, TemplateStack]>();
  /** ARNs that several stacks declare, which must then be in different environments. */
  private readonly repeated = new Set<string>();
  private steps = 0;
  private depth = 0;
  private useDefaults = true;

  constructor(readonly stacks: readonly TemplateStack[]) {
    for (const stack of stacks) {
      for (const { Export, Value } of Object.values(object(stack.template.Outputs)).map(object)) {
        if (Export) this.exports.set(this.text(object(Export).Name, stack), [Value, stack]);
      }
    }
    const named = stacks.flatMap((stack) =>
      resourcesOf(stack).flatMap(([id, { Type }]) => (NAMED.has(Type) ? [[stack, id] as const] : [])),
    );
    const owners = new Map<string, TemplateStack>();
    for (const [arn, stack] of named.map(([stack, id]) => [this.arn(stack, id), stack] as const)) {
      if ((owners.get(arn) ?? stack) !== stack) this.repeated.add(arn);
      owners.set(arn, stack);
    }
    for (const resource of named) this.declared.set(this.arn(...resource), resource);
  }

  get exportNames(): string[] {
    return [...this.exports.keys()];
  }

  nested(stack: TemplateStack, id: string): TemplateStack | undefined {
    return this.stacks.find(({ parent }) => parent?.[0] === stack && parent[1] === id);
  }

  arn(stack: TemplateStack, id: string): string {
    return this.text({ 'Fn::GetAtt': [id, 'Arn'] }, stack);
  }

  /** With `useDefaults`, a parameter that no parent stack sets has its default. */
  text(value: unknown, stack: TemplateStack, useDefaults = true): string {
    [this.steps, this.depth, this.useDefaults] = [0, 0, useDefaults];
    const text = this.textOf(value, stack);
    // An empty default asks for a value.
    return text === '' && useDefaults ? this.text(value, stack, false) : text;
  }

  private textOf(value: unknown, stack: TemplateStack): string {
    const result = this.evaluate(value, stack);
    if (typeof result === 'number' || typeof result === 'boolean') return String(result);
    if (typeof result === 'string' && result.length <= MAX_LENGTH) return result;
    return `${UNKNOWN}${digest(JSON.stringify([stack.name, value])).slice(0, 8)}}`;
  }

  /** Gives `undefined` for what cannot be known. */
  private evaluate(value: unknown, stack: TemplateStack): unknown {
    if (++this.steps > MAX_STEPS || this.depth === MAX_DEPTH) return undefined;
    this.depth++;
    const result = this.apply(value, stack);
    this.depth--;
    return result;
  }

  private apply(value: unknown, stack: TemplateStack): unknown {
    if (typeof value === 'string') return value.replace(/\{\{(resolve:[^{}]*)\}\}/g, (_, name) => `\${${name}}`);
    if (typeof value !== 'object' || Array.isArray(value)) return value;
    const [name, operand] = Object.entries(object(value))[0] ?? [];
    const [first, second, third] = [operand].flat();
    const text = (part: unknown): string => this.textOf(part, stack);
    const list = (given: unknown): string[] | undefined => {
      const items = this.evaluate(given, stack);
      return Array.isArray(items) ? items.map(text) : undefined;
    };
    switch (name) {
      case 'Ref':
        return this.reference(text(first), stack);
      case 'Fn::GetAtt':
        return this.reference([operand].flat().map(text).join('.'), stack);
      case 'Fn::Sub':
        if (typeof first !== 'string') return undefined;
        return text(first.replace(PLACEHOLDER, (found) => this.substitute(found.slice(2, -1).trim(), second, stack)));
      case 'Fn::Join':
        return list(second)?.join(text(first));
      case 'Fn::Select':
        return list(second)?.[Number(text(first))];
      case 'Fn::Split': {
        const whole = text(second);
        // A placeholder may hold the delimiter, but no part of an ARN's own does.
        if (first === ':' && this.declared.has(whole)) return whole.match(/(?:\$\{[^}]*\}|[^:])+/g);
        return whole.includes('${') ? undefined : whole.split(text(first));
      }
      case 'Fn::FindInMap':
        return [first, second, third].map(text).reduce(member, stack.template.Mappings);
      case 'Fn::If': {
        const either = text(second);
        return either === text(third) ? either : undefined;
      }
      case 'Fn::ImportValue': {
        const exported = this.exports.get(text(first));
        return exported ? this.textOf(...exported) : `\${import ${text(first).replace(/\$\{|\}/g, '')}}`;
      }
      case 'Fn::GetStackOutput': {
        const [stackName, outputName] = [text(object(first).StackName), text(object(first).OutputName)];
        const from = this.stacks.find((each) => each.name === stackName);
        return from ? this.output(from, outputName) : `\${output ${stackName}/${outputName}}`;
      }
      default:
        return undefined;
    }
  }

  private substitute(name: string, variables: unknown, stack: TemplateStack): string {
    return name.startsWith('!') ? `\${${name.slice(1)}}` : this.textOf(member(variables, name) ?? { Ref: name }, stack);
  }

  /** `path` is a parameter, a logical id, or a logical id and an attribute. */
  private reference(path: string, stack: TemplateStack): unknown {
    if (path === 'AWS::StackName' && stack.name && !stack.parent) return stack.name;
    if (path.startsWith('AWS::') && !path.startsWith('AWS::Stack')) return `\${${path}}`;
    const [id = '', ...rest] = path.split('.');
    const attribute = rest.join('.');
    const resource = resourceOf(stack, id);
    const placeholder = `\${${stack.name && `${stack.name}/`}${path}}`;
    if (resource.Type === undefined) return this.parameter(path, stack) ?? placeholder;
    const nested = this.nested(stack, id);
    if (nested) return this.output(nested, attribute.replace(/^Outputs\./, ''));
    return (NAMED.has(resource.Type) ? this.attribute(stack, id, resource, attribute) : undefined) ?? placeholder;
  }

  private parameter(name: string, stack: TemplateStack): unknown {
    const { Type = 'String', Default } = object(member(stack.template.Parameters, name));
    // The value of an SSM parameter type is a key to look up.
    if (Type !== 'String' && Type !== 'Number' && Type !== 'CommaDelimitedList') return undefined;
    const [parent, id = ''] = stack.parent ?? [];
    const passed = parent && member(object(resourceOf(parent, id).Properties).Parameters, name);
    const given = passed ?? (parent || this.useDefaults ? Default : undefined);
    if (given === undefined) return undefined;
    const text = this.textOf(given, parent ?? stack);
    return Type === 'CommaDelimitedList' ? text.split(',').map((item) => item.trim()) : text;
  }

  private attribute(stack: TemplateStack, id: string, resource: Json, attribute: string): string | undefined {
    const [service, prefix, property = ''] = NAMED.get(resource.Type) ?? [];
    const given = object(resource.Properties)[property];
    const written = given === undefined ? UNKNOWN : this.textOf(given, stack);
    const name = written.includes(UNKNOWN) ? `\${name of ${nameOf(stack, id)}}` : written;
    if (attribute === property || (attribute === '' && service === 'lambda')) return name;
    if (attribute !== 'Arn' && service !== 'sns') return undefined;
    const arnIn = (region: string): string => `arn:aws:${service}:\${${region}}:\${AWS::AccountId}:${prefix}${name}`;
    return arnIn(this.repeated.has(arnIn('AWS::Region')) ? `region of ${stack.name}` : 'AWS::Region');
  }

  private output(stack: TemplateStack, name: string): string {
    return this.textOf(object(member(stack.template.Outputs, name)).Value, stack);
  }
}
