// biome-ignore-all lint/suspicious/noTemplateCurlyInString: CloudFormation's own syntax
import { describe, expect, it } from 'vitest';
import { auditSubscriptions } from '../../lib/analysis/audit/audit';
import { subscriptionsIn } from '../../lib/analysis/audit/template-subscriptions';
import { parseTemplateYaml } from '../../lib/aws/template-yaml';
import { onShortStack } from '../support/call-stack';

const HERE = '${AWS::Region}:${AWS::AccountId}';
const HEAD = `
Parameters:
  Env: { Type: String, Default: live }
  Team: { Type: String }
  Given: { Type: String }
  Stored: { Type: 'AWS::SSM::Parameter::Value<String>', Default: live }
Conditions: { Either: !Equals [!Ref Env, live] }
Mappings: { Names: { live: { topic: live-loans } } }
Resources:
  Loans: { Type: AWS::SNS::Topic, Properties: { TopicName: !Sub '\${Env}-loans' } }
  Fines: { Type: AWS::SNS::Topic }
  Holds: { Type: AWS::SNS::Topic, Properties: { TopicName: !Join [-, [!Ref Team, holds]] } }
  Desk: { Type: AWS::SQS::Queue, Properties: { QueueName: desk } }
`;
const read = (...lines) =>
  subscriptionsIn([{ name: '', template: parseTemplateYaml(HEAD + lines.map((line) => `  ${line}\n`).join('')) }]);
const audit = (...lines) => auditSubscriptions(read(...lines), 50);
/** Of two equal keys the last wins, so `more` may give another endpoint. */
const sub = (name, topic, more = '') =>
  `${name}: { Type: AWS::SNS::Subscription, Properties: { TopicArn: ${topic}, Protocol: email, Endpoint: ${name}@example.com, ${more} } }`;
const BOOKS = 'FilterPolicy: { kind: [book] }';
const FILMS = 'FilterPolicy: { kind: [film] }';

it('reads scalars and repeated keys as CloudFormation does', () => {
  const text = 'a: 1\na: [yes, NO, on, Off, Y, n, 2031-05-06, ., e5, 012345678901, 010, 1_000, 1.5, 0, !Ref no]';
  expect(parseTemplateYaml(text)).toEqual({
    a: [true, false, true, false, 'Y', 'n', '2031-05-06', '.', 'e5', '012345678901', 8, 1000, 1.5, 0, { Ref: 'no' }],
  });
  expect(parseTemplateYaml("- [-, '[-,]', -]")).toEqual([['-', '[-,]', '-']]);
  expect(parseTemplateYaml('a: &a { b: 1, c: 1 }\rd: { <<: *a, c: 2 }').d).toEqual({ b: 1, c: 2 });
});

it('gives a subscription as plain data', () => {
  const fields = `Protocol: sqs, Endpoint: !GetAtt Desk.Arn, RawMessageDelivery: 'true', FilterPolicyScope: MessageBody`;
  expect(read(sub('S', '!Ref Loans', `${fields}, ${BOOKS}`)).subscriptions).toEqual([
    {
      name: 'S',
      topic: 'Loans',
      possibleTopics: [],
      protocol: 'sqs',
      endpoint: `arn:aws:sqs:${HERE}:desk`,
      queueName: 'desk',
      policy: { kind: ['book'] },
      scope: 'MessageBody',
      rawDelivery: true,
      source: { stack: '', logicalId: 'S', type: 'AWS::SNS::Subscription' },
    },
  ]);
});

it('says so where a subscription names no topic', () => {
  expect(audit(sub('S', 'null')).unjudged).toEqual([{ name: 'S', why: expect.stringContaining('no topic') }]);
});

describe('one topic', () => {
  it.each([
    ['Loans', '!GetAtt Loans.TopicArn'],
    ['Loans', '!GetAtt [Loans, TopicArn]'],
    ['Loans', "!Sub '${Loans}'"],
    ['Loans', "!Sub ['${it}', { it: !Ref Loans }]"],
    ['Loans', "'arn:aws:sns:eu-west-1:123456789012:live-loans'"],
    ['Loans', `!Sub 'arn:\${AWS::Partition}:sns:${HERE}:\${Env}-loans'`],
    ['Loans', "!Join [':', ['arn:aws:sns', !Ref 'AWS::Region', 123456789012, !FindInMap [Names, !Ref Env, topic]]]"],
    ['Loans', '!Select [1, [!Ref Fines, !Ref Loans]]'],
    ['Loans', "!If [Either, !Ref Loans, !Sub '${Loans.TopicArn}']"],
    ['Fines', `!Sub 'arn:aws:sns:${HERE}:\${Fines.TopicName}'`],
    ['Fines', `!Sub ['arn:aws:sns:${HERE}:\${it}', { it: !Select [5, !Split [':', !Ref Fines]] }]`],
    ['Holds', `!Sub 'arn:aws:sns:${HERE}:\${Team}-holds'`],
  ])('is %s when written %s', (topic, spelling) => {
    const found = audit(sub('Some', `!Ref ${topic}`, BOOKS), sub('All', spelling));
    expect(found).toMatchObject({ ok: true, complete: true, counts: { topics: 1 }, gaps: [] });
  });

  it.each([
    ['Loans', '!Ref Given'],
    ['Loans', `!Sub 'arn:aws:sns:${HERE}:\${Stored}-loans'`],
    ['Holds', "'arn:aws:sns:eu-west-1:123456789012:north-holds'"],
    ['Fines', '!If [Either, !Ref Loans, !Ref Fines]'],
  ])('may be %s when written %s, so the gap is not sure', (topic, spelling) => {
    const found = audit(sub('Some', `!Ref ${topic}`, BOOKS), sub('All', spelling));
    expect(found).toMatchObject({ ok: true, complete: false, gaps: [{ topic, unless: ['All'] }] });
  });

  it.each([
    ['!Ref Fines', '!Ref Given'],
    ['!Ref Holds', '!Ref Loans'],
    ['!Ref Holds', "'arn:aws:sns:eu-west-1:123456789012:north-fees'"],
    ["'arn:aws:sns:eu-west-2:123456789012:fees'", "'arn:aws:sns:eu-west-1:123456789012:fees'"],
  ])('cannot be both %s and %s', (one, other) => {
    expect(audit(sub('Some', one, BOOKS), sub('All', other))).toMatchObject({ ok: false, gaps: [{ unless: [] }] });
  });
});

