// Intrinsic functions that are misspelt, or that refer to nothing. Where a transform may add the name, it is let pass.

import { didYouMean, suggestion } from '../../../util/suggestion';
import { quote } from '../../../util/text';
import { PLACEHOLDER, type References } from '../references';
import { isIntrinsic, type Json, member, object, resourceOf, resourcesOf, type TemplateStack } from '../template';
import { hasMacro } from '../template-unread';
import { misspelt } from './names';

const FUNCTIONS = [
  'Ref',
  ...'And Base64 Cidr Equals FindInMap GetAtt GetAZs GetStackOutput If ImportValue Join Length Not Or Select Split Sub ToJsonString Transform'
    .split(' ')
    .map((name) => `Fn::${name}`),
];
const PSEUDO_PARAMETERS = 'AccountId NotificationARNs NoValue Partition Region StackId StackName URLSuffix'
  .split(' ')
  .map((name) => `AWS::${name}`);
const FUNCTION_ATTRIBUTES = [
  'Arn',
  'SnapStartResponse',
  'SnapStartResponse.ApplyOn',
  'SnapStartResponse.OptimizationStatus',
];
const ATTRIBUTES = new Map<unknown, readonly string[]>([
  ['AWS::SNS::Topic', ['TopicArn', 'TopicName']],
  ['AWS::SNS::Subscription', ['Arn']],
  ['AWS::SQS::Queue', ['Arn', 'QueueName', 'QueueUrl']],
  ['AWS::Lambda::Function', FUNCTION_ATTRIBUTES],
  ['AWS::Serverless::Function', FUNCTION_ATTRIBUTES],
]);
const MAX_DEPTH = 40;

export class DanglingFinder {
  private readonly resources: readonly string[];
  /** SAM and modules make resources whose ids start with these. */
  private readonly generators: readonly string[];

  constructor(
    private readonly stack: TemplateStack,
    private readonly references: References,
  ) {
    const all = resourcesOf(stack);
    this.resources = all.map(([id]) => id);
    const expanding = all.filter(([, { Type }]) => /^AWS::Serverless::|::MODULE$/.test(String(Type)));
    this.generators = expanding.length > 0 ? [...expanding.map(([id]) => id), 'Serverless'] : [];
  }

  /** A sentence for each mistake, anywhere in the value. */
  in(value: unknown, depth = 0): string[] {
    if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return [];
    return Object.entries(value).flatMap(([key, operand]) => [
      ...(key.startsWith('Fn::') || (key === 'Ref' && typeof operand === 'string') ? this.inCall(key, operand) : []),
      ...this.in(operand, depth + 1),
    ]);
  }

  condition(name: unknown): string[] {
    return this.undeclared('Conditions', 'condition', name);
  }

  /** The parameters that a nested stack is given. */
  parameters(id: string, given: unknown): string[] {
    const nested = this.references.nested(this.stack, id);
    const known = Object.keys(object(nested?.template.Parameters));
    const isKnown = nested && !hasMacro(nested) && !known.some((key) => key.startsWith('Fn::'));
    const unknown =
      isKnown && !isIntrinsic(given) ? Object.keys(object(given)).filter((key) => !known.includes(key)) : [];
    return [
      ...unknown.map((key) => `Its template has no parameter ${quote(key)}. ${didYouMean(key, known, 'Remove it.')}`),
      ...this.in(given),
    ];
  }

  private inCall(name: string, operand: unknown): string[] {
    const [first, second, third, fourth] = [operand].flat();
    switch (name) {
      case 'Ref':
        return this.reference(String(operand));
      case 'Fn::GetAtt': {
        const parts = [operand].flat();
        return parts.every((part) => typeof part === 'string') ? this.attribute(parts.join('.')) : [];
      }
      case 'Fn::Sub':
        return (typeof first === 'string' ? (first.match(PLACEHOLDER) ?? []) : []).flatMap((found) => {
          const variable = found.slice(2, -1).trim();
          if (variable.startsWith('!') || member(second, variable) !== undefined) return [];
          return variable.includes('.')
            ? this.attribute(variable)
            : this.reference(variable, Object.keys(object(second)));
        });
      case 'Fn::If':
        return this.condition(first);
      case 'Fn::FindInMap':
        return [
          ...this.undeclared('Mappings', 'mapping', first),
          ...(fourth ? [] : this.mapKeys(first, second, third)),
        ];
      case 'Fn::GetStackOutput': {
        const { StackName, OutputName } = object(first);
        const from = this.references.stacks.find((each) => each.name === StackName);
        return from ? missingOutput(from, OutputName) : [];
      }
      default:
        if (FUNCTIONS.includes(name) || name.startsWith('Fn::ForEach::')) return [];
        return [`There is no function ${quote(name)}. ${suggestion(name === 'Fn::ref' ? 'Ref' : name, FUNCTIONS)}`];
    }
  }

