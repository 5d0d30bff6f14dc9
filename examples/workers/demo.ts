// `npm run demo:workers`: runs the example stack on this machine, with 3 clients and 4 worker processes, and kills two
// workers in mid-request. Clients and workers have only the rights that the construct grants.

import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createRequester, type PoolOptions } from 'sns-router/workers';
import { print, printJson } from '../../lib/cli/terminal/output';
import { runLocally } from '../local';
import { priceOf, type Services } from './services';
import { WorkersStack } from './stack';

const [REQUESTS, CLIENTS, WORKERS, IN_FLIGHT] = [2000, 3, 4, 40];
/** After this many starts, the worker that has just started one is killed. */
const KILLS_AT = [500, 1000];

interface Tally {
  answered: number;
  wrong: number;
}

interface Kills {
  workersKilled: number;
  /** For each request that a kill cut short, the time until another worker started it. */
  readonly recoveries: number[];
}

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { json: { type: 'boolean' } } });
  const { runtime, stack, resolve } = await runLocally((app) => new WorkersStack(app, 'SnsRouterWorkers'));
  const pool = resolve(stack.pool.address);
  const { accessKeyId } = runtime.credentialsFor(resolve(stack.workerRole.roleArn));
  const env = { ...process.env, POOL: pool, AWS_ACCESS_KEY_ID: accessKeyId };
  const workers = Array.from({ length: WORKERS }, () => fork(join(__dirname, 'worker.ts'), { env }));
  try {
    print(`${CLIENTS} clients send ${REQUESTS} requests to ${WORKERS} workers, on a local stand-in for AWS.`);
    const kills = killSome(workers);
    const tally = { answered: 0, wrong: 0 };
    const aws = { credentials: runtime.credentialsFor(resolve(stack.clientRole.roleArn)) };
    await Promise.all(Array.from({ length: CLIENTS }, (_, client) => ask(client, { pool, aws }, tally)));

    const { workersKilled, recoveries } = kills;
    const recoveryMs = Math.round(Math.max(0, ...recoveries));
    print(
      `${tally.answered} of ${REQUESTS} were answered, ${tally.wrong} wrongly.`,
      `The kills cut ${recoveries.length} requests short. The last was with another worker after ${recoveryMs} ms.`,
    );
    if (values.json) printJson({ requests: REQUESTS, ...tally, workersKilled, recoveryMs });
    if (tally.answered < REQUESTS || tally.wrong > 0 || recoveries.length === 0) process.exitCode = 1;
  } finally {
    for (const worker of workers) worker.kill('SIGKILL');
    await runtime.close();
  }
}

async function ask(client: number, options: PoolOptions, tally: Tally): Promise<void> {
  const requester = createRequester<Services>(options);
  const numbers = Array.from({ length: REQUESTS }, (_, number) => number)
    .filter((number) => number % CLIENTS === client)
    .values();
  const work = async (): Promise<void> => {
    for (const number of numbers) {
      const grams = number * 37;
      const reply = await requester
        .request('quote', { client, number, grams }, { timeout: 60_000 })
        .catch(console.error);
      if (!reply) continue;
      tally.answered++;
      if (reply.client !== client || reply.number !== number || reply.cents !== priceOf(grams)) tally.wrong++;
    }
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, work));
  await requester.close();
}

function killSome(workers: readonly ChildProcess[]): Kills {
  const kills: Kills = { workersKilled: 0, recoveries: [] };
  const holders = new Map<unknown, ChildProcess>();
  const killedAt = new Map<ChildProcess | undefined, number>();
  for (const worker of workers) {
    worker.on('message', (id) => {
      const since = killedAt.get(holders.get(id));
      if (since !== undefined) kills.recoveries.push(performance.now() - since);
      holders.set(id, worker);
      if (worker.killed || holders.size < (KILLS_AT[killedAt.size] ?? Number.POSITIVE_INFINITY)) return;
      killedAt.set(worker, performance.now());
      worker.kill('SIGKILL');
      print(`Killed worker ${workers.indexOf(worker) + 1} in mid-request.`);
    });
    worker.on('exit', (_, signal) => {
      if (signal === 'SIGKILL') kills.workersKilled++;
    });
  }
  return kills;
}

main().catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
