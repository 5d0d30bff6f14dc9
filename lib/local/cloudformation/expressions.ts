// CloudFormation's intrinsic functions, and the order of resources that follows from them.

import { isObject } from '../../util/json';
import { quote } from '../../util/text';
import { ACCOUNT, arnOf, REGION, unsupported } from '../account';
import type { Resource } from '../service';
import type { ResourceDefinition, Template } from './assembly';
import { isPlaceholder } from './placeholder';

export interface Scope {
  readonly stackName: string;
  readonly template: Template;
  readonly parameters: ReadonlyMap<string, unknown>;
  /** Points the AWS URLs in text that the template has put together at this machine. */
  localize(text: string): string;
  /** Moves a value that names a stack's own account or region to the local one. `key` is the property that holds it. */
  relocate(value: unknown, key?: string): unknown;
  resource(logicalId: string): Resource<unknown> | undefined;
  importValue(name: string): string | undefined;
  stackOutput(stackName: string, output: string): string | undefined;
}

const VARIABLE = /\$\{([^}]+)\}/g;

export function evaluate(expression: unknown, scope: Scope): unknown {
  if (Array.isArray(expression))
    return expression.map((item) => evaluate(item, scope)).filter((item) => item !== undefined);
  if (typeof expression === 'string') return scope.relocate(expression);
  if (!isObject(expression)) return expression;
  const entries = Object.entries(expression);
  const [name, operand] = entries[0] ?? [];
  if (entries.length === 1 && (name === 'Ref' || name?.startsWith('Fn::'))) return intrinsic(name, operand, scope);
  const values = entries.map(([key, value]) => [key, scope.relocate(evaluate(value, scope), key)]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

export function conditionHolds(name: string | undefined, scope: Scope): boolean {
  return (
    name === undefined || required(evaluate(scope.template.Conditions?.[name], scope), `condition ${name}`) === true
  );
}

function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`Cannot resolve the ${what}.`);
  return value;
}

function intrinsic(name: string, operand: unknown, scope: Scope): unknown {
  if (name === 'Ref') return reference(String(operand), scope);
  if (name === 'Fn::If' && Array.isArray(operand))
    return evaluate(operand[conditionHolds(operand[0], scope) ? 1 : 2], scope);
  const value = evaluate(operand, scope);
  const list: unknown[] = Array.isArray(value) ? value : [value];
  const [first, second, third] = list;
  const holds = (term: unknown) => (isObject(term) ? conditionHolds(String(term.Condition), scope) : term === true);
  switch (name) {
    case 'Fn::GetAtt':
      return reference(list.join('.'), scope);
    case 'Fn::Join':
      return scope.localize([second].flat().join(String(first)));
    case 'Fn::Split':
      return String(second).split(String(first));
    case 'Fn::Base64':
      return Buffer.from(String(first)).toString('base64');
    case 'Fn::Cidr':
      // Only networks use the blocks, and none runs here.
      return Array.from({ length: Number(second) }, () => first);
    case 'Fn::GetAZs':
      return [...'abcdef'].map((zone) => REGION + zone);
    case 'Fn::Select':
      // A skipped resource gives one placeholder where AWS gives a list.
      if ([second].flat().length === 1 && isPlaceholder(second)) return String(second);
      return required([second].flat()[Number(first)], `item ${first} of ${quote(second)}`);
    case 'Fn::Sub':
      return scope.localize(
        String(first).replace(VARIABLE, (_match, variable: string) => {
          if (variable.startsWith('!')) return `\${${variable.slice(1)}}`;
          return String((isObject(second) ? second[variable] : undefined) ?? reference(variable, scope));
        }),
      );
    case 'Fn::FindInMap':
      return required(
        scope.template.Mappings?.[String(first)]?.[String(second)]?.[String(third)],
        `mapping ${quote(list)}`,
      );
    case 'Fn::ImportValue':
      return required(scope.importValue(String(first)), `export ${quote(first)}: no deployed stack has it`);
    case 'Fn::GetStackOutput': {
      const { StackName, OutputName } = isObject(first) ? first : { StackName: '', OutputName: '' };
      return required(scope.stackOutput(String(StackName), String(OutputName)), `output ${OutputName} of ${StackName}`);
    }
    case 'Fn::Equals':
      return String(first) === String(second);
    case 'Fn::And':
      return list.every(holds);
    case 'Fn::Or':
      return list.some(holds);
    case 'Fn::Not':
      return !holds(first);
    default:
      throw unsupported(name);
  }
}

/** `Name` or `Name.Attribute`. */
function reference(path: string, scope: Scope): unknown {
  if (path === 'AWS::NoValue') return undefined;
  const pseudo: Record<string, string> = {
    'AWS::AccountId': ACCOUNT,
    'AWS::Region': REGION,
    'AWS::Partition': 'aws',
    // Not amazonaws.com, so that no URL built in a template leads off this machine.
    'AWS::URLSuffix': 'localhost',
    'AWS::StackName': scope.stackName,
    'AWS::StackId': stackId(scope.stackName),
  };
  const [id = '', ...attribute] = path.split('.');
  const resource = scope.resource(id);
  if (attribute.length > 0) return required(resource?.attributes?.[attribute.join('.')], `attribute ${path}`);
  return required(pseudo[id] ?? resource?.ref ?? scope.parameters.get(id), `reference ${path}`);
}

export function stackId(stackName: string): string {
  return arnOf('cloudformation', `stack/${stackName}/00000000-0000-4000-8000-000000000000`);
}

function* referencesIn(expression: unknown): Generator<string> {
  if (typeof expression !== 'object' || expression === null) return;
  for (const [key, value] of Object.entries(expression)) {
    const [first] = [value].flat();
    const head = typeof first === 'string' ? first : '';
    if (key === 'Ref' || key === 'Fn::GetAtt') yield head;
    if (key === 'Fn::Sub') for (const [, variable = ''] of head.matchAll(VARIABLE)) yield variable;
    yield* referencesIn(value);
  }
}

/** The resources whose condition holds, each after those it depends on. */
export function inDependencyOrder(scope: Scope): Map<string, ResourceDefinition> {
  const all = new Map(Object.entries(scope.template.Resources ?? {}));
  const ordered = new Map<string, ResourceDefinition>();
  function visit(id: string, path: readonly string[]): void {
    const definition = all.get(id);
    if (!definition || ordered.has(id) || !conditionHolds(definition.Condition, scope)) return;
    if (path.includes(id)) throw new Error(`Circular dependency: ${[...path.slice(path.indexOf(id)), id].join(' > ')}`);
    for (const name of [...referencesIn(definition.Properties), ...[definition.DependsOn ?? []].flat()]) {
      visit(name.replace(/\..*/, ''), [...path, id]);
    }
    ordered.set(id, definition);
  }
  for (const id of all.keys()) visit(id, []);
  return ordered;
}
