import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { buildSync } from 'esbuild';
import * as v from 'valibot';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { defineRoutes } from '../../lib';
import { consume, createPublisher, memoryStore, sqsHandler } from '../../lib/client';
import { sqsEvent } from '../../lib/testing';
import { tempFile } from '../support/command';
import { setUp, start } from '../support/consumer';
import { testRouter } from '../support/router';
import { receiveAll, testRuntime } from '../support/runtime';

const schemas = {
  placed: z.object({ total: z.string().transform(Number) }),
  canceled: v.objectAsync({ why: v.string() }),
};
const table = (headers, more) => defineRoutes({ headers: { type: 'string', ...headers }, routes: [], ...more });
const ofType = (type, body = {}) => ({ headers: { type }, body });

/** For each message, what a handler was given, or its error. `types` are those that have a handler. */
async function fates({ types, delivery, ...options }, ...messages) {
  const results = [];
  const handler = (message) => results.push(message);
  const { batchItemFailures } = await sqsHandler({
    ...(types ? { handlers: Object.fromEntries(types.map((type) => [type, handler])) } : { handler }),
    concurrency: 1,
    onError: ({ code, message }) => results.push(`${code}: ${message.replace(/^Queue .*?": /, '')}`),
    ...options,
  })(sqsEvent(messages, delivery));
  expect(batchItemFailures).toHaveLength(results.filter((each) => typeof each === 'string').length);
  return results;
}

describe('handlers', () => {
  it('gives each type to its own, and leaves the rest to the dead-letter queue', async () => {
    const { publish, start, emptied, runtime, sqs, dlq } = await setUp();
    await publish({ type: 'placed' }, '{"total":"12"}');
    await publish({ type: 'ping' }, '{}');
    await publish({ type: 'placed' }, '{"total":12}');
    await publish({ type: 'canceled' }, '{"why":"late"}');
    await publish({ other: 'x' }, 'untyped');
    await runtime.idle();
    const seen = {};
    const handlers = {
      placed: ({ type, body }) => (seen.placed = [type, body]),
      ping: ({ type, body }) => (seen.ping = [type, body]),
    };
    const { errors } = start({ schemas, handlers, retrySeconds: () => 0 });
    await emptied();
    expect(seen).toEqual({ placed: ['placed', { total: 12 }], ping: ['ping', '{}'] });
    const dead = await receiveAll(sqs, dlq);
    expect(dead.map(({ Body }) => Body).sort()).toEqual(['untyped', '{"total":12}', '{"why":"late"}']);
    expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(['invalid', 'unknown-type']));
  });

  it.each(['constructor', '__proto__', 'toString'])('takes the type %s only if it has a handler', async (type) => {
    expect(await fates({ types: ['a'] }, ofType(type))).toEqual([
      `unknown-type: Its type is "${type}", and handlers has only "a". Add the type, or route it elsewhere.`,
    ]);
    expect(await fates({ schemas }, ofType(type))).toEqual([
      expect.stringMatching(/^unknown-type: .* schemas has only/),
    ]);
    expect(await fates({ types: [type], schemas }, ofType(type, 'x'))).toMatchObject([{ type, body: 'x' }]);
  });

  it.each([
    [{}, {}, /no "type".*that attribute, or give routes or typeHeader/],
    [{ typeHeader: 'constructor' }, ofType('a'), /no "constructor"/],
    [{}, ofType(['a']), /"type" is \["a"\].*send a String/],
    [{ routes: table() }, {}, /no "type".*send that attribute\.$/],
    [{ routes: table({ type: { type: 'string', from: 'body.kind' } }) }, ofType('a'), /send body\.kind/],
    [{ routes: table({ type: { type: 'string', from: 'subject' } }) }, { subject: 'a' }, /rawMessageDelivery: false/],
  ])('fails a message with no type, and says where it belongs (%#)', async (options, message, why) => {
    const [fate] = await fates({ types: ['a', 'undefined'], ...options }, message);
    expect(fate).toMatch(/^unknown-type: /);
    expect(fate).toMatch(why);
  });

  it('goes by the type header of the options, or of the table', async () => {
    const message = { headers: { type: 'a', kind: 'b' }, body: { kind: 'c' } };
    const routes = table({ kind: { type: 'string', from: 'body.kind' } }, { typeHeader: 'kind' });
    expect(await fates({ types: ['a', 'b', 'c'], typeHeader: 'kind' }, message)).toMatchObject([{ type: 'b' }]);
    expect(await fates({ types: ['a', 'b', 'c'], routes }, message)).toMatchObject([{ type: 'c' }]);
  });

  it('does not remember the id of a message that it could not take', async () => {
    const [idempotency, message] = [memoryStore(), { id: 'one', ...ofType('b') }];
    expect(await fates({ types: ['a'], idempotency }, message)).toEqual([expect.stringMatching(/^unknown-type/)]);
    expect(await fates({ types: ['b'], idempotency }, message, message)).toMatchObject([{ id: 'one' }]);
  });

  const handler = () => {};
  const routes = table({ type: { type: 'string', values: ['a', 'b'] } });
  it.each([
    [{}, 'handler is undefined. Give a function.'],
    [{ schemas }, 'handler is undefined. Give a function.'],
    [{ handler, handlers: { a: handler } }, 'both handler and handlers'],
    [{ handlers: {} }, 'handlers is empty'],
    [{ handler, schemas: {} }, 'schemas is empty'],
    [{ handlers: [handler] }, 'Give an object whose keys are types'],
    [{ handlers: new Map([['a', handler]]) }, 'handlers is a Map'],
    [{ handlers: { a: undefined } }, 'The handler of "a" is undefined'],
    [{ handler, schemas: { a: {} } }, 'not a Standard Schema'],
    [{ routes, handlers: { c: handler } }, 'handlers has "c", which is not a known type. Use one of "a", "b"'],
    [{ routes, handlers: { a: handler }, schemas }, 'schemas has "placed", which is not a known type'],
    [{ routes: routes.definition, handler }, 'routes is no route table'],
    [{ routes, typeHeader: 'kind', handler }, 'Leave out typeHeader'],
    [{ typeHeader: '', handler }, 'Give the name of an attribute'],
  ])('refuses bad options before it takes a message (%#)', (options, why) => {
    expect(() => sqsHandler(options)).toThrow(why);
    expect(() => consume({ queueUrl: 'http://127.0.0.1:9/1/q', ...options })).toThrow(why);
  });
});

