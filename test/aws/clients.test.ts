import { once } from 'node:events';
import { createServer } from 'node:http';
import { ListQueuesCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect, it, onTestFinished } from 'vitest';
import { createClient } from '../../lib/aws/clients';

it.each([
  ['never starts', () => {}],
  ['stalls after its headers', (response) => response.writeHead(200, { 'content-length': 500 }).write(' ')],
])('ends a call whose reply %s', async (_, answer) => {
  const server = createServer((_, response) => answer(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  const sqs = createClient(SQSClient, { endpoint, maxAttempts: 1, timeoutMillis: 300 });
  const { name } = await sqs.send(new ListQueuesCommand()).catch((error) => error);
  expect(name).toBe('TimeoutError');
});
