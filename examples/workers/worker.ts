// A worker process. POOL is the stack's Address output.

import { setTimeout as sleep } from 'node:timers/promises';
import { createWorker } from 'sns-router/workers';
import { priceOf, type Services } from './services';

const worker = createWorker<Services>({ pool: process.env.POOL ?? '' });

worker.serve('ping', () => 'pong');
worker.serve(
  'quote',
  async ({ client, number, grams }, { id }) => {
    // The demo watches which process has which request.
    process.send?.(id);
    await sleep(50);
    return { client, number, cents: priceOf(grams) };
  },
  { concurrency: 8 },
);

process.once('SIGTERM', () => worker.stop());
process.once('disconnect', () => worker.stop());
