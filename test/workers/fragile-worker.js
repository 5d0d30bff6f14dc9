// A worker that dies of the request "poison", and hangs on "hang".
const { createWorker } = require('sns-router/workers');

const handler = (body) => {
  if (body === 'poison') process.kill(process.pid, 'SIGKILL');
  if (body !== 'hang') return body;
  process.send('hanging');
  return new Promise(() => {});
};
createWorker({ pool: process.argv[2] }).serve('echo', handler, { leaseSeconds: 2 });