  private reference(name: string, variables: readonly string[] = []): string[] {
    const parameters = Object.keys(this.section('Parameters'));
    if (PSEUDO_PARAMETERS.includes(name) || parameters.includes(name) || this.mayBeResource(name)) return [];
    if (this.isOpen('Parameters')) return [];
    const fix = didYouMean(name, [...variables, ...this.resources, ...parameters, ...PSEUDO_PARAMETERS], 'Declare it.');
    return [`The template has no resource or parameter ${quote(name)}. ${fix}`];
  }

  private attribute(path: string): string[] {
    const [id = '', ...rest] = path.split('.');
    const attribute = rest.join('.');
    if (!this.mayBeResource(id))
      return [`The template has no resource ${quote(id)}. ${didYouMean(id, this.resources, 'Declare it.')}`];
    const nested = this.references.nested(this.stack, id);
    if (nested && attribute.startsWith('Outputs.')) return missingOutput(nested, attribute.slice('Outputs.'.length));
    if (nested) return [`${quote(path)} is no output. Write it as ${quote(`${id}.Outputs.NAME`)}.`];
    const { Type } = resourceOf(this.stack, id);
    const known = ATTRIBUTES.get(Type);
    // SAM reads these as resources of its own.
    const isGenerated = Type === 'AWS::Serverless::Function' && /^(Alias|Version|Destination)/.test(attribute);
    if (!known || known.includes(attribute) || isGenerated) return [];
    return [`${quote(id)} has no attribute ${quote(attribute)}. ${suggestion(attribute, known)}`];
  }

  private mapKeys(name: unknown, ...keys: unknown[]): string[] {
    let level = member(this.section('Mappings'), name);
    for (const key of keys) {
      if (level === undefined || typeof key !== 'string') return [];
      const known = Object.keys(object(level));
      if (known.some((each) => each.startsWith('Fn::'))) return [];
      if (!known.includes(key))
        return [`The mapping ${quote(name)} has no key ${quote(key)}. ${suggestion(key, known)}`];
      level = member(level, key);
    }
    return [];
  }

  private mayBeResource(name: string): boolean {
    const isGenerated = (id: string): boolean => name.startsWith(id) && /^[A-Z.]/.test(name.slice(id.length));
    return this.resources.includes(name) || this.generators.some(isGenerated) || this.isOpen('Resources');
  }

  private undeclared(section: string, what: string, name: unknown): string[] {
    const known = Object.keys(this.section(section));
    if (typeof name !== 'string' || known.includes(name) || this.isOpen(section)) return [];
    const heading = Object.keys(this.stack.template).find((key) => misspelt(key, [section]));
    const fix = heading ? `Its section ${quote(heading)} should be ${quote(section)}.` : 'Declare it.';
    return [`The template has no ${what} ${quote(name)}. ${didYouMean(name, known, fix)}`];
  }

  /** Whether a loop or an include may add to it. */
  private isOpen(section: string): boolean {
    const expands = (part: Json): boolean => Object.keys(part).some((key) => key.startsWith('Fn::'));
    return expands(this.stack.template) || expands(this.section(section));
  }

  private section(name: string): Json {
    return object(this.stack.template[name]);
  }
}

function missingOutput(stack: TemplateStack, name: unknown): string[] {
  const known = Object.keys(object(stack.template.Outputs));
  const isOpen = hasMacro(stack) || known.some((key) => key.startsWith('Fn::'));
  if (typeof name !== 'string' || known.includes(name) || isOpen) return [];
  return [`The stack ${quote(stack.name)} has no output ${quote(name)}. ${didYouMean(name, known, 'Declare it.')}`];
}
