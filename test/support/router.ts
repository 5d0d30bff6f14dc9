import { PublishCommand } from '@aws-sdk/client-sns';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { attributesOf } from './messages';
import { deployStack, receiveAll, testRuntime } from './runtime';

/** Deploys a router on a fresh local runtime. `props` may be a function of the stack; `redeploy` updates it. */
export async function testRouter(definition, props = {}, runtimeOptions = {}) {
  const local = await testRuntime(runtimeOptions);
  const deploy = (definition, props) =>
    deployStack(local.runtime, (stack, app) => ({
      router: new ContentRouter(stack, 'Router', {
        routes: defineRoutes(definition),
        routerName: 'test',
        ...(typeof props === 'function' ? props(stack, app) : props),
      }),
    }));
  let deployed = await deploy(definition, props);
  const topicArn = deployed.valueOf(deployed.router.topic.topicArn);
  const url = (name) =>
    deployed.valueOf((name === 'unmatched' ? deployed.router.unmatchedQueue : deployed.router.queue(name)).queueUrl);
  const send = (MessageAttributes, Message = 'body', more = {}) =>
    local.sns.send(new PublishCommand({ TopicArn: topicArn, Message, MessageAttributes, ...more }));

  return {
    ...local,
    topicArn,
    url,
    send,
    publish: (headers, body, more) => send(attributesOf(headers), body, more),
    redeploy: async (next, nextProps = props) => {
      deployed = await deploy(next, nextProps);
    },
    /** Waits for the function, then empties a destination's queue or `unmatched`. */
    received: async (name) => {
      await local.runtime.idle();
      return receiveAll(local.sqs, url(name));
    },
    count: (metric, Type) => local.runtime.metrics.sum('SnsRouter', metric, { Router: 'test', ...(Type && { Type }) }),
  };
}
