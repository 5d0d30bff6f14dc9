// A consumer that logs when each handler starts, and when each completion has been recorded.
const { appendFileSync } = require('node:fs');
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
    note('started', id);
    await sleep(2);
  },
});
