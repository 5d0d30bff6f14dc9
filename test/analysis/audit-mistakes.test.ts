// biome-ignore-all lint/suspicious/noTemplateCurlyInString: CloudFormation's own syntax
import { expect, it } from 'vitest';
import { auditSubscriptions } from '../../lib/analysis/audit/audit';
import { subscriptionsIn } from '../../lib/analysis/audit/template-subscriptions';
import { parseTemplateYaml } from '../../lib/aws/template-yaml';
import { runCommand, tempFile } from '../support/command';

const SOUND = `
Transform: AWS::Serverless-2016-10-31
Parameters: { Env: { Type: String, Default: live } }
Conditions: { IsLive: !Equals [!Ref Env, live] }
Mappings: { Names: { live: { queue: desk } } }
Resources:
  Loans:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: !Sub '\${Env}-loans'
      Subscription: [{ Protocol: email, Endpoint: a@example.com }]
  Desk: { Type: AWS::SQS::Queue, Properties: { QueueName: !FindInMap [Names, live, queue] } }
  Books:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref Loans
      Protocol: sqs
      Endpoint: !GetAtt Desk.Arn
      RawMessageDelivery: true
      FilterPolicyScope: MessageBody
      FilterPolicy: { kind: [book] }
  Clerk:
    Type: AWS::Serverless::Function
    Properties:
      AutoPublishAlias: live
      Events:
        Films: { Type: SNS, Properties: { Topic: !GetAtt Loans.TopicArn, FilterPolicy: { kind: [film] } } }
Outputs:
  Loans: { Value: !Sub '\${Loans}', Export: { Name: loans-topic } }
`;
const stackOf = (text, name = '') => ({ name, template: parseTemplateYaml(text) });
const auditOf = (...stacks) => auditSubscriptions(subscriptionsIn(stacks), 50);
function edited(from, to) {
  expect(SOUND).toContain(from);
  return SOUND.replace(from, () => to);
}
const TOPIC = 'TopicArn: !Ref Loans';
const ENDPOINT = 'Endpoint: !GetAtt Desk.Arn';

it.each([
  ['Protocol: sqs', 'Protocol: sqs.', 'Books', 'Protocol is "sqs."'],
  ['Protocol: email', 'Protocol: mail', 'Loans[0]', 'Protocol is "mail"'],
  ['      Protocol: sqs\n', '', 'Books', 'It has no Protocol'],
  ['Protocol: sqs', 'Protocol: lambda', 'Books', 'no ARN of lambda'],
  [TOPIC, 'TopicArn: !Ref LOANS', 'Books', 'no resource or parameter "LOANS". Did you mean "Loans"?'],
  [TOPIC, 'TopicArn: Loans', 'Books', 'Refer to "Loans" with Ref'],
  [TOPIC, 'TopicArn: !Ref Desk', 'Books', 'no ARN of sns'],
  [TOPIC, 'TopicArn: !GetAtt Loans.Arn', 'Books', '"Loans" has no attribute "Arn"'],
  [TOPIC, 'TopicArn: !GetAtt Loans.TopicName', 'Books', 'no ARN of sns'],
  [TOPIC, 'TopicArn: !Reff Loans', 'Books', 'no function "Fn::Reff"'],
  [TOPIC, 'TopicArn: { ref: Loans }', 'Books', 'Give text, or a function'],
  [TOPIC, "TopicArn: '${Loans}'", 'Books', 'Put it in Fn::Sub'],
  [TOPIC, "TopicArn: !Sub ['${tpic}', { topic: !Ref Loans }]", 'Books', 'Did you mean "topic"?'],
  [TOPIC, "TopicArn: !Sub 'arn:aws:sns:${AWS::Regoin}:1:x'", 'Books', 'Did you mean "AWS::Region"?'],
  [TOPIC, 'TopicArn: !If [IsLife, !Ref Loans, !Ref Loans]', 'Books', 'no condition "IsLife"'],
  [TOPIC, 'TopicARN: !Ref Loans', 'Books', 'Did you mean "TopicArn"?'],
  [ENDPOINT, 'Endpoint: !GetAtt Dsek.Arn', 'Books', 'no resource "Dsek". Did you mean "Desk"?'],
  [ENDPOINT, 'Endpoint: !GetAtt [Desk, ARN]', 'Books', 'Did you mean "Arn"?'],
  [ENDPOINT, 'Endpoint: !Ref Desk', 'Books', 'gives no ARN'],
  ['RawMessageDelivery: true', 'RawMessageDelivery: ture', 'Books', 'Give true or false'],
  ['FilterPolicy: { kind: [book] }', 'FilterPolcy: { kind: [book] }', 'Books', 'Did you mean "FilterPolicy"?'],
  ['      FilterPolicy: { kind: [book] }', '    FilterPolicy: {}', 'Books', 'no resource attribute "FilterPolicy"'],
  ['[book]', '[!Ref Kind]', 'Books', 'no resource or parameter "Kind"'],
  ['  Books:\n', '  Books:\n    Condition: Live\n', 'Books', 'no condition "Live"'],
  ['SNS::Subscription', 'SNS::Subscripton', 'Books', 'Did you mean "AWS::SNS::Subscription"?'],
  ['Type: AWS::SNS::Subscription', 'type: AWS::SNS::Subscription', 'Books', 'It has no Type'],
  ['      Subscription:', '      Subscriptions:', 'Loans', 'Did you mean "Subscription"?'],
  ['example.com }', 'example.com, FilterPolicy: { a: [b] } }', 'Loans[0]', 'make it an AWS::SNS::Subscription'],
  ['${Env}-loans', '${Evn}-loans', 'Loans', 'Did you mean "Env"?'],
  ['[Names, live, queue]', '[Name, live, queue]', 'Desk', 'no mapping "Name"'],
  ['[Names, live, queue]', '[Names, live, queu]', 'Desk', 'no key "queu"'],
  ['Mappings:', 'Mapings:', 'Desk', 'Its section "Mapings"'],
  ['Events:', 'Event:', 'Clerk', 'Did you mean "Events"?'],
  ['Type: SNS', 'Type: Sns', 'Clerk', 'Write "SNS"'],
  ['Topic: !GetAtt', 'TopicArn: !GetAtt', 'Clerk/Films', 'no property "TopicArn"'],
  ['[film] }', '[film] }, SqsSubscription: { QueueARN: x }', 'Clerk/Films', 'Did you mean "QueueArn"?'],
  ["'${Loans}', Export", "'${Loan}', Export", 'Outputs/Loans', 'Did you mean "Loans"?'],
])('names %j written as %j', (from, to, name, problem) => {
  expect(auditOf(stackOf(edited(from, to)))).toMatchObject({
    ok: false,
    counts: { topics: 1 },
    mistakes: [{ name, problems: [expect.stringContaining(problem)] }],
  });
});

