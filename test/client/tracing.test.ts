import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { buildSync } from 'esbuild';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createPublisher, sqsHandler } from '../../lib/client';
import { makeRoomFor } from '../../lib/formats/attribute-budget';
import { sqsEvent } from '../../lib/testing';
import { resourcesAt } from '../contract/contract';
import { tempFile } from '../support/command';
import { start } from '../support/consumer';
import { testPool } from '../support/pool';
import { testRouter } from '../support/router';
import { testRuntime } from '../support/runtime';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';

const require = createRequire(import.meta.url);
const api = require('@opentelemetry/api');
const { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } = require('@opentelemetry/sdk-trace-node');

function tracing(options = {}) {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register(options);
  onTestFinished(() => [api.trace, api.context, api.propagation].forEach((each) => void each.disable()));
  return () => exporter.getFinishedSpans().filter(({ kind }) => kind === api.SpanKind.CONSUMER);
}

/** Runs `work` in a new trace, and gives the ids of its span. */
const inTrace = (work) =>
  api.trace.getTracer('test').startActiveSpan('caller', async (span) => {
    await work();
    return span.spanContext();
  });
const activeTraceId = () => api.trace.getActiveSpan()?.spanContext().traceId;

async function setUp(subscription = { RawMessageDelivery: 'true' }, more = {}) {
  const local = await testRuntime();
  const topic = await resourcesAt(local.runtime.clientConfig).topic();
  const queue = await topic.subscriber(subscription);
  const publisher = createPublisher({ headers: { type: 'string' }, topicArn: topic.TopicArn, sns: local.sns, ...more });
  const batches = () => local.events('call').filter(({ action }) => action === 'PublishBatch').length;
  return { ...local, queue, ...publisher, batches };
}

it.each(['true', 'false'])('takes two publishes of one batch to two traces (raw: %s)', async (RawMessageDelivery) => {
  const spans = tracing();
  const { publish, queue, sqs, batches } = await setUp({ RawMessageDelivery });
  const [a, b] = await Promise.all(['a', 'b'].map((body) => inTrace(() => publish({ body }))));
  const seen = {};
  start({ queueUrl: queue.QueueUrl, sqs, handler: ({ body }) => Object.assign(seen, { [body]: activeTraceId() }) });
  await expect.poll(() => spans().length).toBe(2);
  expect(batches()).toBe(1);
  expect(a.traceId).not.toBe(b.traceId);
  expect(seen).toEqual({ a: a.traceId, b: b.traceId });
  const ancestry = spans().map(({ parentSpanContext, links }) => [parentSpanContext.spanId, links[0].context.spanId]);
  expect(ancestry.sort()).toEqual([a, b].map(({ spanId }) => [spanId, spanId]).sort());
});

it('in Lambda, links the invocation too, and records a failure', async () => {
  const spans = tracing();
  const [traceId, spanId] = ['1'.repeat(32), '2'.repeat(16)];
  const handle = sqsHandler({ handler: () => Promise.reject(new Error('no')), onError() {} });
  const event = sqsEvent([{ body: 'x', headers: { traceparent: `00-${traceId}-${spanId}-01` } }, { body: 'untraced' }]);
  const invocation = await inTrace(() => handle(event));
  expect(spans()).toMatchObject([
    { status: { code: api.SpanStatusCode.ERROR }, links: [{ context: { spanId } }, { context: invocation }] },
  ]);
  expect(spans()[0].spanContext().traceId).toBe(traceId);
});

function withState(work) {
  const traceState = api.createTraceState('good=1,bad=a"b\\c');
  const span = { traceId: '1'.repeat(32), spanId: '2'.repeat(16), traceFlags: 1, traceState };
  const metadata = api.baggageEntryMetadataFromString('p="q"');
  const baggage = api.propagation.createBaggage({ user: { value: '"é\\' }, bad: { value: 'v', metadata } });
  return api.context.with(api.propagation.setBaggage(api.trace.setSpanContext(api.ROOT_CONTEXT, span), baggage), work);
}

it('leaves out the members of tracestate and baggage that would hide a message from filters', async () => {
  tracing();
  const { publish, queue } = await setUp({ RawMessageDelivery: 'true', FilterPolicy: '{"type":["a"]}' });
  await withState(() => publish({ headers: { type: 'a' }, body: 'x' }));
  const [{ MessageAttributes }] = await queue.drain();
  expect(MessageAttributes).toMatchObject({
    tracestate: { StringValue: 'good=1' },
    baggage: { StringValue: 'user=%22%C3%A9%5C' },
  });
});

