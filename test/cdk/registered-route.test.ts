import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter, RegisteredRoute } from '../../lib/cdk';
import { wildcardsIn } from '../support/templates';

const headers = { type: 'string', n: 'number' };
const URL = 'https://sqs.eu-west-1.amazonaws.com/111111111111/q';
const newStack = () =>
  new Stack(new App({ context: { 'aws:cdk:disable-asset-staging': true } }), 'Team', {
    env: { account: '111111111111', region: 'eu-west-1' },
  });
const claim = (stack, props, id = 'Refunds') =>
  new RegisteredRoute(stack, id, {
    path: '/shop/claims',
    headers,
    when: { type: 'refunded' },
    queue: Queue.fromQueueAttributes(stack, `${id}Queue`, {
      queueArn: props.arn ?? 'arn:aws:sqs:eu-west-1:111111111111:q',
      queueUrl: URL,
    }),
    ...props,
  });
const resources = (stack, type) => Object.values(Template.fromStack(stack).findResources(type));

it('writes the documented parameter, with no braces that Parameter Store refuses', () => {
  const stack = newStack();
  claim(stack, { priority: 10, when: { type: '{{{a}}}' } });
  const [{ Properties }] = resources(stack, 'AWS::SSM::Parameter');
  expect(Properties.Name).toMatch(/^\/shop\/claims\/Team-Refunds-?\w{8}$/);
  expect(Properties.Value).not.toContain('{{');
  expect(JSON.parse(Properties.Value)).toEqual({ v: 1, when: { type: '{{{a}}}' }, queueUrl: URL, priority: 10 });
});

it("admits only its account's role with the path's tag, once for all claims on a queue", () => {
  const stack = newStack();
  const queue = new Queue(stack, 'Queue');
  for (const id of ['A', 'B']) claim(stack, { queue }, id);
  const [{ Properties }] = resources(stack, 'AWS::SQS::QueuePolicy');
  const StringEquals = { 'aws:PrincipalAccount': '111111111111', 'aws:PrincipalTag/sns-router:claims': '/shop/claims' };
  expect(Properties.PolicyDocument.Statement).toMatchObject([
    { Action: 'sqs:SendMessage', Condition: { StringEquals } },
  ]);
});

it.each([
  [{ path: 'shop' }, /Give a path such as/],
  [{ path: '/shop/' }, /Give a path such as/],
  [{ path: '/aws/claims' }, /AWS reserves/],
  [{ name: 'a/b' }, /name is "a\/b"/],
  [{ priority: 1.5 }, /whole number/],
  [{ when: { typ: 'a' } }, /Unknown header/],
  [{ when: { n: { gt: 2, lt: 1 } } }, /can never match/],
  [{ when: { type: 'x'.repeat(4000) } }, /limit is 4096/],
  [{ arn: 'arn:aws:sqs:us-east-1:111111111111:q' }, /another account or region/],
])('refuses at synth what the router would ignore (%#)', (props, error) => {
  expect(() => claim(newStack(), props)).toThrow(error);
});

it('gives the router no further wildcard grant and no batch window, and a router without claims nothing', () => {
  const [claimed, plain] = [{ path: '/shop/claims' }, undefined].map((registeredRoutes) => {
    const stack = newStack();
    new ContentRouter(stack, 'Router', { routes: defineRoutes({ headers, routes: [] }), registeredRoutes });
    return stack;
  });
  expect(wildcardsIn(claimed)).toEqual(wildcardsIn(plain));
  expect(resources(claimed, 'AWS::Lambda::EventSourceMapping')[0].Properties.MaximumBatchingWindowInSeconds).toBe(0);
  expect(JSON.stringify(Template.fromStack(plain).toJSON())).not.toMatch(/claim/i);
});