it.each([
  [TOPIC, TOPIC],
  ['Protocol: sqs', 'Protocol: !Ref Env'],
  [TOPIC, "TopicArn: '{{resolve:ssm:topic}}'"],
  [TOPIC, 'TopicArn: !ImportValue loans-topic'],
  ['[book]', "[!Sub '${!kept}']"],
  [`sqs\n      ${ENDPOINT}`, 'lambda\n      Endpoint: !Ref Clerk.Alias'],
  ["'${Loans}', Export", "'${ClerkRole.Arn} ${ServerlessRestApi} ${Clerk.Version}', Export"],
  ['Outputs:', '  Jobs: { Type: AWS::PCS::Queue }\n  Rule: { Type: AWS::SNS::TopicPolicy }\nOutputs:'],
  ['Outputs:', '  Fn::ForEach::Q: [It, [a], { Q: { Type: AWS::SQS::Queue } }]\nOutputs:\n  Q: { Value: !Ref Qa }'],
])('finds no mistake where %j is %j', (from, to) => {
  expect(auditOf(stackOf(edited(from, to))).mistakes).toEqual([]);
});

it('names a parameter or an output that a nested stack lacks', () => {
  const parent = stackOf(`Resources:
    Inner: { Type: AWS::CloudFormation::Stack, Properties: { Parameters: { Evn: test } } }
    All:
      Type: AWS::SNS::Subscription
      Properties: { TopicArn: !GetAtt Inner.Outputs.Loan, Protocol: email, Endpoint: b@example.com }`);
  expect(auditOf(parent, { ...stackOf(SOUND, 'Inner'), parent: [parent, 'Inner'] }).mistakes).toEqual([
    { name: 'Inner', problems: ['Its template has no parameter "Evn". Did you mean "Env"?'] },
    { name: 'All', problems: ['The stack "Inner" has no output "Loan". Did you mean "Loans"?'] },
  ]);
});

it.each([
  ['!ImportValue loan-topic', 'loans-topic'],
  ['arn:aws:sns:eu-west-1:123456789012:live-loan', 'live-loans'],
])('asks whether %s, which may be declared elsewhere, is misspelt', (topic, meant) => {
  expect(auditOf(stackOf(edited(TOPIC, `TopicArn: ${topic}`)))).toMatchObject({
    mistakes: [],
    unjudged: [{ name: 'Books', why: expect.stringContaining(`Did you mean "${meant}"?`) }],
  });
});

it.each([
  [TOPIC, 'TopicArn: !Ref LOANS', '"LOANS"'],
  ['FilterPolicy: { kind: [book] }', 'FilterPolcy: { kind: [book] }', '"FilterPolcy"'],
  ['SNS::Subscription', 'SNS::Subscripton', 'Subscripton"'],
  ['MessageBody', 'Messagebody', '"Messagebody"'],
])('has audit fail, and import leave the subscription out, where %j is %j', async (from, to, cause) => {
  const file = tempFile('template.yaml', edited(from, to));
  const [audit, imported] = [await runCommand(['audit', file]), await runCommand(['import', file])];
  expect([audit.status, imported.status]).toEqual([1, 1]);
  expect(audit.stdout).toMatch(new RegExp(`(template|refuse)\\n  Books\\n    .*${cause}`));
  expect(imported.stderr).toMatch(new RegExp(`^Not imported: Books: .*${cause}`));
  expect(JSON.parse(imported.stdout).routes.map(({ to }) => to)).not.toContain('desk');
});