it('takes only the attributes and bytes that a message leaves, the parent first', async () => {
  tracing();
  const { publish, queue } = await setUp(undefined, { maxMessageBytes: 1024 });
  const carried = async (count, body = 'x', own = {}) => {
    const attributes = { ...Object.fromEntries(Array.from({ length: count }, (_, at) => [`a${at}`, 'v'])), ...own };
    await withState(() => publish({ id: 'i', body, attributes }));
    const [{ MessageAttributes }] = await queue.drain();
    return ['traceparent', 'tracestate', 'baggage'].filter((name) => name in MessageAttributes);
  };
  expect(await carried(6)).toEqual(['traceparent', 'tracestate', 'baggage']);
  expect(await carried(7)).toEqual(['traceparent', 'tracestate']);
  expect(await carried(8)).toEqual(['traceparent']);
  expect(await carried(9)).toEqual([]);
  expect(await carried(0, 'x'.repeat(960))).toEqual([]);
  expect(await carried(0, 'x', { traceparent: 'own' })).toEqual(['traceparent']);
});

it('gives up trace context, baggage first, for an attribute that is required', () => {
  const named = (...names) => Object.fromEntries(names.map((name) => [name, 1]));
  expect(makeRoomFor(named('baggage', 'traceparent', ...'abcdefgh'), 'x')).toEqual(named('traceparent', ...'abcdefgh'));
  expect(makeRoomFor(named('traceparent', ...'abcdefghi'), 'x')).toEqual(named(...'abcdefghi'));
  expect(makeRoomFor(named(...'abcdefghij'), 'x')).toBeUndefined();
});

it("sends each sampled caller's X-Ray header in a call of its own", async () => {
  const header = (traceId) => `Root=1-${traceId};Sampled=1`;
  const inject = (context, carrier) =>
    Object.assign(carrier, { 'x-amzn-trace-id': header(api.trace.getSpanContext(context).traceId) });
  tracing({ propagator: { inject, extract: (context) => context, fields: () => ['x-amzn-trace-id'] } });
  const { publish, queue, batches } = await setUp();
  const twice = (body) => inTrace(() => Promise.all([publish({ body }), publish({ body })]));
  const [a, b] = await Promise.all([twice('a'), twice('b')]);
  const got = (await queue.drain()).map(({ Body, Attributes }) => `${Body} ${Attributes.AWSTraceHeader}`);
  expect(new Set(got)).toEqual(new Set([`a ${header(a.traceId)}`, `b ${header(b.traceId)}`]));
  expect(batches()).toBe(2);
});

it('sends the X-Ray header of the invocation that published, whichever runs when the batch leaves', async () => {
  const { publish, queue } = await setUp();
  onTestFinished(() => void vi.unstubAllEnvs());
  const headers = ['Root=1-a', 'Root=1-b'];
  await Promise.all(headers.map((body) => vi.stubEnv('_X_AMZN_TRACE_ID', body) && publish({ body })));
  const got = (await queue.drain()).map(({ Body, Attributes }) => [Body, Attributes.AWSTraceHeader]);
  expect(got.sort()).toEqual(headers.map((header) => [header, header]));
});

it("keeps Lambda's loop count in a sampled caller's X-Ray header", async () => {
  const inject = (_, carrier) => Object.assign(carrier, { 'x-amzn-trace-id': 'Root=1-a;Parent=c;Sampled=1' });
  tracing({ propagator: { inject, extract: (context) => context, fields: () => ['x-amzn-trace-id'] } });
  const { publish, queue } = await setUp();
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('_X_AMZN_TRACE_ID', 'Root=1-a;Lineage=2:a87bd80c:1;Parent=b;Sampled=1');
  await inTrace(() => publish({ body: 'x' }));
  const [{ Attributes }] = await queue.drain();
  expect(Attributes.AWSTraceHeader).toBe('Root=1-a;Parent=c;Sampled=1;Lineage=2:a87bd80c:1');
});

