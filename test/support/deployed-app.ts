// An app on the local runtime, and `diff` of its next version against it.

import { rmSync } from 'node:fs';
import { SNS } from '@aws-sdk/client-sns';
import * as cdk from 'aws-cdk-lib';
import { expect, onTestFinished } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { resolveToken } from '../../lib/testing/deploy';
import { runCommand } from './command';
import { attributesOf } from './messages';
import { deploysIn, runLines } from './printed-steps';
import { emptyStack, receiveAll, testRuntime } from './runtime';

export const HEADERS = {
  type: 'string',
  nested: { type: 'string', from: 'body.order.type' },
  flat: { type: 'string', from: 'body.kind' },
};
/** Each destination takes the value `x` of one header. Only the headers in use are declared. */
export function tableOf(headerByDestination, value = 'x') {
  const used = ['type', ...Object.values(headerByDestination)];
  return {
    headers: Object.fromEntries(used.map((name) => [name, HEADERS[name]])),
    routes: Object.entries(headerByDestination).map(([to, header]) => ({
      name: to,
      when: { [header]: value },
      to,
      continue: true,
    })),
  };
}
export const PLAIN = tableOf({ a: 'type' });

/** An app is a function of a stack and of what a step asks. It gives its routers. */
export const routerApp =
  (table, props = {}, id = 'R') =>
  (stack, step) => [
    new ContentRouter(stack, id, {
      routes: defineRoutes(table),
      routerName: id,
      ...{ alarms: false, dashboard: false },
      ...(typeof props === 'function' ? props(stack, step) : props),
      ...step.props?.[id],
    }),
  ];
export const together =
  (...apps) =>
  (stack, step) =>
    apps.flatMap((app) => app(stack, step));

export async function deployed(old) {
  const local = await testRuntime();
  const { runtime, sqs } = local;
  const sns = new SNS(runtime.clientConfig);
  function synth(app, step = {}) {
    const { app: root, stack, outdir } = emptyStack('Shop');
    onTestFinished(() => rmSync(outdir, { recursive: true }));
    const routers = app(stack, step);
    runLines(cdk, stack, step.lines ?? []);
    if (step.failsLast) {
      const earlier = stack.node.children;
      new cdk.aws_ssm.StringParameter(stack, 'Last', { stringValue: 'x'.repeat(5000) }).node.addDependency(...earlier);
    }
    root.synth();
    return { outdir, stack, routers };
  }
  const current = {};
  async function deploy(app, step) {
    const next = synth(app, step);
    await runtime.deploy(next.outdir, 'Shop');
    Object.assign(current, next);
  }
  const run = (path, ...more) => runCommand(['diff', path, '--stack', 'Shop', '--endpoint', runtime.endpoint, ...more]);
  const resolve = (token) => resolveToken(runtime, token, current.stack);
  const topicArn = () => resolve(current.routers[0].topic.topicArn);
  await deploy(old);

  return {
    ...local,
    sns,
    deploy,
    run,
    resolve,
    topicArn,
    queue: (name) => current.routers[0].queue(name),
    diff: (app, ...more) => run(synth(app).outdir, ...more),
    async json(app) {
      const { status, stdout, stderr } = await run(synth(app).outdir, '--json');
      expect(stderr).toBe('');
      const result = JSON.parse(stdout);
      return { status, ...result, codes: result.obstacles.map(({ code }) => code) };
    },

    /** Makes the printed deploys. `diff` must pass each, and each must survive a rollback. Gives their number. */
    async follow(next, afterEach = () => {}) {
      const { status, stdout } = await run(synth(next).outdir);
      expect(status).toBe(1);
      const steps = deploysIn(stdout);
      for (const step of steps) {
        const app = step.app === 'old' ? old : next;
        expect(await run(synth(app, step).outdir), stdout).toMatchObject({ status: 0 });
        // A deploy that only adds scopes is the one that cannot be rolled back.
        if (!(step.app === 'old' && step.lines.join().includes('Aspects')))
          await expect(deploy(app, { ...step, failsLast: true })).rejects.toThrow(/failed at Last.* was rolled back/);
        await deploy(app, step);
        await afterEach(step);
      }
      return steps.length;
    },

    /** Publishes a message that every header matches, and gives the destinations that got it. */
    async reached(...names) {
      const Message = '{"order":{"type":"x"},"kind":"x"}';
      await sns.publish({ TopicArn: topicArn(), Message, MessageAttributes: attributesOf({ type: 'x' }) });
      await runtime.runChecks();
      await runtime.idle();
      const got = [];
      for (const name of names)
        if ((await receiveAll(sqs, resolve(current.routers[0].queue(name).queueUrl))).length > 0) got.push(name);
      return got;
    },
  };
}
