// A function starts and ends as it does in Lambda's runtime, which changed with Node.js 24.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { Lambda } from '@aws-sdk/client-lambda';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { buildSync } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { sqsEvent } from '../../lib/testing';
import { asset, startKit } from '../support/kit';

async function deployed(version, files, { handler = 'index.handler', environment = {} } = {}) {
  const { aws } = await startKit();
  const stack = new Stack(new App(), 'Shop');
  const fn = new LambdaFunction(stack, 'Function', {
    runtime: Runtime[`NODEJS_${version}_X`],
    code: asset(typeof files === 'string' ? { 'index.js': files } : files),
    timeout: Duration.seconds(20),
    handler,
    environment,
  });
  const FunctionName = (await aws.deploy(stack)).resolve(fn.functionName);
  const lambda = new Lambda(aws.clientConfig);
  async function invoke(event = {}) {
    const { Payload, FunctionError } = await lambda.invoke({ FunctionName, Payload: JSON.stringify(event) });
    const reply = JSON.parse(Payload.transformToString());
    return FunctionError ? reply.errorType : reply;
  }
  return { aws, invoke };
}

const OK = 'async () => "ok"';

it.each([
  [22, 'a callback', 'exports.handler = (event, context, done) => done(null, "ok")', 'ok'],
  [22, "a callback's error", 'exports.handler = (event, context, done) => done(new RangeError("no"))', 'RangeError'],
  [22, 'context.succeed', 'exports.handler = (event, context) => context.succeed("ok")', 'ok'],
  [22, 'a plain return', 'exports.handler = () => "lost"', null],
  [24, 'a plain return', 'exports.handler = () => "ok"', 'ok'],
  [24, 'a callback', 'exports.handler = (event, context, done) => done()', 'Runtime.CallbackHandlerDeprecated'],
  [24, 'context.succeed', 'exports.handler = async (event, context) => context.succeed("ok")', 'TypeError'],
  [24, 'a promise that never settles', 'exports.handler = () => new Promise(() => {})', 'Runtime.NodeJsExit'],
  [24, 'a syntax error', 'exports.handler = (', 'Runtime.UserCodeSyntaxError'],
  [24, 'a missing package', 'require("left-out")', 'Runtime.ImportModuleError'],
  [24, 'a missing export', `exports.other = ${OK}`, 'Runtime.HandlerNotFound'],
  [
    24,
    'require in an ES module',
    { 'index.mjs': `require("node:fs"); export const handler = ${OK}` },
    'ReferenceError',
  ],
  [24, 'export in a CommonJS file', `export const handler = ${OK}`, 'Runtime.UserCodeSyntaxError'],
  [
    22,
    'await in a package of ES modules',
    { 'package.json': '{"type":"module"}', 'index.js': `await 0; export const handler = ${OK}` },
    'ok',
  ],
  [
    22,
    'a handler in the default export',
    { 'index.mjs': `export default { handler: ${OK} }` },
    'Runtime.HandlerNotFound',
  ],
  [24, 'a handler in the default export', { 'index.mjs': `export default { handler: ${OK} }` }, 'ok'],
  [
    24,
    'a rejection that nobody handles',
    'exports.handler = () => new Promise((done) => (Promise.reject("x"), setTimeout(done, 5000)))',
    'Runtime.UnhandledPromiseRejection',
  ],
])('on Node.js %i, ends as Lambda does after %s', async (version, _name, files, outcome) => {
  expect(await (await deployed(version, files)).invoke()).toBe(outcome);
});

it('finds a nested export in a folder, and gives it the context', async () => {
  const files = { 'src/app.cjs': 'exports.api = { run: async (event, context) => context }' };
  const { invoke } = await deployed(24, files, { handler: 'src/app.api.run' });
  expect(await invoke()).toEqual({
    functionName: expect.stringMatching(/^Shop-Function/),
    functionVersion: '$LATEST',
    memoryLimitInMB: '128',
    logGroupName: expect.stringMatching(/^\/aws\/lambda\/Shop-Function/),
    logStreamName: 'local',
    invokedFunctionArn: expect.stringMatching(/:function:Shop-Function/),
    awsRequestId: expect.any(String),
  });
});

it('loads a consumer that is bundled as an ES module', async () => {
  const contents = `import { sqsHandler } from 'sns-router/client';
    export const handler = sqsHandler({ reportBatchItemFailures: true, handler: ({ body }) => console.log(body) });`;
  const options = { bundle: true, write: false, format: 'esm', platform: 'node', external: ['@aws-sdk/*'] };
  const [{ text }] = buildSync({ stdin: { contents, resolveDir: '.' }, ...options }).outputFiles;
  const { aws, invoke } = await deployed(24, { 'index.mjs': text });
  expect(await invoke(sqsEvent([{ body: 'paid' }]))).toEqual({ batchItemFailures: [] });
  expect(aws.logs()).toContainEqual(expect.stringMatching(/ paid$/));
});

it('freezes work that a handler did not await, until the next invocation', async () => {
  const { aws, invoke } = await deployed(
    24,
    `exports.handler = async ({ wait }) => {
      if (wait) await new Promise((done) => setTimeout(done, 100));
      else setTimeout(() => console.log('late'), 50);
    }`,
  );
  await invoke();
  await new Promise((done) => setTimeout(done, 300));
  expect(aws.logs()).toEqual([]);
  await invoke({ wait: true });
  await expect.poll(() => aws.logs()).toEqual([expect.stringMatching(/ late$/)]);
});

it.each([
  ['require("@aws-sdk/client-mediatailor")', 'npm install --save-dev @aws-sdk/client-mediatailor'],
  [`exports.handler = awslambda.streamifyResponse(${OK})`, 'stream their response'],
])('fails the test for %s, which would work on AWS', async (code, reason) => {
  const { aws, invoke } = await deployed(24, code);
  await invoke();
  await expect(aws.idle()).rejects.toThrow(reason);
});

// Each client looks every name up as 127.0.0.1, so a call that got through would reach this test's server alone.
it.each([
  ['http', 'http.get({ host, port, lookup }, resolve).on("error", reject)'],
  ['a proxy', 'http.get({ host: "127.0.0.1", port, headers: { host } }, resolve).on("error", reject)'],
  ['a socket', 'net.connect({ host, port, lookup }).on("error", reject).on("data", resolve).write(request)'],
])('keeps a client that ignores AWS_ENDPOINT_URL from AWS, through %s', async (_name, call) => {
  const hosts = [];
  const server = createServer((request, response) => {
    hosts.push(request.headers.host.split(':')[0]);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { aws, invoke } = await deployed(
    24,
    `const http = require('node:http'), net = require('node:net'), port = ${server.address().port};
    const lookup = (name, { all }, done) => all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4);
    exports.handler = ({ host }) => {
      const request = 'GET / HTTP/1.1\\r\\nHost: ' + host + '\\r\\n\\r\\n';
      return new Promise((resolve, reject) => ${call}).then(() => 'sent', () => 'refused');
    }`,
  );
  expect(await invoke({ host: 'shop.invalid' })).toBe('sent');
  await aws.idle();
  expect(await invoke({ host: 'sqs.no-such-region.amazonaws.com' })).toBe('refused');
  await expect(aws.idle()).rejects.toThrow(/sqs\.no-such-region\.amazonaws\.com.*version 2 of the AWS SDK/);
  expect(hosts).toEqual(['shop.invalid']);
});
