import { App, Stack } from 'aws-cdk-lib';
import { Annotations, Match, Template } from 'aws-cdk-lib/assertions';
import { Topic, TracingConfig } from 'aws-cdk-lib/aws-sns';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';

const routes = defineRoutes({ headers: { type: 'string' }, routes: [{ name: 'a', when: { type: 'a' }, to: 'a' }] });

function traced(propsOf) {
  const stack = new Stack(new App({ context: { 'aws:cdk:disable-asset-staging': true } }), 'Test');
  for (const [at, props] of propsOf(stack).entries()) new ContentRouter(stack, `R${at}`, { routes, ...props });
  const count = (type, Properties = {}) =>
    Object.keys(Template.fromStack(stack).findResources(type, { Properties })).length;
  return {
    topics: count('AWS::SNS::Topic', { TracingConfig: 'Active' }),
    functions: count('AWS::Lambda::Function', { TracingConfig: { Mode: 'Active' } }),
    policies: count('AWS::XRay::ResourcePolicy'),
    warnings: Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp('topicTracing')).length,
  };
}

it.each([
  ['nothing by default', () => [{}], [0, 0, 0, 0]],
  ['two routers with one resource policy', () => [{ tracing: true }, { tracing: true }], [2, 2, 1, 0]],
  ['with the resource policy of another stack', () => [{ tracing: { resourcePolicy: false } }], [1, 1, 0, 0]],
  ["no topic of the user's, and warns", (stack) => [{ tracing: true, topic: new Topic(stack, 'T') }], [0, 1, 0, 1]],
  [
    "the user's topic where it is active",
    (stack) => [{ tracing: true, topic: new Topic(stack, 'T', { tracingConfig: TracingConfig.ACTIVE }) }],
    [1, 1, 1, 0],
  ],
])('traces %s', (_name, propsOf, [topics, functions, policies, warnings]) => {
  expect(traced(propsOf)).toEqual({ topics, functions, policies, warnings });
});

it('turns tracing on only once the role may write to X-Ray', () => {
  const stack = new Stack(new App(), 'Test');
  new ContentRouter(stack, 'R', { routes, tracing: true });
  const { Resources } = Template.fromStack(stack).toJSON();
  const [grant] = Object.entries(Resources).find(
    ([, each]) => each.Type === 'AWS::IAM::Policy' && JSON.stringify(each).includes('xray:'),
  );
  expect(Object.values(Resources).find(({ Type }) => Type === 'AWS::Lambda::Function').DependsOn).toContain(grant);
});
