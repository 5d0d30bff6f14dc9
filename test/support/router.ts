import { rmSync } from 'node:fs';
import { inspect } from 'node:util';
import { PublishCommand } from '@aws-sdk/client-sns';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { resolveToken } from '../../lib/testing/deploy';
import { onFileFinished } from './file-end';
import { grantedClients, grantRoles } from './granted';
import { attributesOf } from './messages';
import { emptyStack, receiveAll, testRuntime } from './runtime';

const UNABRIDGED = { depth: null, maxArrayLength: null, maxStringLength: null, showHidden: true };
const stacks = new Map();

/** A file's tests share the synth of equal routers. A function may give something else each time, so it is not shared. */
function synthesized(definition, props, consumed) {
  const key = inspect([definition, props, consumed], UNABRIDGED);
  if (stacks.has(key) && !/Function|\[Getter|\[class /.test(key)) return stacks.get(key);
  const { app, stack, outdir } = emptyStack('Test');
  onFileFinished(() => {
    stacks.delete(key);
    rmSync(outdir, { recursive: true });
  });
  const own = typeof props === 'function' ? props(stack, app) : props;
  const router = new ContentRouter(stack, 'Router', { routes: defineRoutes(definition), routerName: 'test', ...own });
  const roles = consumed && grantRoles(stack, router, consumed);
  app.synth();
  stacks.set(key, { outdir, stack, router, roles });
  return stacks.get(key);
}

/**
 * Deploys a router on a fresh local runtime. `props` may be a function of the stack; `redeploy` updates it.
 * With `consumed`, a list of destinations, it also gives clients that have only the router's grants.
 */
export async function testRouter(definition, props = {}, { consumed, ...runtimeOptions } = {}) {
  const local = await testRuntime(runtimeOptions);
  const deploy = async (definition, props) => {
    const { outdir, stack, ...built } = synthesized(definition, props, consumed);
    await local.runtime.deploy(outdir, 'Test');
    return { ...built, valueOf: (token) => resolveToken(local.runtime, token, stack) };
  };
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