describe('schemas', () => {
  it('gives a lone handler the output, and fails what does not fit', async () => {
    const sent = [
      ofType('placed', { total: '1' }),
      ofType('canceled', { why: 'late' }),
      ofType('placed', { total: 1 }),
    ];
    expect(await fates({ schemas }, ...sent, ofType('canceled', 'not json'))).toMatchObject([
      { type: 'placed', body: { total: 1 } },
      { type: 'canceled', body: { why: 'late' } },
      expect.stringMatching(/^invalid: The body does not fit the schema of "placed"\. body\.total: .*string/),
      expect.stringMatching(/^invalid: .*"canceled"\. body: .*not json/),
    ]);
  });

  it('takes a string as a publisher sends it, even one that looks like JSON', async () => {
    const options = { schemas: { note: z.string(), count: z.number() } };
    const taken = await fates(options, ofType('note', 'hello'), ofType('note', '42'), ofType('count', 42));
    expect(taken.map(({ body }) => body)).toEqual(['hello', '42', 42]);
  });

  it('checks what parse gives, and shows idOf the result', async () => {
    const options = {
      schemas,
      parse: async (text) => JSON.parse(text).data,
      idOf: ({ type, body }) => `${type}-${body.total + 1}`,
    };
    expect(
      await fates(options, ofType('placed', { data: { total: '1' } }), ofType('placed', { total: '1' })),
    ).toMatchObject([{ id: 'placed-2', body: { total: 1 } }, expect.stringMatching(/^invalid: /)]);
  });

  it('fails a message whose schema throws', async () => {
    const broken = { '~standard': { validate: () => Promise.reject(new Error('no lookup')) } };
    expect(await fates({ schemas: { a: broken } }, ofType('a'))).toEqual([
      expect.stringMatching(/^handler: .*no lookup/),
    ]);
  });
});

