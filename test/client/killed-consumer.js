// A consumer that logs when each handler starts, and when each completion has been recorded.
const { appendFileSync, readFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { consume, dynamoDbStore } = require('sns-router/client');

const [queueUrl, tableName, log] = process.argv.slice(2);
const note = (what, id) => appendFileSync(log, `${what} ${id} ${process.pid}\n`);
const store = dynamoDbStore({ tableName });

consume({
  queueUrl,
  concurrency: 20,
  leaseSeconds: 8,
  idempotency: {
    ...store,
    async complete(key, ...rest) {
      const kept = await store.complete(key, ...rest);
      if (kept) note('recorded', key.split('#')[1]);
      return kept;
    },
  },
  async handler({ id }) {
    // The first run of m0 lasts until its process is killed, so that some run is certain to be cut short.
    const hangs = id === 'm0' && !readFileSync(log, 'utf8').includes('started m0 ');
    note('started', id);
    await sleep(hangs ? 600_000 : 2);
  },
});
