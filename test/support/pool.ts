import { fork } from 'node:child_process';
import { join } from 'node:path';
import { ListQueuesCommand } from '@aws-sdk/client-sqs';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { onTestFinished } from 'vitest';
import { WorkerPool } from '../../lib/cdk';
import { createWorker } from '../../lib/workers';
import { Pool } from '../../lib/workers/pool';
import { startRequester } from '../../lib/workers/requester';
import { depthOf } from './queues';
import { deployStack, testRuntime } from './runtime';

/** A deployed pool. Its requesters and workers have only the rights that the construct grants. */
export async function testPool(propsOf = () => ({})) {
  const local = await testRuntime();
  const { runtime, sqs } = local;
  const {
    pool,
    roles,
    valueOf: resolve,
  } = await deployStack(runtime, (stack) => {
    const pool = new WorkerPool(stack, 'Pool', { services: ['echo', 'add'], poolName: 'test', ...propsOf(stack) });
    const roles = ['Client', 'Worker'].map((id) => new Role(stack, id, { assumedBy: new AccountRootPrincipal() }));
    pool.grantRequest(roles[0]);
    pool.grantServe(roles[1]);
    return { pool, roles };
  });
  const address = resolve(pool.address);
  const [asClient, asWorker] = roles.map(({ roleArn }) => ({
    ...runtime.clientConfig,
    credentials: runtime.credentialsFor(resolve(roleArn)),
  }));
  const [counts, errors, stops] = [[], [], []];
  onTestFinished(async () => void (await Promise.all(stops.map((stop) => stop()))));
  const options = {
    pool: address,
    onCount: (...count) => counts.push(count.join(' ')),
    onError: (e) => errors.push(e),
  };
  const { queues, replyPrefix, topicArn, tableName } = JSON.parse(address);

  return {
    ...local,
    pool,
    resolve,
    address,
    topicArn,
    tableName,
    replyPrefix,
    asClient,
    asWorker,
    counts,
    errors,
    depth: () => depthOf(sqs, queues.echo),
    deadLetters: () => depthOf(sqs, resolve(pool.router.queue('echo').deadLetterQueue.queue.queueUrl)),
    replyQueues: async () => (await sqs.send(new ListQueuesCommand({ QueueNamePrefix: replyPrefix }))).QueueUrls ?? [],
    requester() {
      // A local queue can be used at once.
      const requester = startRequester(new Pool({ ...options, aws: asClient }), 0);
      stops.push(() => requester.close());
      return requester;
    },
    serve(service, handler, serveOptions) {
      const worker = createWorker({ ...options, aws: asWorker });
      stops.push(() => worker.stop());
      return worker.serve(service, handler, serveOptions);
    },
    forkWorker() {
      const { endpoint: AWS_ENDPOINT_URL, credentials } = asWorker;
      const env = { ...process.env, AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID: credentials.accessKeyId };
      const child = fork(join(__dirname, '../workers/fragile-worker.js'), [address], { env, execArgv: [] });
      onTestFinished(() => void child.kill('SIGKILL'));
      return child;
    },
  };
}

/** Holds back the next call of this kind. */
export function holdNext(runtime, action, until) {
  let calls = 0;
  runtime.faults.call = (call) => (call.action === action && calls++ === 0 ? until() : undefined);
}