describe('routes', () => {
  const headers = {
    type: 'string',
    tags: 'string[]',
    live: { type: 'boolean', from: 'body.live' },
    skus: { type: 'string[]', from: 'body.items.sku' },
    title: { type: 'string', from: 'subject' },
  };
  const body = { live: false, items: [{ sku: 'a' }, { sku: 'b' }] };

  it('gives the headers that the router read, from a table of another copy of the package', async () => {
    const definition = { headers, routes: [{ name: 'all', when: { live: false }, to: ['raw', 'wrapped'] }] };
    const destinations = { wrapped: { rawMessageDelivery: false } };
    const { publish, sqs, url } = await testRouter(definition, { destinations });
    const routes = require('../../dist').defineRoutes(definition);
    const seen = {};
    for (const name of ['raw', 'wrapped'])
      start({ sqs, queueUrl: url(name), routes, handler: (message) => (seen[name] = message.headers) });
    await publish({ tags: 'gift', title: 'not the subject', extra: 1 }, JSON.stringify(body), { Subject: 'Hello' });
    const raw = { tags: ['gift'], live: false, skus: ['a', 'b'], extra: 1 };
    await expect.poll(() => seen).toStrictEqual({ raw, wrapped: { ...raw, title: 'Hello' } });
  });

  it('fails a message whose header has another type', async () => {
    expect(await fates({ routes: table(headers) }, { body: { live: 'yes' } }, ofType(1))).toEqual([
      expect.stringMatching(/^invalid: .*wrong-type: header "live" is declared "boolean", but is "yes"/),
      expect.stringMatching(/^invalid: .*wrong-type: header "type"/),
    ]);
  });

  it('reads the headers of a body that was kept in S3', async () => {
    const { runtime } = await testRuntime();
    const s3 = new S3({ ...runtime.clientConfig, forcePathStyle: true });
    await s3.createBucket({ Bucket: 'bodies' });
    await s3.putObject({ Bucket: 'bodies', Key: 'k', Body: JSON.stringify(body) });
    const pointer = { headers: { ExtendedPayloadSize: 50 }, body: { s3BucketName: 'bodies', s3Key: 'k' } };
    const [message] = await fates({ routes: table(headers), offload: { buckets: ['bodies'], s3 } }, pointer);
    expect(message.headers).toEqual({ live: false, skus: ['a', 'b'] });
  });

  it.each([
    ['the message', (message) => message],
    ['a copy of it', (message) => ({ ...message, headers: { ...message.headers } })],
  ])('forwards %s with no attribute for a header of the body', async (name, given) => {
    const definition = { headers, routes: [{ name: 'steps', slip: ['a', 'b'] }] };
    const { sns, topicArn, received } = await testRouter(definition);
    const routes = defineRoutes(definition);
    // Only a copy needs the publisher to know where each header is.
    const known = name === 'the message' ? { headers: { type: 'string' } } : { routes };
    const { forward } = createPublisher({ ...known, topicArn, sns });
    const handlers = { placed: (message) => forward(given(message)) };
    const event = sqsEvent([{ ...ofType('placed', body), slip: ['a', 'b'] }]);
    expect(await sqsHandler({ routes, handlers })(event)).toEqual({ batchItemFailures: [] });
    const [{ Body, MessageAttributes }] = await received('b');
    expect([JSON.parse(Body), Object.keys(MessageAttributes).sort()]).toEqual([
      body,
      ['sns-router.id', 'sns-router.next', 'type'],
    ]);
  });

  it('is not bundled with a consumer that has none', () => {
    const stdin = { contents: "export { sqsHandler, consume } from './lib/client'", resolveDir: process.cwd() };
    const options = { stdin, bundle: true, platform: 'node', external: ['@aws-sdk/*'], write: false, metafile: true };
    const [{ inputs }] = Object.values(buildSync(options).metafile.outputs);
    const bundled = Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0);
    expect(bundled).toContain('lib/client/consume/headers.ts');
    expect(
      bundled.filter((file) => /routes\/(define|read-|match|rule-index|regex)|re2js|levenshtein/.test(file)),
    ).toEqual([]);
  });
});

it("gives a function's handlers Lambda's context", async () => {
  const log = tempFile('context', '');
  const code = tempFile(
    'index.js',
    `const { sqsHandler } = require(${JSON.stringify(join(__dirname, '../../dist/client'))});
    exports.handler = sqsHandler({
      handlers: {
        placed(_, { lambdaContext }) {
          const facts = [lambdaContext.functionName, lambdaContext.getRemainingTimeInMillis() > 0];
          require('node:fs').writeFileSync(process.env.LOG, JSON.stringify(facts));
        },
      },
    });`,
  );
  const definition = { headers: { type: 'string' }, routes: [{ name: 'all', when: {}, to: 'work' }] };
  const { publish, runtime } = await testRouter(definition, (stack) => {
    const consumer = new LambdaFunction(stack, 'Consumer', {
      functionName: 'billing',
      runtime: Runtime.NODEJS_24_X,
      handler: 'index.handler',
      code: Code.fromAsset(dirname(code)),
      environment: { LOG: log },
    });
    return { destinations: { work: { function: consumer } } };
  });
  await publish({ type: 'placed' });
  await runtime.idle();
  expect(JSON.parse(readFileSync(log, 'utf8'))).toEqual(['billing', true]);
});