it.each([
  ['Root=1-a;Sampled=0;Lineage=1:a87bd80c:3', 'Root=1-b;Sampled=0;Lineage=1:a87bd80c:3'],
  [undefined, 'Root=1-b;Sampled=0'],
])('forwards the loop count that a slip came with, so that its stops do not add up: %s', async (came, sent) => {
  const { forward, queue } = await setUp();
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('_X_AMZN_TRACE_ID', 'Root=1-b;Sampled=0;Lineage=2:a87bd80c:4');
  const event = sqsEvent([{ slip: ['a', 'a'] }]);
  event.Records[0].attributes.AWSTraceHeader = came;
  await sqsHandler({ handler: (message) => forward(message) })(event);
  const [{ Attributes }] = await queue.drain();
  expect(Attributes.AWSTraceHeader).toBe(sent);
});

it('passes a message that its trace has filled on to a topic, with its parent', async () => {
  tracing();
  const table = { headers: { type: 'string' }, routes: [{ name: 'on', when: { type: 'a' }, to: 'next' }] };
  const router = await testRouter(table, (stack) => ({ destinations: { next: { topic: new Topic(stack, 'Next') } } }));
  const { publish } = createPublisher({ headers: table.headers, topicArn: router.topicArn, sns: router.sns });
  const attributes = Object.fromEntries([...'bcdef'].map((name) => [name, 'v']));
  await withState(() => publish({ headers: { type: 'a' }, body: 'x', attributes }));
  expect(await router.received('unmatched')).toEqual([]);
  const [first, second] = router.events('published').map((event) => Object.keys(event.attributes));
  expect(first).toHaveLength(10);
  expect(second).toEqual([...first.filter((name) => name !== 'baggage'), 'sns-router.hops']);
});

it("keeps a trace on the router Lambda's path, and through parking and a redrive", async () => {
  tracing();
  const byLambda = { name: 'odd', when: { type: { regex: '^(ab)+$' } }, to: 'refunds' };
  const router = await operatedRouter(tableWith(byLambda), { tracing: true });
  const { publish } = createPublisher({ headers: { type: 'string' }, topicArn: router.topicArn, sns: router.sns });
  const full = Object.fromEntries([...'abcdefg'].map((name) => [name, 'v']));
  const send = async (body, type, attributes = {}) => [
    body,
    (await inTrace(() => publish({ headers: { type }, body, attributes }))).traceId,
  ];
  const sent = await Promise.all([send('lambda', 'abab'), send('raw', 'refunded'), send('full', 'refunded', full)]);
  await router.runtime.idle();
  const fixed = tableWith(byLambda, REFUNDS);
  await router.redeploy(fixed);
  expect(await router.json('redrive', tempFile('routes.json', fixed))).toMatchObject({ redriven: 2 });

  const seen = {};
  const handler = ({ body }) => Object.assign(seen, { [body]: activeTraceId() });
  start({ queueUrl: router.url('refunds'), sqs: router.sqs, handler });
  await expect.poll(() => seen).toEqual(Object.fromEntries(sent));
  expect(router.events('enqueued').find(({ body }) => body === 'lambda').sender).toBe('function');
});

it('bundles and runs where OpenTelemetry is not installed', () => {
  const entry = tempFile(
    'entry.js',
    `require('./client/tracing/span').inMessageSpan({}, 'q', async () => console.log('ran', require('./client/tracing/api').openTelemetry()))`,
  );
  const folder = dirname(entry);
  for (const part of ['client/tracing', 'util']) cpSync(join('dist', part), join(folder, part), { recursive: true });
  const outfile = join(folder, 'out.js');
  expect(buildSync({ entryPoints: [entry], bundle: true, platform: 'node', outfile }).warnings).toEqual([]);
  expect(spawnSync(process.execPath, [outfile], { cwd: folder, encoding: 'utf8' }).stdout).toBe('ran null\n');
});

it("runs a worker's handler in the trace of its request", async () => {
  tracing();
  const { requester, serve } = await testPool();
  serve('echo', activeTraceId);
  let seen = 'none';
  const { traceId } = await inTrace(async () => {
    seen = await requester().request('echo', null);
  });
  expect(seen).toBe(traceId);
});

it('makes each hop of a slip a child of the step that forwarded it', async () => {
  const spans = tracing();
  const { publish, forward, queue, sqs } = await setUp();
  const caller = await inTrace(() => publish({ body: 'x', slip: ['a', 'b'] }));
  start({ queueUrl: queue.QueueUrl, sqs, handler: (message) => forward(message) });
  await expect.poll(() => spans().length).toBe(2);
  const childOf = ({ spanId }) => spans().find(({ parentSpanContext }) => parentSpanContext.spanId === spanId);
  expect(childOf(childOf(caller).spanContext()).spanContext().traceId).toBe(caller.traceId);
});
