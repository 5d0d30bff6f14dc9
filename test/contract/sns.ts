import { batchOutcome, bodies, clause, number, outcome, text, texts } from './contract';

const LIMIT = 262_144;
const RAW = { RawMessageDelivery: 'true' };
const BODY = ' a+b &<\t\r\n"\\🎉';
const ATTRIBUTES = {
  text: text('é'),
  number: number('1.5'),
  bytes: { DataType: 'Binary', BinaryValue: Uint8Array.of(0, 255) },
};
const INVALID = 'InvalidParameterException';
const INVALID_VALUE = 'InvalidParameterValueException';

const publishing = (name, gives, ...message) =>
  clause(name, gives, async ({ topic }) => outcome((await topic()).publish(...message)));
const batching = (name, gives, entries) =>
  clause(name, gives, async ({ topic }) => batchOutcome((await topic()).publishBatch(entries)));
const raw = (name, attributes) =>
  clause(name, [[BODY, attributes]], async ({ topic }) => {
    const t = await topic();
    const q = await t.subscriber(RAW);
    await t.publishBatch([{ Message: BODY, MessageAttributes: attributes }]);
    return (await q.drain()).map(({ Body, MessageAttributes }) => [Body, MessageAttributes]);
  });
const subscribing = (name, policy) =>
  clause(name, INVALID, async ({ topic }) =>
    outcome((await topic()).subscriber({ FilterPolicy: JSON.stringify(policy) })),
  );

/** Starts from a raw subscription to the messages whose `a` is `x`. */
const subscribed = (name, gives, observe) =>
  clause(name, gives, async ({ sns, topic, queue }) => {
    const t = await topic();
    const q = await queue({ Policy: t.Policy });
    const { SubscriptionArn } = await t.subscribe(q, { ...RAW, FilterPolicy: '{"a":["x"]}' });
    const read = async () => (await sns.getSubscriptionAttributes({ SubscriptionArn })).Attributes;
    const set = (AttributeName, AttributeValue) =>
      sns.setSubscriptionAttributes({ SubscriptionArn, AttributeName, AttributeValue });
    return observe({ sns, t, q, SubscriptionArn, read, set });
  });

/** Publishes a message with each set of attributes, named by its key. Gives those that pass the policy. */
const filtering = (name, policy, messages, passing) =>
  clause(name, passing, async ({ topic }) => {
    const t = await topic();
    const q = await t.subscriber({ ...RAW, FilterPolicy: JSON.stringify(policy) });
    for (const [body, attributes] of Object.entries(messages)) await t.publish(body, attributes);
    return bodies(await q.drain());
  });
const strings = (...values) => Object.fromEntries(values.map((value) => [value, { a: text(value) }]));
const OTHER = { absent: { b: text('v') } };

