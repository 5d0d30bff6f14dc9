// The testing kit: the local runtime, addressed by CDK constructs.

import { randomUUID } from 'node:crypto';
import type { Resource, Stack } from 'aws-cdk-lib';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { SDK_SETTINGS } from '../local/lambda/in-process';
import type { Runtime } from '../local/runtime';
import { checkedAttributes } from '../local/sns/actions';
import { deploy, resolveToken } from './deploy';
import type { Logs } from './logs';
import { decode, encode } from './messages';
import { Monitor } from './monitor';
import type { LocalAws } from './types';

const TIMEOUT_SECONDS = 20;

export function localAws(runtime: Runtime, logs: Logs): LocalAws {
  let closed = false;
  let lastDeployed: Stack | undefined;
  const monitor = new Monitor(runtime, (line) => closed || logs.add(line));

  function checkOpen(): void {
    if (closed) throw new Error('The local runtime is closed.');
  }

  function find<Found>(
    all: ReadonlyMap<string, Found>,
    kind: string,
    construct: Pick<Resource, 'stack' | 'node'>,
    arn?: string,
  ) {
    checkOpen();
    if (!arn) throw new Error(`Give the ${kind}'s CDK construct.`);
    const found = all.get(resolveToken(runtime, arn, construct.stack));
    if (!found)
      throw new Error(`No deployed stack holds the ${kind} ${construct.node.path}. Deploy the one that creates it.`);
    return found;
  }
  const queueOf = (queue: IQueue) => find(runtime.queues, 'queue', queue, queue?.queueArn);

  return {
    endpoint: runtime.endpoint,
    clientConfig: { ...runtime.clientConfig, ...SDK_SETTINGS },
    skipped: () => runtime.stacks.skipped,
    logs: () => [...logs.lines],
    alarms: runtime.alarms,
    runSchedules: runtime.runSchedules,
    attach: (queue, handler) => runtime.attach(queueOf(queue), handler),
    messages: async (queue) => queueOf(queue).drain().map(decode),

    async deploy(stack, { parameters, ...values } = {}) {
      runtime.supply(values);
      const deployment = await deploy(runtime, stack, parameters);
      // On AWS the schedule has done this a minute later.
      await runtime.runChecks();
      lastDeployed = stack;
      return deployment;
    },

    async publish(topic, given) {
      const target = find(runtime.topics, 'topic', topic, topic?.topicArn);
      const message = encode(given);
      checkedAttributes(message.attributes);
      const deduplicationId = target.fifo
        ? (given.id ?? (target.contentDeduplication ? undefined : randomUUID()))
        : undefined;
      target.publish({ ...message, subject: given.subject, deduplicationId });
    },

    async idle({ timeoutSeconds = TIMEOUT_SECONDS } = {}) {
      checkOpen();
      await monitor.idle(timeoutSeconds);
    },

    metric({ namespace, metricName, dimensions = {} }) {
      const value = (text: string) => (lastDeployed ? resolveToken(runtime, text, lastDeployed) : text);
      const resolved = Object.entries(dimensions).map(([name, text]) => [name, value(text)]);
      return runtime.metrics.sum(value(namespace), metricName, Object.fromEntries(resolved));
    },

    async reset() {
      // A function that is still running may send more.
      await monitor.settle(TIMEOUT_SECONDS, () => {
        for (const queue of runtime.queues.values()) queue.drain();
      });
      for (const each of [...runtime.queues.values(), ...runtime.topics.values()]) each.forgetDuplicates();
      await runtime.clearTables();
      runtime.metrics.clear();
      logs.lines.length = 0;
      monitor.problems.clear();
    },

    close() {
      closed = true;
      return runtime.close();
    },
  };
}