describe('one endpoint', () => {
  const refused = (...lines) => audit(...lines).refused.map(({ subscription }) => subscription);
  const toDesk = (more) => sub('First', '!Ref Loans', `Protocol: sqs, Endpoint: !GetAtt Desk.Arn, ${more}`);
  const again = (more, endpoint = '!GetAtt Desk.Arn') =>
    sub('Second', '!Ref Loans', `Protocol: sqs, Endpoint: ${endpoint}, ${more}`);
  const sam = (more = '') =>
    `Clerk: { Type: AWS::Serverless::Function, Properties: { Events: {
      A: { Type: SNS, Properties: { Topic: !Ref Loans, ${BOOKS}, ${more} } },
      B: { Type: SNS, Properties: { Topic: !Ref Loans, ${FILMS}, ${more} } } } } }`;

  it.each(['!GetAtt [Desk, Arn]', "!Sub '${Desk.Arn}'", "'arn:aws:sqs:eu-west-1:123456789012:desk'"])(
    'cannot have a second policy as %s',
    (endpoint) => expect(refused(toDesk(BOOKS), again(FILMS, endpoint))).toEqual(['Second']),
  );

  it('may repeat its policy in another spelling, but not change its scope or raw delivery', () => {
    const policy = 'FilterPolicy: { a: [1], b: [2] }';
    expect(refused(toDesk(policy), again(`FilterPolicy: !Sub '{"b":[2],"a":[1]}'`))).toEqual([]);
    expect(refused(toDesk(policy), again(`${policy}, FilterPolicyScope: MessageBody`))).toEqual(['Second']);
    expect(refused(toDesk(policy), again(`${policy}, RawMessageDelivery: yes`))).toEqual(['Second']);
  });

  it('is shared by the events of a SAM function, unless each has a queue of its own', () => {
    expect(refused(sam())).toEqual(['Clerk/B']);
    expect(refused(sam('SqsSubscription: true'))).toEqual([]);
    expect(refused(sam('SqsSubscription: { QueueArn: !GetAtt Desk.Arn }'))).toEqual(['Clerk/B']);
  });
});

it('refuses a scope that SNS does not have, and takes AWS::NoValue for no filter', () => {
  const found = audit(
    sub('Typo', '!Ref Loans', `FilterPolicyScope: messagebody, ${BOOKS}`),
    sub('All', '!Ref Loans', 'FilterPolicy: !Ref AWS::NoValue'),
  );
  expect(found.refused).toEqual([{ subscription: 'Typo', problems: [expect.stringContaining('"messagebody"')] }]);
  expect(found.unfiltered).toEqual(['All']);
});

describe('what only a deploy shows', () => {
  const custom = (properties) => `X: { Type: Custom::Step, Properties: { ServiceToken: t, ${properties} } }`;
  const loop = (type) => `Fn::ForEach::X: [It, [a, b], { 'R\${It}': { Type: '${type}' } }]`;

  it.each([
    loop('AWS::SNS::Subscription'),
    'Fn::Transform: { Name: AWS::Include }',
    'X: { Type: Town::Library::Desk::MODULE }',
    'X: { Type: AWS::Serverless::Function, Properties: { Events: { Fn::Transform: {} } } }',
    custom('Topic: !Ref Fines'),
    sub('X', '!Ref Fines', 'FilterPolicy: { kind: [!Ref Env] }'),
    sub('X', '!Ref Fines', "FilterPolicy: { ip: [{ cidr: '::ffff:10.0.0.0/104' }] }"),
  ])('may fill a gap: %s', (resource) => {
    const found = audit(sub('Some', '!Ref Fines', BOOKS), resource);
    expect(found).toMatchObject({ ok: true, complete: false, gaps: [{ unless: { length: 1 } }] });
  });

  it.each([loop('AWS::S3::Bucket'), custom('Topic: !Ref Loans')])('leaves a gap sure: %s', (resource) => {
    expect(audit(sub('Some', '!Ref Fines', BOOKS), resource).ok).toBe(false);
  });

  it.each([
    custom('Target: !Ref All'),
    custom(`Call: !Sub '{"arn":"\${All.Arn}"}'`),
    custom('Topic: !Ref Fines, Attribute: FilterPolicy'),
    '\nTransform: [Shorthand]',
  ])('may give a subscription a filter: %s', (resource) => {
    const { unfiltered, unjudged } = audit(sub('All', '!Ref Fines'), resource);
    expect(unfiltered).toEqual([]);
    expect(unjudged.map(({ name }) => name)).toContain('All');
  });

  it.each([
    "!Sub '${Knot}${Knot}'",
    "!Sub '${Knot}'",
    '!Ref Knot',
    '!GetAtt Knot.TopicName',
    '!Join [-, [!Ref Knot, !Ref Knot]]',
  ])('includes a name that refers to itself, as %s', (name) => {
    const knot = `Knot: { Type: AWS::SNS::Topic, Properties: { TopicName: ${name} } }`;
    expect(onShortStack(() => audit(knot, sub('All', '!Ref Knot'))).counts).toEqual({ topics: 1, subscriptions: 1 });
  });
});
