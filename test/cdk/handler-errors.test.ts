import { App, NestedStack, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';

const routesTo = (names) =>
  defineRoutes({ headers: { type: 'string' }, routes: names.map((to) => ({ name: to, when: { type: to }, to })) });
const roleIn = (stack) => new Role(stack, 'Reader', { assumedBy: new AccountRootPrincipal() });
const documentsIn = (stack, type) =>
  Object.values(Template.fromStack(stack).findResources(type)).map(({ Properties }) => Properties.PolicyDocument);
const putIn = (stack) =>
  documentsIn(stack, 'AWS::IAM::Policy')[0].Statement.find(({ Action }) => Action === 'dynamodb:PutItem');

it("names the table in other stacks with no reference, so a consumer's stack may come before the router's", () => {
  const app = new App();
  const [team, shop] = [new Stack(app, 'Team'), new Stack(app, 'Shop')];
  const queue = new Queue(team, 'Own');
  const router = new ContentRouter(shop, 'Router', {
    routes: routesTo(['own', 'made']),
    destinations: { own: { queue } },
  });
  router.grantConsume('own', roleIn(team));
  const nested = new NestedStack(shop, 'Consumers');
  router.grantConsume('made', roleIn(nested));

  const { Tags } = Object.values(Template.fromStack(team).findResources('AWS::SQS::Queue'))[0].Properties;
  expect(Tags).toEqual([{ Key: 'sns-router:errors', Value: expect.stringMatching(/^Shop-SnsRouter-\w{8}\/own$/) }]);
  expect(JSON.stringify(putIn(team).Resource)).toContain(`:table/${Tags[0].Value.replace('/own', '"')}`);
  expect(team.dependencies).toEqual([]);
  expect(JSON.stringify(putIn(nested).Resource)).toContain('AWSStackName');
});

it("grants an imported router's consumer the table that the attributes name", () => {
  const stack = new Stack(new App(), 'Team');
  ContentRouter.fromContentRouterAttributes(stack, 'Router', {
    topicArn: 'arn:aws:sns:eu-west-1:111111111111:orders',
    queueArns: { work: 'arn:aws:sqs:eu-west-1:111111111111:work' },
    stateTableName: 'state',
  }).grantConsume('work', roleIn(stack));
  const { Resource, Condition } = putIn(stack);
  expect(JSON.stringify(Resource)).toContain(':dynamodb:eu-west-1:111111111111:table/state"');
  expect(Condition).toEqual({ 'ForAllValues:StringEquals': { 'dynamodb:LeadingKeys': ['errors#work'] } });
});

it.each([
  [200, true],
  [180, false],
])("fits a role that consumes %i queues into IAM's limits (minimizePolicies: %s)", (count, minimize) => {
  const stack = new Stack(new App({ context: { '@aws-cdk/aws-iam:minimizePolicies': minimize } }), 'Team');
  const names = Array.from({ length: count }, (_, at) => `destination-${at}`);
  const router = ContentRouter.fromContentRouterAttributes(stack, 'Router', {
    topicArn: 'arn:aws:sns:eu-west-1:111111111111:orders',
    queueArns: Object.fromEntries(
      names.map((name) => [name, `arn:aws:sqs:eu-west-1:111111111111:${name.padEnd(80, 'x')}`]),
    ),
    stateTableName: 'Shop-SnsRouter-12345678',
  });
  const role = roleIn(stack);
  for (const name of names) router.grantConsume(name, role);
  const [inline, managed] = ['AWS::IAM::Policy', 'AWS::IAM::ManagedPolicy'].map((type) =>
    documentsIn(stack, type).map((document) => JSON.stringify(document)),
  );
  expect(inline.join('').length).toBeLessThanOrEqual(10_240);
  expect(managed.length).toBeLessThanOrEqual(10);
  expect(Math.max(...managed.map(({ length }) => length))).toBeLessThanOrEqual(6144);
  expect([inline, managed].join().match(/errors#/g)).toHaveLength(count);
});