export const SNS_CLAUSES = [
  raw('SNS delivers raw with body and attributes unchanged', { text: ATTRIBUTES.text, number: ATTRIBUTES.number }),
  raw('SNS delivers a Binary attribute raw', { bytes: ATTRIBUTES.bytes }),
  clause(
    'SNS wraps a message in an envelope',
    {
      head: ['Notification', BODY, 'subject', true, true, true],
      attributes: {
        text: { Type: 'String', Value: 'é' },
        number: { Type: 'Number', Value: '1.5' },
        bytes: { Type: 'Binary', Value: 'AP8=' },
      },
      outside: undefined,
    },
    async ({ topic }) => {
      const t = await topic();
      const q = await t.subscriber();
      const published = await t.publish(BODY, ATTRIBUTES, { Subject: 'subject' });
      const [{ Body, MessageAttributes: outside }] = await q.drain();
      const {
        Type,
        Message,
        Subject,
        MessageId,
        TopicArn,
        Timestamp,
        MessageAttributes: attributes,
      } = JSON.parse(Body);
      const same = [
        MessageId === published.MessageId,
        TopicArn === t.TopicArn,
        Timestamp === new Date(Timestamp).toISOString(),
      ];
      return { head: [Type, Message, Subject, ...same], attributes, outside };
    },
  ),
  clause('SNS delivers 11 attributes only in an envelope', [0, 1], async ({ topic }) => {
    const t = await topic();
    const queues = [await t.subscriber(RAW), await t.subscriber()];
    await t.publish('x', texts(11));
    return Promise.all(queues.map(async (q) => (await q.drain()).length));
  }),
  clause('SNS dead-letters what a queue policy does not allow', [[], ['x']], async ({ topic, queue }) => {
    const t = await topic();
    const [closed, dead] = [await queue(), await queue({ Policy: t.Policy })];
    await t.subscribe(closed, { ...RAW, RedrivePolicy: JSON.stringify({ deadLetterTargetArn: dead.arn }) });
    await t.publish('x');
    return [bodies(await closed.drain()), bodies(await dead.drain())];
  }),
  clause('SNS subscribes a queue once', [true, ['x']], async ({ topic, queue }) => {
    const t = await topic();
    const q = await queue({ Policy: t.Policy });
    const [first, second] = [await t.subscribe(q, RAW), await t.subscribe(q, RAW)];
    await t.publish('x');
    return [first.SubscriptionArn === second.SubscriptionArn, bodies(await q.drain())];
  }),
  clause('SNS refuses to subscribe a queue again with other attributes', INVALID, async ({ topic }) => {
    const t = await topic();
    return outcome(t.subscribe(await t.subscriber(), RAW));
  }),
  subscribed('SNS lists a subscription until it is deleted', [[true], []], async ({ sns, t, q, SubscriptionArn }) => {
    const list = async () =>
      (await sns.listSubscriptionsByTopic({ TopicArn: t.TopicArn })).Subscriptions.map(
        (each) => each.SubscriptionArn === SubscriptionArn && each.Endpoint === q.arn,
      );
    const before = await list();
    await sns.unsubscribe({ SubscriptionArn });
    return [before, await list()];
  }),
  subscribed('SNS describes a subscription', [{ a: ['x'] }, 'true', 'false'], async ({ read }) => {
    const { FilterPolicy, RawMessageDelivery, PendingConfirmation } = await read();
    return [JSON.parse(FilterPolicy), RawMessageDelivery, PendingConfirmation];
  }),
  subscribed('SNS changes one attribute of a subscription', [{ a: ['y'] }, 'true'], async ({ read, set }) => {
    await set('FilterPolicy', '{"a":["y"]}');
    const { FilterPolicy, RawMessageDelivery } = await read();
    return [JSON.parse(FilterPolicy), RawMessageDelivery];
  }),
  subscribing('SNS refuses a nested policy on attributes', { a: { b: ['x'] } }),
  clause('SNS filters on the body', ['{"a":[{"b":"x"}]}', '{"a":{"b":"x"}}'], async ({ topic }) => {
    const t = await topic();
    const q = await t.subscriber({ ...RAW, FilterPolicyScope: 'MessageBody', FilterPolicy: '{"a":{"b":["x"]}}' });
    for (const body of ['{"a":{"b":"x"}}', '{"a":[{"b":"x"}]}', '{"a":{"b":"y"}}', '{}', 'x']) await t.publish(body);
    return bodies(await q.drain()).sort();
  }),
  subscribed(
    'SNS takes a nested policy only in the body scope, and stays there while it has one',
    [INVALID, 'accepted', 'accepted', INVALID, 'MessageBody', 'accepted', 'accepted'],
    async ({ read, set }) => [
      await outcome(set('FilterPolicy', '{"a":{"b":["x"]}}')),
      await outcome(set('FilterPolicyScope', 'MessageBody')),
      await outcome(set('FilterPolicy', '{"a":{"b":["x"]}}')),
      await outcome(set('FilterPolicyScope', 'MessageAttributes')),
      (await read()).FilterPolicyScope,
      await outcome(set('FilterPolicy', '{"a":["x"]}')),
      await outcome(set('FilterPolicyScope', 'MessageAttributes')),
    ],
  ),
  subscribed('SNS refuses an unknown scope', INVALID, ({ set }) => outcome(set('FilterPolicyScope', 'Subject'))),
  subscribed('SNS refuses to set an unknown attribute', INVALID, ({ set }) => outcome(set('Colour', 'red'))),
  subscribed(
    'SNS neither finds nor feeds a deleted subscription',
    ['NotFoundException', 'NotFoundException', []],
    async ({ sns, t, q, SubscriptionArn, read, set }) => {
      await sns.unsubscribe({ SubscriptionArn });
      await t.publish('x', { a: text('x') });
      return [await outcome(read()), await outcome(set('RawMessageDelivery', 'false')), await q.drain()];
    },
  ),
  clause('SNS passes on the ids of a FIFO message, and drops its repeat', [['x', 'g', 'd']], async ({ topic }) => {
    const t = await topic({ FifoTopic: 'true' });
    const q = await t.subscriber(RAW, { FifoQueue: 'true' });
    await t.publishBatch(['x', 'y'].map((Message) => ({ Message, MessageGroupId: 'g', MessageDeduplicationId: 'd' })));
    return (await q.drain()).map(({ Body, Attributes }) => [
      Body,
      Attributes.MessageGroupId,
      Attributes.MessageDeduplicationId,
    ]);
  }),
  clause('SNS needs a group id on a FIFO topic', INVALID, async ({ topic }) =>
    outcome((await topic({ FifoTopic: 'true' })).publish('x', {}, { MessageDeduplicationId: 'd' })),
  ),

  publishing('SNS takes a message of 256 KiB', 'accepted', 'x'.repeat(LIMIT)),
  publishing('SNS refuses a body over 256 KiB', INVALID, 'x'.repeat(LIMIT + 1)),
  publishing('SNS counts attributes in the size', INVALID, 'x'.repeat(LIMIT), texts(1)),
  publishing('SNS refuses an empty attribute', INVALID_VALUE, 'x', { a: text('') }),
  publishing('SNS refuses a Number that is no number', INVALID_VALUE, 'x', { a: number('one') }),
  publishing('SNS takes a group id on a standard topic', 'accepted', 'x', {}, { MessageGroupId: 'g' }),
  publishing('SNS refuses a deduplication id on a standard topic', INVALID, 'x', {}, { MessageDeduplicationId: 'd' }),

  batching('SNS refuses a batch of 11', 'TooManyEntriesInBatchRequestException', Array(11).fill({})),
  batching('SNS refuses a repeated entry id', 'BatchEntryIdsNotDistinctException', [{}, { Id: 'e0' }]),
  batching(
    'SNS refuses a batch over 256 KiB',
    'BatchRequestTooLongException',
    Array(2).fill({ Message: 'x'.repeat(140_000) }),
  ),
  batching('SNS fails a whole batch for one bad attribute', INVALID_VALUE, [
    {},
    { MessageAttributes: { a: text('') } },
  ]),
  batching('SNS fails one entry for a bad subject', ['e0', 'InvalidParameter'], [{}, { Subject: 'x'.repeat(101) }]),

  subscribing('SNS refuses a policy with 6 keys', Object.fromEntries([...'abcdef'].map((key) => [key, ['v']]))),
  subscribing('SNS refuses a policy with 151 combinations', { a: Array.from({ length: 151 }, (_, at) => `v${at}`) }),

  filtering('SNS matches literals, with case', { a: ['x', 'y'] }, { ...strings('x', 'X', 'y', 'z'), ...OTHER }, [
    'x',
    'y',
  ]),
  filtering(
    'SNS matches prefix and suffix',
    { a: [{ prefix: 'a' }, { suffix: 'z' }] },
    strings('ab', 'ba', 'yz', 'zy'),
    ['ab', 'yz'],
  ),
  filtering('SNS matches ignoring case', { a: [{ 'equals-ignore-case': 'ab' }] }, strings('AB', 'abc'), ['AB']),
  filtering(
    'SNS matches anything but a list, where the key is present',
    { a: [{ 'anything-but': ['x', 'y'] }] },
    { ...strings('x', 'z'), ...OTHER },
    ['z'],
  ),
  filtering(
    'SNS matches an absent key, or anything but a prefix',
    { a: [{ exists: false }, { 'anything-but': { prefix: 'a' } }] },
    { ...strings('ab', 'ba'), ...OTHER },
    ['ba', 'absent'],
  ),
  filtering(
    'SNS matches a range',
    { a: [{ numeric: ['>=', 1, '<', 2] }] },
    Object.fromEntries(['0.5', '1', '1.5', '2'].map((value) => [value, { a: number(value) }])),
    ['1', '1.5'],
  ),
  filtering(
    'SNS matches either branch of $or',
    { $or: [{ a: ['x'] }, { b: ['v'] }] },
    { ...strings('x', 'y'), ...OTHER },
    ['x', 'absent'],
  ),
  filtering(
    'SNS does not take a Number for a String',
    { a: ['100'] },
    { text: { a: text('100') }, number: { a: number('100') } },
    ['text'],
  ),
  filtering('SNS hides a message with no attributes from every filter', { a: [{ exists: false }] }, { none: {} }, []),
  filtering(
    'SNS hides a message with a quote from every filter',
    { a: ['x'] },
    { quote: { a: text('x'), b: text('"') } },
    [],
  ),
];
