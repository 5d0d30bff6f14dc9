import { PublishCommand } from '@aws-sdk/client-sns';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { grantedClients, grantRoles } from './granted';
import { attributesOf } from './messages';
import { deployStack, receiveAll, testRuntime } from './runtime';

/**
 * Deploys a router on a fresh local runtime. `props` may be a function of the stack; `redeploy` updates it.
 * With `consumed`, a list of destinations, it also gives clients that have only the router's grants.
 */
export async function testRouter(definition, props = {}, { consumed, ...runtimeOptions } = {}) {
  const local = await testRuntime(runtimeOptions);
  const deploy = (definition, props) =>
    deployStack(local.runtime, (stack, app) => {
      const own = typeof props === 'function' ? props(stack, app) : props;
      const router = new ContentRouter(stack, 'Router', {
        routes: defineRoutes(definition),
        routerName: 'test',
        ...own,
      });
      return { router, roles: consumed && grantRoles(stack, router, consumed) };
    });
  let deployed = await deploy(definition, props);
  const topicArn = deployed.valueOf(deployed.router.topic.topicArn);
  const url = (name) =>
    deployed.valueOf((name === 'unmatched' ? deployed.router.unmatchedQueue : deployed.router.queue(name)).queueUrl);
  const send = (MessageAttributes, Message = 'body', more = {}) =>
    local.sns.send(new PublishCommand({ TopicArn: topicArn, Message, MessageAttributes, ...more }));

  return {
    ...local,
    ...(consumed && grantedClients(local.runtime, deployed.roles, deployed.valueOf)),
    topicArn,
    url,
    deadLettersOf: (name) => deployed.valueOf(deployed.router.queue(name).deadLetterQueue.queue.queueUrl),
    send,
    publish: (headers, body, more) => send(attributesOf(headers), body, more),
    redeploy: async (next, nextProps = props) => {
      deployed = await deploy(next, nextProps);
    },
    /** Waits for the router Lambda, then empties a destination's queue or `unmatched`. */
    received: async (name) => {
      await local.runtime.idle();
      return receiveAll(local.sqs, url(name));
    },
    count: (metric, Type) => local.runtime.metrics.sum('SnsRouter', metric, { Router: 'test', ...(Type && { Type }) }),
  };
}
