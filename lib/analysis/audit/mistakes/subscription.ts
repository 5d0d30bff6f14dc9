// Mistakes in the properties of one subscription, in any of its forms.

import { isObject } from '../../../util/json';
import { quote } from '../../../util/text';
import { parseArn } from '../arns';
import type { References } from '../references';
import { PROTOCOLS } from '../subscriptions';
import { isConditional, isIntrinsic, type Json, object, resourceOf, type TemplateStack } from '../template';
import type { DanglingFinder } from './dangling';
import { unknownKeys } from './names';

type Form = 'resource' | 'inline' | 'event';

/** A subscription in any of its forms. */
export interface Declaration {
  readonly name: string;
  readonly stack: TemplateStack;
  readonly id: string;
  readonly form: Form;
  /** As the template has them. */
  readonly written: Json;
  /** As those of an `AWS::SNS::Subscription`. */
  readonly fields: Json;
}

interface SubscriptionMistakes {
  /** With these, it is not known which topic is meant. */
  readonly ofTopic: readonly string[];
  readonly others: readonly string[];
  /** What it lacks. That does not change which messages it would get. */
  readonly omissions: readonly string[];
}

const SHARED = ['FilterPolicy', 'FilterPolicyScope', 'RedrivePolicy', 'Region'];
const PROPERTIES: Readonly<Record<Form, readonly string[]>> = {
  resource: [
    ...['TopicArn', 'Protocol', 'Endpoint', 'RawMessageDelivery', ...SHARED],
    ...['DeliveryPolicy', 'ReplayPolicy', 'SubscriptionRoleArn'],
  ],
  inline: ['Protocol', 'Endpoint'],
  event: ['Topic', 'SqsSubscription', ...SHARED],
};
const SQS_SUBSCRIPTION = ['QueueArn', 'QueueUrl', 'BatchSize', 'Enabled', 'QueuePolicyLogicalId'];
/** The protocols whose endpoint is an ARN of the service of that name. */
const SERVICES = ['sqs', 'lambda', 'firehose'];

export function subscriptionMistakes(
  { stack, id, form, written, fields }: Declaration,
  references: References,
  dangling: DanglingFinder,
): SubscriptionMistakes {
  /** What is wrong with a value that must be text, of which `check` hears once it is known to be. */
  const textMistakes = (property: string, check: (text: string) => string[]): string[] => {
    const value = fields[property];
    if (value === undefined || value === null || object(value).Ref === 'AWS::NoValue') return [];
    const name = form === 'event' && property === 'TopicArn' ? 'Topic' : property;
    if (typeof value === 'object' && !isIntrinsic(value))
      return [`${name} is ${quote(value)}. Give text, or a function such as Ref or Fn::GetAtt.`];
    if (typeof value === 'string' && value.includes('${')) return [`${name} is ${quote(value)}. Put it in Fn::Sub.`];
    const found = dangling.in(value);
    // Under a condition, a parameter may hold a stand-in such as "none".
    const isResource = resourceOf(stack, String(object(value).Ref)).Type !== undefined;
    const mayBeUnused = isIntrinsic(value) && !isResource && isConditional(stack, id);
    return found.length > 0 || mayBeUnused
      ? found
      : check(references.text(value, stack)).map((problem) => `${name} ${problem}`);
  };
  const arnMistakes = (value: unknown, text: string, service: string): string[] => {
    const { Ref } = object(value);
    const { Type } = resourceOf(stack, String(Ref));
    const isNoArn =
      Type === 'AWS::SQS::Queue' || Type === 'AWS::Lambda::Function' || Type === 'AWS::Serverless::Function';
    if (isNoArn && service !== 'sns')
      return [`is a Ref to ${quote(Ref)}, which gives no ARN. Use Fn::GetAtt with Arn.`];
    const arn = parseArn(text);
    // A parameter's default may be a stand-in that every deploy replaces.
    const isKnown = text === references.text(value, stack, false);
    const isWrong = arn ? arn.service !== service && !arn.service.includes('${') : !text.includes('${');
    const isName = /^\w+[.,](TopicName|QueueName|QueueUrl)$/.test(String(object(value)['Fn::GetAtt']));
    if (!isNoArn && !isName && !(isKnown && isWrong)) return [];
    const fix = resourceOf(stack, text).Type ? `Refer to ${quote(text)} with Ref or Fn::GetAtt.` : 'Give one.';
    return [`is ${quote(value)}, which is no ARN of ${service}. ${fix}`];
  };

  const protocol = references.text(fields.Protocol, stack, false);
  const { TopicArn, Topic, Protocol, Endpoint, RawMessageDelivery, ...rest } = written;
  const others = [
    ...unknownKeys(written, PROPERTIES[form]).map((problem) =>
      form === 'inline' ? `${problem} For other properties, make it an AWS::SNS::Subscription.` : problem,
    ),
    ...unknownKeys(written.SqsSubscription, SQS_SUBSCRIPTION),
    ...textMistakes('Protocol', () =>
      protocol.includes('${') || PROTOCOLS.includes(protocol.toLowerCase())
        ? []
        : [`is ${quote(protocol)}. Give one of the protocols ${PROTOCOLS.join(', ')}.`],
    ),
    // SAM's own endpoints are right, whatever they are called.
    ...(form === 'event' && !isObject(written.SqsSubscription)
      ? []
      : textMistakes('Endpoint', (text) =>
          SERVICES.includes(protocol) ? arnMistakes(fields.Endpoint, text, protocol) : [],
        )),
    ...textMistakes('RawMessageDelivery', (text) =>
      /^(true|false)$|\$\{/i.test(text) ? [] : [`is ${quote(text)}. Give true or false.`],
    ),
    ...dangling.in(rest),
  ];
  const lacks = (name: string): boolean => !isIntrinsic(written) && (fields[name] ?? '') === '';
  const missing = form === 'event' ? [] : ['Protocol', 'Endpoint'].filter(lacks);
  // A property that is unknown is likely to be the one that is missing.
  if (lacks('TopicArn'))
    return { ofTopic: others.length > 0 ? others : ['It names no topic. Give it one.'], others: [], omissions: [] };
  return {
    ofTopic: textMistakes('TopicArn', (text) => arnMistakes(fields.TopicArn, text, 'sns')),
    others: [...new Set(others)],
    omissions: others.length > 0 ? [] : missing.map((name) => `It has no ${name}. Give it one.`),
  };
}
