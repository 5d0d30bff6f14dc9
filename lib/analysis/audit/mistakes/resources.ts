// Mistakes around subscriptions: those that hide one from the reader, or that spoil a name which it follows.

import { quote } from '../../../util/text';
import type { Mistaken } from '../subscriptions';
import { isIntrinsic, isNestedStack, type Json, nameOf, object, resourcesOf, type TemplateStack } from '../template';
import type { DanglingFinder } from './dangling';
import { misspelt, misspeltKeys, unknownKeys } from './names';

/** The types that are read, each with the properties that are read outside its subscriptions. */
const READ = new Map<string, readonly string[]>([
  ['AWS::SNS::Subscription', []],
  ['AWS::SNS::Topic', ['TopicName', 'Subscription']],
  ['AWS::SQS::Queue', ['QueueName']],
  ['AWS::Lambda::Function', ['FunctionName']],
  ['AWS::Serverless::Function', ['FunctionName', 'AutoPublishAlias', 'Events']],
  ['AWS::CloudFormation::Stack', ['Parameters', 'TemplateURL']],
  ['AWS::Serverless::Application', ['Parameters', 'Location']],
]);
/** A real type that is close to one of those. */
const LOOKALIKE = 'AWS::PCS::Queue';
const ATTRIBUTES = [
  ...['Type', 'Properties', 'Condition', 'DependsOn', 'Metadata', 'DeletionPolicy', 'UpdateReplacePolicy'],
  ...['UpdatePolicy', 'CreationPolicy', 'Description', 'Version', 'Connectors', 'IgnoreGlobals'],
];

export function resourceMistakes(stack: TemplateStack, dangling: DanglingFinder): Mistaken[] {
  const outputs = Object.entries(object(stack.template.Outputs)).filter(([id]) => !id.startsWith('Fn::'));
  return [
    ...resourcesOf(stack).map(([id, resource]) => ({
      name: nameOf(stack, id),
      problems: id.startsWith('Fn::') || isIntrinsic(resource) ? [] : mistakesIn(id, resource, dangling),
    })),
    ...outputs.map(([id, output]) => ({
      name: [stack.name, 'Outputs', id].filter(Boolean).join('/'),
      problems: [...misspeltKeys(output, ['Value', 'Export']), ...dangling.in(output)],
    })),
  ].filter(({ problems }) => problems.length > 0);
}

function mistakesIn(id: string, resource: Json, dangling: DanglingFinder): string[] {
  const { Type, Properties, Condition } = resource;
  if (typeof Type !== 'string') return ['It has no Type. Give it one.'];
  const read = READ.get(Type);
  if (!read) {
    const meant = Type === LOOKALIKE ? undefined : misspelt(Type, [...READ.keys()]);
    return meant ? [`There is no resource type ${quote(Type)}. Did you mean ${quote(meant)}?`] : [];
  }
  const properties = object(Properties);
  const names = read.filter((name) => name.endsWith('Name') || name === 'AutoPublishAlias');
  return [
    ...unknownKeys(resource, ATTRIBUTES, 'resource attribute'),
    ...misspeltKeys(properties, read),
    ...dangling.condition(Condition),
    ...dangling.in(names.map((name) => properties[name])),
    ...(isNestedStack(resource) ? dangling.parameters(id, properties.Parameters) : []),
    ...(Type === 'AWS::Serverless::Function' ? Object.entries(object(properties.Events)).flatMap(eventMistakes) : []),
  ];
}

/** Other kinds of event are a letter or two from `SNS`, so one is known by its topic. */
function eventMistakes([name, event]: [string, unknown]): string[] {
  const { Type, Properties } = object(event);
  if (name.startsWith('Fn::') || isIntrinsic(event)) return [];
  const problems = unknownKeys(event, ['Type', 'Properties']);
  if (Type !== 'SNS' && 'Topic' in object(Properties))
    problems.push(`It has a Topic, and the Type ${quote(Type)}. Write "SNS".`);
  return problems.map((problem) => `In the event ${quote(name)}: ${problem}`);
}
