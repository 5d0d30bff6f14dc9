// Reads the SNS subscriptions that CloudFormation and SAM templates declare. It judges none of their filters.

import { parseArn, unifyArns } from './arns';
import { DanglingFinder } from './mistakes/dangling';
import { nearMiss } from './mistakes/near-miss';
import { resourceMistakes } from './mistakes/resources';
import { type Declaration, subscriptionMistakes } from './mistakes/subscription';
import { References, UNKNOWN } from './references';
import type { DeclaredSubscription, Mistaken, Subscriptions } from './subscriptions';
import {
  isConditional,
  isIntrinsic,
  type Json,
  nameOf,
  object,
  resourceOf,
  resourcesOf,
  type TemplateStack,
} from './template';
import { filterOf } from './template-filter';
import { TemplateTopics } from './template-topics';
import { customResourcesIn, hasMacro, unreadIn } from './template-unread';

export function subscriptionsIn(stacks: readonly TemplateStack[]): Subscriptions {
  const references = new References(stacks);
  const { declared, lost, mistakes } = checkedDeclarations(stacks, references);
  const declarations = declared.map((declaration) => {
    const { stack, fields } = declaration;
    const text = (value: unknown) => (value === undefined ? undefined : references.text(value, stack));
    const arn = references.text(fields.TopicArn, stack);
    return { ...declaration, arn, protocol: text(fields.Protocol), endpoint: text(fields.Endpoint) };
  });
  const topics = new TemplateTopics(
    references,
    declarations.map(({ arn, stack }) => [arn, stack]),
  );
  const endpoints = unifyArns([
    ...references.declared.keys(),
    ...declarations.flatMap(({ endpoint }) => endpoint ?? []),
  ]);
  const custom = stacks
    .flatMap((stack) => customResourcesIn(stack, references))
    .map((resource) => ({ ...resource, topics: topics.mentionedIn(resource.texts) }));

  const subscriptions = declarations.map((declaration): DeclaredSubscription => {
    const { name, stack, id, fields, arn, protocol, mistake } = declaration;
    const type = String(resourceOf(stack, id).Type);
    const topic = topics.name(arn);
    const endpoint = declaration.endpoint && (endpoints.get(declaration.endpoint) ?? declaration.endpoint);
    const own = type === 'AWS::SNS::Subscription' ? [{ Ref: id }, { 'Fn::GetAtt': [id, 'Arn'] }] : [];
    const spellings = own.map((value) => references.text(value, stack));
    const changer = custom.find(
      ({ texts, topics, mentionsFilter }) =>
        (mentionsFilter && topics.includes(topic)) ||
        spellings.some((spelling) => texts.some((text) => text.includes(spelling))),
    );
    const filter = hasMacro(stack)
      ? { skipReason: 'A macro may rewrite it at deploy time.' }
      : filterOf(fields, stack, references);
    const reasons = [
      mistake,
      filter.skipReason,
      changer && `The custom resource ${changer.name} may set its filter.`,
      isConditional(stack, id) && 'A Condition decides whether it exists.',
      arn.includes(UNKNOWN) && 'Its topic is known only at deploy time.',
    ];
    return {
      name,
      topic,
      possibleTopics: topics.possible(arn),
      protocol,
      endpoint,
      queueName: endpoint && queueNameOf(endpoint, references),
      ...filter,
      source: { stack: stack.name, logicalId: id, type },
      skipReason: reasons.find((reason) => typeof reason === 'string'),
    };
  });
  const why = 'It is a custom resource that is given a topic, and may subscribe to it.';
  const unread = [
    ...lost.map(({ name, problems }) => ({ name, why: problems.join(' ') })),
    ...declarations.flatMap(({ name, arn }) => nearMiss(name, arn, references) ?? []),
    ...stacks.flatMap((stack) => unreadIn(stack, references)),
    ...custom.flatMap(({ name, topics }) => (topics.length > 0 ? { name, why, topics } : [])),
  ];
  return { subscriptions, unread, mistakes };
}

/** `lost` is what has no place among the subscriptions of a topic, and `mistakes` includes it. */
function checkedDeclarations(
  stacks: readonly TemplateStack[],
  references: References,
): { declared: (Declaration & { mistake?: string })[]; lost: Mistaken[]; mistakes: Mistaken[] } {
  const found: ReturnType<typeof checkedDeclarations> = { declared: [], lost: [], mistakes: [] };
  for (const stack of stacks) {
    // A macro may give a meaning to anything.
    if (hasMacro(stack)) {
      found.declared.push(...declarationsIn(stack));
      continue;
    }
    const dangling = new DanglingFinder(stack, references);
    const around = resourceMistakes(stack, dangling);
    found.lost.push(...around);
    found.mistakes.push(...around);
    for (const declaration of declarationsIn(stack)) {
      if (around.some(({ name }) => name === declaration.name)) continue;
      const { ofTopic, others, omissions } = subscriptionMistakes(declaration, references, dangling);
      const mistaken = { name: declaration.name, problems: [...ofTopic, ...others, ...omissions] };
      if (mistaken.problems.length > 0) found.mistakes.push(mistaken);
      if (ofTopic.length > 0) found.lost.push(mistaken);
      else found.declared.push({ ...declaration, mistake: others[0] });
    }
  }
  return found;
}

function declarationsIn(stack: TemplateStack): Declaration[] {
  return resourcesOf(stack).flatMap(([id, { Type, Properties }]) => {
    const properties = object(Properties);
    const declare = (suffix: string, form: Declaration['form'], written: Json, implied: Json = {}): Declaration => {
      return { name: nameOf(stack, id) + suffix, stack, id, form, written, fields: { ...written, ...implied } };
    };
    if (Type === 'AWS::SNS::Subscription') return declare('', 'resource', properties);
    if (Type === 'AWS::SNS::Topic') {
      const inline = [properties.Subscription ?? []].flat().map(object);
      return inline.flatMap((fields, at) =>
        fields.Ref === 'AWS::NoValue' ? [] : declare(`[${at}]`, 'inline', fields, { TopicArn: { Ref: id } }),
      );
    }
    if (Type !== 'AWS::Serverless::Function') return [];
    const withGlobals = { ...object(object(stack.template.Globals).Function), ...properties };
    return Object.entries(object(properties.Events)).flatMap(([event, source]) => {
      const fields = object(object(source).Properties);
      if (object(source).Type !== 'SNS') return [];
      return declare(`/${event}`, 'event', fields, {
        TopicArn: fields.Topic,
        ...samEndpoint(id, withGlobals, event, fields),
      });
    });
  });
}

/** SAM subscribes the function, its alias, the queue that the event names, or a queue that it makes for the event. */
function samEndpoint(id: string, { AutoPublishAlias }: Json, event: string, { SqsSubscription }: Json): Json {
  if (isIntrinsic(SqsSubscription)) return {};
  if (SqsSubscription) {
    const Endpoint = object(SqsSubscription).QueueArn ?? { 'Fn::GetAtt': [`${id}${event}Queue`, 'Arn'] };
    return { Protocol: 'sqs', Endpoint };
  }
  const arn = { 'Fn::GetAtt': [id, 'Arn'] };
  return { Protocol: 'lambda', Endpoint: AutoPublishAlias ? { 'Fn::Join': [':', [arn, AutoPublishAlias]] } : arn };
}

function queueNameOf(endpoint: string, references: References): string | undefined {
  const arn = parseArn(endpoint);
  if (arn?.service !== 'sqs') return undefined;
  return arn.name.includes('${') ? references.declared.get(endpoint)?.[1] : arn.name;
}
