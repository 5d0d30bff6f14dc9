import { Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { EmailSubscription, SmsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';

it('writes the scope of a subscriber, unless it may be waiting for a confirmation', () => {
  const stack = new Stack();
  new ContentRouter(stack, 'Router', {
    routes: defineRoutes({ headers: { type: 'string' }, routes: [{ name: 'a', when: { type: 'a' }, to: 'a' }] }),
    destinations: { a: { subscribers: [new EmailSubscription('a@example.com'), new SmsSubscription('+15550100')] } },
  });
  const subscriptions = Object.values(Template.fromStack(stack).findResources('AWS::SNS::Subscription'));
  const scopes = subscriptions.map(({ Properties }) => [Properties.Protocol, Properties.FilterPolicyScope]);
  expect(Object.fromEntries(scopes)).toEqual({ email: undefined, sms: 'MessageAttributes', sqs: 'MessageAttributes' });
});
