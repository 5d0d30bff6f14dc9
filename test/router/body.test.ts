import { ListSubscriptionsByTopicCommand, SetSubscriptionAttributesCommand } from '@aws-sdk/client-sns';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Annotations, Match, Template } from 'aws-cdk-lib/assertions';
import { expect, it } from 'vitest';
import { awsHeaders, defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { SET_UP_MESSAGES, s3Event } from '../support/aws-events';
import { testRouter } from '../support/router';

const UPLOADS = {
  headers: { ...awsHeaders.s3, title: { type: 'string', from: 'subject' }, tags: 'string[]' },
  routes: [
    {
      name: 'photos',
      when: { type: { prefix: 'ObjectCreated:' }, key: { suffix: '.jpg' } },
      to: 'photos',
      continue: true,
    },
    { name: 'paid', when: { tags: 'paid' }, to: 'paid', continue: true },
    { name: 'urgent', when: { title: { prefix: 'Urgent' } }, to: 'urgent' },
  ],
};
const PHOTO = JSON.stringify(s3Event('cat.jpg'));
const bodies = (messages) => messages.map(({ Body }) => Body).sort();

function synth(definition, props) {
  const stack = new Stack(new App({ context: { 'aws:cdk:disable-asset-staging': true } }), 'Test');
  new ContentRouter(stack, 'Router', { routes: defineRoutes(definition), ...props });
  return stack;
}
const subscriptionsOf = (stack) => Template.fromStack(stack).findResources('AWS::SNS::Subscription');

it('routes on the body, a list and the subject, and parks the rest under its type', async () => {
  const { send, received, count, events, url, runtime, topicArn } = await testRouter(UPLOADS, { safetyNet: false });
  const senders = (name) =>
    events('enqueued').flatMap(({ queueUrl, sender }) => (queueUrl === url(name) ? sender : []));
  const removal = JSON.stringify(s3Event('cat.jpg', 'ObjectRemoved:Delete'));
  const unroutable = [...SET_UP_MESSAGES, removal, JSON.stringify(s3Event('a.txt', 'ObjectCreated:Put', 'big'))];
  await Promise.all([
    ...[...unroutable, PHOTO].map((body) => send(undefined, body)),
    send({ tags: { DataType: 'String.Array', StringValue: '["new","paid"]' } }, '{"n":1}'),
    send(undefined, '{"n":2}', { Subject: 'Urgent: look' }),
  ]);

  expect(bodies(await received('photos'))).toEqual([PHOTO]);
  expect(bodies(await received('paid'))).toEqual(['{"n":1}']);
  expect(bodies(await received('urgent'))).toEqual(['{"n":2}']);
  expect(['photos', 'paid', 'urgent'].map(senders)).toEqual([['sns'], ['sns'], ['function']]);
  expect(bodies(await received('unmatched'))).toEqual(unroutable.sort());
  expect(['(none)', 'ObjectRemoved:Delete', 'ObjectCreated:Put'].map((type) => count('Unroutable', type))).toEqual([
    3, 1, 1,
  ]);
  expect([count('Rescued'), count('Repeated')]).toEqual([0, 0]);
  expect(events('invoked').filter(({ error }) => error)).toEqual([]);
  const filteredOut = (why) =>
    runtime.metrics.sum('AWS/SNS', `NumberOfNotificationsFilteredOut-${why}`, {
      TopicName: topicArn.split(':').at(-1),
    });
  expect(['MessageBody', 'InvalidMessageBody'].map(filteredOut)).toEqual([6, 1]);

  // No recording says what SNS does with a repeated key, or with very deep nesting.
  const unsettled = [
    PHOTO.replace('"key":', '"key":"x","key":'),
    PHOTO.replace('{', `{"deep":${'['.repeat(50_000)}${']'.repeat(50_000)},`),
  ];
  for (const body of unsettled) await send(undefined, body);
  expect(new Set(bodies(await received('photos')))).toEqual(new Set(unsettled));
  expect([count('Rescued'), count('Repeated')]).toEqual([0, 2]);
});

it.each([
  ['body', { type: { type: 'string', from: 'body.type' } }],
  ['subject', { type: { type: 'string', from: 'subject' } }],
])('says that safetyNet: false saves nothing with a header from the %s', (source, headers) => {
  const stack = synth({ headers, routes: [{ name: 'a', when: { type: 'a' }, to: 'a' }] }, { safetyNet: false });
  Annotations.fromStack(stack).hasWarning(
    '*',
    Match.stringLikeRegexp(`saves nothing.*"type" is read from the ${source}`),
  );
  const [, fallback] = Object.entries(subscriptionsOf(stack)).find(([id]) => id.includes('Fallback'));
  expect(fallback.Properties).not.toHaveProperty('FilterPolicy');
  expect(Object.keys(Template.fromStack(stack).findResources('AWS::CloudWatch::Alarm')).join()).not.toContain('Unseen');
});

const tableOn = (type) => ({ headers: { type }, routes: [{ name: 'a', when: { type: 'a' }, to: 'a' }] });
const [ON_ATTRIBUTE, ON_BODY] = [tableOn('string'), tableOn({ type: 'string', from: 'body.order.type' })];
const ON_FLAT_BODY = tableOn({ type: 'string', from: 'body.kind' });
const IN_BODY = '{"order":{"type":"a"}}';

/** A message that both tables route, and one that only the deployed table does. */
async function expectDelivery({ publish, send, received }, table) {
  const both = '{"order":{"type":"a"},"both":true}';
  await publish({ type: 'a' }, both);
  await (table === ON_BODY ? send(undefined, IN_BODY) : publish({ type: 'a' }, '{}'));
  expect(new Set(bodies(await received('a')))).toEqual(new Set([both, table === ON_BODY ? IN_BODY : '{}']));
}

it.each([
  ['to the body', ON_ATTRIBUTE, ON_BODY],
  ['to attributes', ON_FLAT_BODY, ON_ATTRIBUTE],
])(
  'loses nothing when a destination moves %s, and SNS has applied only one of the two changes',
  async (_, from, to) => {
    const router = await testRouter(from);
    const delays = [0, 600_000];
    router.runtime.faults.policyDelayMs = () => delays.shift();
    await router.redeploy(to);
    expect(delays).toEqual([]);
    await expectDelivery(router, to);
  },
);

it.each([{}, { safetyNet: false }, { bodyFilters: false }])(
  'writes the scope of every subscription with %j',
  (props) => {
    const scopes = Object.values(subscriptionsOf(synth(ON_ATTRIBUTE, props))).map(({ Properties }) => Properties);
    expect(scopes).toMatchObject([
      { FilterPolicyScope: 'MessageAttributes' },
      { FilterPolicyScope: 'MessageAttributes' },
    ]);
  },
);

it('lets bodyFilters be set and removed again', async () => {
  const router = await testRouter(ON_ATTRIBUTE, { bodyFilters: true });
  await router.redeploy(ON_ATTRIBUTE, {});
  await expectDelivery(router, ON_ATTRIBUTE);
});

it('refuses to leave a nested policy in one deploy, and follows the documented steps to the body and back', async () => {
  const router = await testRouter(ON_ATTRIBUTE);
  router.runtime.faults.policyDelayMs = () => 600_000;
  const follow = async (...steps) => {
    for (const [table, props] of steps) {
      await router.redeploy(table, props);
      await expectDelivery(router, table);
    }
  };
  await follow([ON_BODY, { bodyFilters: false }], [ON_BODY, {}]);
  await expect(router.redeploy(ON_ATTRIBUTE)).rejects.toThrow(/rolled back: .*nested filter policy.*changing-scope/);
  await expectDelivery(router, ON_BODY);
  await follow([ON_BODY, { bodyFilters: false }], [ON_ATTRIBUTE, {}]);
});

it('finds no drift in a body policy, and delivers for a subscription whose scope was changed', async () => {
  const { runtime, sns, topicArn, url, send, received, count } = await testRouter(ON_FLAT_BODY, {
    settleTime: Duration.seconds(0),
  });
  await runtime.runSchedules();
  expect([count('Drifted'), count('DriftCheckFailed')]).toEqual([0, 0]);

  const { Subscriptions } = await sns.send(new ListSubscriptionsByTopicCommand({ TopicArn: topicArn }));
  const { SubscriptionArn } = Subscriptions.find(({ Endpoint }) => Endpoint.endsWith(url('a').split('/').at(-1)));
  const change = { SubscriptionArn, AttributeName: 'FilterPolicyScope', AttributeValue: 'MessageAttributes' };
  await sns.send(new SetSubscriptionAttributesCommand(change));
  await runtime.runSchedules();
  expect(count('Drifted')).toBe(1);
  await send(undefined, '{"kind":"a"}');
  expect(bodies(await received('a'))).toEqual(['{"kind":"a"}']);
});
