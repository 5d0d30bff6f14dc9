import { randomUUID } from 'node:crypto';
import { quote } from '../../util/text';
import { isTrue, unsupported } from '../account';
import { queryProtocol } from '../http/protocols';
import type { Policy } from '../iam/policy';
import type { Functions } from '../lambda/functions';
import { attachment, type Provider, type Service } from '../service';
import { findTopic, snsActions } from './actions';
import { toFunction } from './function-delivery';
import type { Push, SubscriptionAttributes } from './subscription';
import { subscriptionResource } from './subscription-resource';
import { DEFAULT_POLICY, type SnsDependencies, Topic, type TopicAttributes } from './topic';

const CODES = {
  AccessDenied: 'AuthorizationError',
  KmsAccessDenied: 'KMSAccessDenied',
  ThrottlingException: 'Throttling',
};

export function sns(deps: SnsDependencies & { readonly functions: Functions }): Service {
  const topic: Provider<TopicAttributes & { TopicName?: string }> = {
    replacedOn: ['TopicName', 'FifoTopic'],
    create(properties, context) {
      if (properties.Subscription) throw unsupported('subscriptions inside a topic. Use AWS::SNS::Subscription');
      const name = properties.TopicName ?? context.generateName(251) + (isTrue(properties.FifoTopic) ? '.fifo' : '');
      const created = new Topic(deps, name, properties);
      if (deps.topics.has(created.arn)) throw new Error(`The topic ${quote(name)} already exists.`);
      deps.topics.set(created.arn, created);
      return {
        ref: created.arn,
        attributes: { TopicArn: created.arn, TopicName: name },
        update: (next) => created.configure(next),
        remove: () => deps.topics.delete(created.arn),
      };
    },
  };

  const subscription: Provider<SubscriptionAttributes & { TopicArn: string }> = {
    replacedOn: ['TopicArn', 'Protocol', 'Endpoint'],
    create(properties) {
      const push = properties.Protocol === 'lambda' ? toFunction(deps, String(properties.Endpoint)) : undefined;
      return subscriptionResource(findTopic(deps, properties.TopicArn).subscribe(properties, push), properties);
    },
    watchSkipped({ TopicArn, Protocol, Endpoint, FilterPolicy, FilterPolicyScope }, description) {
      const source = deps.topics.get(TopicArn);
      if (!source) return undefined;
      const reason = `A message on the topic ${source.name} would reach ${description}`;
      // Otherwise an alarm that sends email would fail every test that makes it fire.
      const push: Push = ({ fromAlarm }) => fromAlarm || deps.emit({ type: 'unsupported', reason });
      // A key of its own, as the stand-in from the last deploy is removed after this one is made.
      const watcher = source.subscribe({ Protocol, Endpoint, FilterPolicy, FilterPolicyScope }, push, randomUUID());
      return () => watcher.remove();
    },
  };

  const policy = attachment<{ Topics: string[]; PolicyDocument: Policy }>(({ Topics, PolicyDocument }) => {
    const targets = Topics.map((arn) => findTopic(deps, arn));
    for (const target of targets) target.policy = PolicyDocument;
    return () => {
      for (const target of targets) target.policy = DEFAULT_POLICY;
    };
  });

  return {
    api: { name: 'sns', protocol: queryProtocol(CODES), actions: snsActions(deps) },
    resources: { 'AWS::SNS::Topic': topic, 'AWS::SNS::Subscription': subscription, 'AWS::SNS::TopicPolicy': policy },
  };
}
