import { App, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Alias, Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { propertiesIn, resourcesIn, warningsIn, wildcardsIn } from '../support/templates';

const A = { name: 'a', when: { type: 'a' }, to: 'alpha' };
const B = { name: 'b', when: { type: { prefix: 'b' } }, to: 'beta' };
const ARN = 'arn:aws:sqs:us-east-1:111111111111:theirs';
const tableOf = (routes, more = {}) => defineRoutes({ headers: { type: 'string' }, routes, ...more });
const many = (length) =>
  Array.from({ length }, (_, at) => ({ name: `r${at}`, when: { type: `t${at}` }, to: `queue-${at}` }));

function build(props = () => ({}), routes = [A, B], stackProps = {}) {
  const stack = new Stack(new App(), 'Shop', stackProps);
  const router = new ContentRouter(stack, 'Router', { routes: tableOf(routes), ...props(stack) });
  return { stack, router };
}
const synth = (...args) => Template.fromStack(build(...args).stack);
const ofType = (template, type) => Object.entries(template.findResources(`AWS::${type}`));
it('draws no empty graph for a table with no routes', () => {
  const dashboard = (routes) => JSON.stringify(ofType(synth(undefined, routes), 'CloudWatch::Dashboard'));
  expect([[A], []].map((routes) => dashboard(routes).includes('Traffic by destination'))).toEqual([true, false]);
});

describe('defaults', () => {
  const { stack } = build();
  const template = Template.fromStack(stack);

  it('name the plan parameter after its stack and logical id, so that nothing else restarts its history', () => {
    const parameters = ofType(template, 'SSM::Parameter');
    expect(parameters).toHaveLength(1);
    for (const [id, { Properties }] of parameters) {
      expect(Properties.Name).toEqual({ 'Fn::Join': ['', ['/sns-router/', { Ref: 'AWS::StackName' }, `/${id}`]] });
    }
  });

  it('encrypt and retain every queue for 14 days, behind exactly one policy that enforces TLS', () => {
    const queues = resourcesIn(stack, 'SQS::Queue');
    expect(queues).toHaveLength(11);
    for (const [id, queue] of queues) {
      expect(queue).toMatchObject({
        DeletionPolicy: 'Retain',
        UpdateReplacePolicy: 'Retain',
        Properties: { SqsManagedSseEnabled: true, MessageRetentionPeriod: 1_209_600 },
      });
      const policies = resourcesIn(stack, 'SQS::QueuePolicy').filter(([, each]) =>
        each.Properties.Queues.some(({ Ref }) => Ref === id),
      );
      expect(policies).toHaveLength(1);
      expect(policies[0][1].Properties.PolicyDocument.Statement).toContainEqual(
        expect.objectContaining({ Effect: 'Deny', Resource: { 'Fn::GetAtt': [id, 'Arn'] } }),
      );
    }
  });

  it('make each subscription wait for the router Lambda and for the policies of its queue and its DLQ', () => {
    const [[lambda]] = ofType(template, 'Lambda::Function');
    const subscriptions = ofType(template, 'SNS::Subscription');
    expect(subscriptions).toHaveLength(3);
    for (const [, { DependsOn, Properties }] of subscriptions) {
      const queues = [Properties.Endpoint, Properties.RedrivePolicy.deadLetterTargetArn].map(
        (arn) => arn['Fn::GetAtt'][0],
      );
      const allowed = DependsOn.flatMap((id) => template.toJSON().Resources[id].Properties.Queues ?? []).map(
        ({ Ref }) => Ref,
      );
      expect(allowed).toEqual(expect.arrayContaining(queues));
      expect(DependsOn).toContain(lambda);
    }
    const [, fallback] = subscriptions.find(([id]) => id.includes('Fallback'));
    expect(fallback.DependsOn.filter((id) => subscriptions.some(([other]) => other === id))).toHaveLength(2);
  });

  it('give the router Lambda a wildcard only to count retired queues, and a log group that expires', () => {
    expect(wildcardsIn(stack)).toMatchObject([{ Action: 'sqs:GetQueueAttributes' }]);
    expect(propertiesIn(stack, 'Logs::LogGroup')).toMatchObject([{ RetentionInDays: 30 }]);
    template.hasResourceProperties('AWS::Lambda::Function', { Runtime: 'nodejs24.x', Architectures: ['arm64'] });
  });

  it('let the router Lambda subscribe its fallback queue and no other, and begin the check after all subscriptions', () => {
    const { Statement } = ofType(template, 'IAM::Policy')[0][1].Properties.PolicyDocument;
    const fallback = ofType(template, 'SQS::Queue').find(([id]) => id.includes('FallbackQueue'))[0];
    expect(Statement.filter(({ Action }) => Action.includes('sns:Subscribe'))).toMatchObject([
      { Condition: { StringEquals: { 'sns:Endpoint': { 'Fn::GetAtt': [fallback, 'Arn'] } } } },
    ]);
    const [, verifier] = ofType(template, 'CloudFormation::Stack').find(([id]) => id.includes('Verifier'));
    expect(verifier.DependsOn).toEqual(expect.arrayContaining(ofType(template, 'SNS::Subscription').map(([id]) => id)));
  });

  it('put no cap on the instances', () => {
    expect(propertiesIn(stack, 'Lambda::EventSourceMapping').map(({ ScalingConfig }) => ScalingConfig)).toEqual([
      undefined,
      undefined,
    ]);
  });

  it('put each resource in the same place, whatever else the stack holds and in whatever order', () => {
    const placesWith = (before, after) => {
      const crowded = new Stack(new App(), 'Shop');
      for (let at = 0; at < before; at++) new Queue(crowded, `Before${at}`);
      const router = new ContentRouter(crowded, 'Router', { routes: tableOf([A, B]) });
      for (let at = 0; at < after; at++) new Queue(crowded, `After${at}`);
      return router.node.findAll().map(({ node }) => node.path);
    };
    expect([placesWith(400, 0), placesWith(0, 400)]).toEqual([placesWith(0, 0), placesWith(0, 0)]);
  });

  it('take large batches only where the router Lambda has no routes of its own', () => {
    const mapping = (each) => ofType(each, 'Lambda::EventSourceMapping')[0][1].Properties;
    expect(mapping(template)).toMatchObject({ BatchSize: 1000, FunctionResponseTypes: ['ReportBatchItemFailures'] });
    expect(mapping(synth(undefined, [{ ...A, when: { type: { regex: 'a' } } }]))).toMatchObject({
      BatchSize: 10,
      MaximumBatchingWindowInSeconds: 0,
    });
  });

  it('watch every queue for expiry, and every dead-letter queue for messages', () => {
    const passed = Object.assign(
      {},
      ...propertiesIn(stack, 'CloudFormation::Stack').map(({ Parameters }) => Parameters),
    );
    const alarms = propertiesIn(stack, 'CloudWatch::Alarm').map((alarm) =>
      JSON.stringify(alarm, (_, value) => passed[value?.Ref] ?? value),
    );
    const watched = (id, metric) => alarms.some((alarm) => alarm.includes(id) && alarm.includes(metric));
    for (const [id] of ofType(template, 'SQS::Queue')) {
      expect(watched(id, 'ApproximateAgeOfOldestMessage')).toBe(true);
      expect(watched(id, 'ApproximateNumberOfMessagesVisible')).toBe(/DeadLetters|Unmatched/.test(id));
    }
  });

  it('give the same template for the same table', () => {
    expect(synth().toJSON()).toEqual(template.toJSON());
  });

  it('keep every logical id when routes are reordered or added', () => {
    const changed = synth(undefined, [{ name: 'new', when: { type: 'n' }, to: 'aaa' }, B, A]).toJSON();
    expect(Object.keys(changed.Resources)).toEqual(expect.arrayContaining(Object.keys(template.toJSON().Resources)));
  });
});

describe('members and options', () => {
  it('grant publishing and consuming, with the use of the key', () => {
    const { stack, router } = build((stack) => ({ encryptionKey: new Key(stack, 'Key') }));
    const actions = (grant) => {
      const role = new Role(stack, `Role${stack.node.children.length}`, { assumedBy: new AccountRootPrincipal() });
      grant(role);
      return JSON.stringify(stack.resolve(role.node.findChild('DefaultPolicy').document));
    };
    expect(actions((role) => router.grantPublish(role))).toMatch(/sns:Publish.*kms:GenerateDataKey/);
    expect(actions((role) => router.grantConsume('beta', role))).toMatch(
      /sqs:ReceiveMessage.*TobetaQueue.*kms:Decrypt/,
    );
    expect(() => router.queue('betta')).toThrow(/Did you mean "beta"/);
  });

  it('name the metric by the path, and spell a type as the router Lambda does', () => {
    const { router } = build();
    expect(router.metricUnroutable()).toMatchObject({
      namespace: 'SnsRouter',
      metricName: 'Unroutable',
      dimensions: { Router: 'Shop/Router' },
    });
    expect(router.metricUnroutable('é').dimensions).toEqual({ Router: 'Shop/Router', Type: '\\u00e9' });
  });

  it('apply the options of a destination, and switch alarms off', () => {
    const template = synth(() => ({
      alarms: false,
      removalPolicy: RemovalPolicy.DESTROY,
      destinations: { alpha: { maxReceiveCount: 9, queueProps: { visibilityTimeout: Duration.minutes(2) } } },
    }));
    template.hasResource('AWS::SQS::Queue', {
      DeletionPolicy: 'Delete',
      Properties: { VisibilityTimeout: 120, RedrivePolicy: { maxReceiveCount: 9 } },
    });
    template.resourceCountIs('AWS::CloudWatch::Alarm', 0);
  });

  it('make no cycle of one key on your own topic and the queues', () => {
    const template = synth((stack) => {
      const key = new Key(stack, 'Key');
      return { encryptionKey: key, topic: new Topic(stack, 'Topic', { masterKey: key }) };
    });
    expect(JSON.stringify(ofType(template, 'KMS::Key'))).toContain('sns.amazonaws.com');
  });

  it('fit 50 destinations in a stack', () => {
    const template = synth((stack) => ({ alarmTopic: new Topic(stack, 'Pager'), safetyNet: false }), many(50)).toJSON();
    expect(Object.keys(template.Resources).length).toBeLessThan(450);
    expect(JSON.stringify(template, null, 1).length).toBeLessThan(800_000);
  });
});

describe('at synth', () => {
  it('warns of an imported queue, topic or key with the statement to add, and writes no policy on them', () => {
    const { stack } = build((stack) => ({
      topic: Topic.fromTopicArn(stack, 'Topic', ARN.replace('sqs', 'sns')),
      alarmTopic: Topic.fromTopicArn(stack, 'Pager', `${ARN.replace('sqs', 'sns')}-pager`),
      encryptionKey: Key.fromKeyArn(stack, 'Key', 'arn:aws:kms:us-east-1:111111111111:key/k'),
      destinations: { alpha: { queue: Queue.fromQueueArn(stack, 'Theirs', ARN) } },
    }));
    expect(warningsIn(stack)).toEqual(
      expect.arrayContaining(
        [
          /Theirs is imported.*sqs:SendMessage.*sns.amazonaws.com/,
          /Pager is imported.*cloudwatch.amazonaws.com/,
          /Key is imported.*kms:Decrypt/,
        ].map((pattern) => expect.stringMatching(pattern)),
      ),
    );
    const template = Template.fromStack(stack);
    template.resourceCountIs('AWS::SNS::TopicPolicy', 0);
    expect(JSON.stringify(ofType(template, 'SQS::QueuePolicy'))).not.toContain(ARN);
  });

  it('warns that a queue in another account must allow the router Lambda too', () => {
    const theirs = (stack) => ({ destinations: { alpha: { queue: Queue.fromQueueArn(stack, 'Theirs', ARN) } } });
    const { stack } = build(theirs, [A], { env: { account: '222222222222', region: 'us-east-1' } });
    expect(warningsIn(stack)).toContainEqual(expect.stringMatching(/Theirs is imported.*<RouterRoleArn/));
    expect(warningsIn(stack)).toContainEqual(expect.stringMatching(/"alpha" .* must confirm the subscription/));
  });

  it('refuses a topic in another region', () => {
    const theirs = (stack) => ({ topic: Topic.fromTopicArn(stack, 'Topic', ARN.replace('sqs', 'sns')) });
    expect(() => build(theirs, [A], { env: { region: 'eu-west-1' } })).toThrow('a stack in us-east-1');
  });

  it('warns of a topic that deduplicates by body', () => {
    const { stack } = build((stack) => ({
      topic: new Topic(stack, 'T', { fifo: true, contentBasedDeduplication: true }),
    }));
    expect(warningsIn(stack)).toEqual([expect.stringMatching(/body alone/)]);
  });

  it('warns of a dead route, and still makes its queue', () => {
    const { stack, router } = build(undefined, [B, { name: 'late', when: { type: 'b1' }, to: 'late' }]);
    expect(warningsIn(stack)).toEqual([expect.stringMatching(/"late" can never match.*by "b"/)]);
    expect(router.queue('late')).toBeInstanceOf(Queue);
  });

  const alpha = (options) => ({ destinations: { alpha: options } });
  it.each([
    ['a FIFO queue on a standard topic', (s) => alpha({ queue: new Queue(s, 'Q', { fifo: true }) }), /fifo: true/],
    ['the same through queueProps', () => alpha({ queueProps: { fifo: true } }), /fifo: true/],
    [
      'a queue on the AWS-managed key',
      (s) => alpha({ queue: new Queue(s, 'Q', { encryption: QueueEncryption.KMS_MANAGED }) }),
      /SQS_MANAGED/,
    ],
    [
      'the same through queueProps',
      () => alpha({ queueProps: { encryption: QueueEncryption.KMS_MANAGED } }),
      /SQS_MANAGED/,
    ],
    [
      'the AWS-managed key by its alias',
      (s) => ({ encryptionKey: Alias.fromAliasName(s, 'K', 'alias/aws/sqs') }),
      /your own key/,
    ],
    [
      'an alarm topic on the AWS-managed key',
      (s) => ({ alarmTopic: new Topic(s, 'T', { masterKey: Alias.fromAliasName(s, 'K', 'alias/aws/sns') }) }),
      /CloudWatch may not use/,
    ],
    ['an unknown destination', () => ({ destinations: { alpah: {} } }), /Did you mean "alpha"/],
    ['fifo against the topic', (s) => ({ fifo: true, topic: new Topic(s, 'T') }), /topic is standard/],
    [
      'one queue for two destinations',
      (s) => ({
        destinations: {
          alpha: { queue: Queue.fromQueueArn(s, 'A', ARN) },
          beta: { queue: Queue.fromQueueArn(s, 'B', ARN) },
        },
      }),
      /same queue/,
    ],
    [
      'a cycle through an unnamed topic',
      (s) => ({ topic: new Topic(s, 'T'), ...alpha({ queue: new Queue(new Stack(s.node.root, 'Other'), 'Q') }) }),
      /topicName/,
    ],
    ['a test with no routesFile', () => ({ routes: tableOf([{ ...A, test: () => true }]) }), /Set routesFile/],
    [
      'a routesFile with another table',
      () => ({ routes: tableOf([{ ...A, test: () => true }]), routesFile: 'examples/orders/routes.ts' }),
      /is not the table/,
    ],
    [
      'a routesFile that imports the CDK',
      () => ({ routes: tableOf([{ ...A, test: () => true }]), routesFile: 'examples/orders/stack.ts' }),
      /a file of its own/,
    ],
    [
      'a failed example',
      () => ({ routes: tableOf([A], { examples: [{ headers: { type: 'a' }, to: [] }] }) }),
      /goes to alpha/,
    ],
    ['more resources than a stack holds', () => ({ routes: tableOf(many(70)) }), /AWS allows 500.*group/],
    ['more policies than a topic holds', () => ({ routes: tableOf(many(201)) }), /201 destinations.*[Ss]plit/],
  ])('refuses %s, and names the fix', (_, props, message) => {
    expect(() => synth(props)).toThrow(message);
  });
});
