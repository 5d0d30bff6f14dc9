import { deepStrictEqual, ok } from 'node:assert';
import { execFileSync, fork } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { App, Stack } from 'aws-cdk-lib';
import type { SQSEvent, SQSRecord } from 'aws-lambda';
import { buildSync } from 'esbuild';
import type { RouteTable } from 'sns-router';
import { ContentRouter } from 'sns-router/cdk';
import routes from '../examples/orders/tracking-routes';
import { ENVIRONMENT, PACING } from '../lib/formats/settings';
import { type Runtime, startRuntime } from '../lib/local/runtime';
import type { BatchHandler } from '../lib/router/handler';
import { bulkyUpload, PAYMENTS, payment, UPLOADS, upload } from './body-tables';
import { type Result, rates, seeded, times } from './measure';

interface Deployed {
  readonly handler: BatchHandler;
  /** The router and the verifier with no SDK: the calls that send a pack and write counts return at once. */
  readonly withoutSdk: { readonly route: BatchHandler; readonly verify: BatchHandler };
  readonly runtime: Runtime;
  readonly topicArn: string;
  readonly asset: string;
  readonly outdir: string;
  /** To AWS, other than sends, so far. */
  calls(): number;
  /** The verifier's event for what was held since the last call. */
  held(): Promise<SQSEvent>;
}

const TRAFFIC_MILLIS = 60_000;

/** The asset that the construct ships: how long it takes to load, and what it adds to parsing a batch. */
export async function functionBenchmark(): Promise<Result[]> {
  return [
    ...(await withRouter(routes, attributeResults)),
    ...(await bodyResults('S3 notifications', UPLOADS, times(1000, upload))),
    ...(await bodyResults('payment webhooks', PAYMENTS, times(1000, payment))),
    ...(await bodyResults('wide and deep bodies of 200 KB', UPLOADS, times(4, bulkyUpload))),
  ];
}

export async function withRouter<T>(
  table: RouteTable,
  measure: (deployed: Deployed) => Promise<T>,
  discoverSubscriptions = false,
): Promise<T> {
  const outdir = mkdtempSync(join(tmpdir(), 'sns-router-bench-'));
  const runtime = await startRuntime();
  const sink = fork(join(__dirname, 'hold-sink.mjs'), [runtime.endpoint], { execArgv: [] });
  try {
    const sinkUrl = `http://127.0.0.1:${await once(sink, 'message').then(([port]) => port)}`;
    const app = new App({ outdir });
    const stack = new Stack(app, 'Bench');
    const { topic } = new ContentRouter(stack, 'Router', { routes: table, discoverSubscriptions });
    const { Resources } = app.synth().getStackByName('Bench').template;
    const deployed = await runtime.deploy(outdir, 'Bench');
    const id = Object.keys(Resources).find((each) => Resources[each].Type === 'AWS::Lambda::Function') as string;
    const variables = deployed.resolve<Record<string, string>>(Resources[id].Properties.Environment.Variables);
    Object.assign(process.env, variables, {
      AWS_ENDPOINT_URL: runtime.endpoint,
      AWS_ENDPOINT_URL_SQS: sinkUrl,
      AWS_ENDPOINT_URL_DYNAMODB: sinkUrl,
    });
    await runtime.runChecks();
    const asset = join(outdir, readdirSync(outdir).find((name) => name.startsWith('asset.')) ?? '', 'index.js');
    let calls = 0;
    runtime.on('event', (event) => {
      calls += Number(event.type === 'call' && !event.functionName);
    });
    const held = async (): Promise<SQSEvent> => {
      const packs = (await (await fetch(sinkUrl)).json()) as string[];
      const eventSourceARN = variables[ENVIRONMENT.holdQueue];
      return { Records: packs.map((body) => ({ body, eventSourceARN, messageId: randomUUID() }) as SQSRecord) };
    };
    const topicArn = deployed.resolve(stack.resolve(topic.topicArn));
    const { handler } = require(asset);
    return await measure({
      handler,
      withoutSdk: handlersWithoutSdk(dirname(asset)),
      runtime,
      topicArn,
      asset,
      outdir,
      held,
      calls: () => calls,
    });
  } finally {
    delete process.env.AWS_ENDPOINT_URL_SQS;
    delete process.env.AWS_ENDPOINT_URL_DYNAMODB;
    sink.disconnect();
    await runtime.close();
    rmSync(outdir, { recursive: true, force: true });
  }
}

function handlersWithoutSdk(assetDirectory: string): Deployed['withoutSdk'] {
  const { Instance } = require('../dist/router/instance') as typeof import('../lib/router/instance');
  const { routerHandler } = require('../dist/router/handler') as typeof import('../lib/router/handler');
  const { verifierOf } = require('../dist/verifier') as typeof import('../lib/verifier');
  const instance = new Instance(assetDirectory);
  instance.sqs.send = async () => ({});
  instance.trafficTable.append = async () => {};
  return { route: routerHandler(instance), verify: verifierOf(instance).verify };
}

async function attributeResults(deployed: Deployed): Promise<Result[]> {
  const what = 'router and verifier on delivered messages, beside JSON.parse';
  const results = await timeBeside(what, (text) => JSON.parse(text), deployed, deliveredBatch());
  const perMinute = await callsUnderTraffic(deployed);
  return [
    ...loadTimes(deployed.asset, join(deployed.outdir, 'bare.js')),
    ...results,
    { what: '  calls of one instance other than sends, under traffic', value: perMinute, unit: '/min', atMost: 4 },
  ];
}

function bodyResults(what: string, table: RouteTable, bodies: readonly object[]): Promise<Result[]> {
  const event = (): SQSEvent => batchOf(bodies.map((body) => ({ body })));
  return withRouter(table, (deployed) =>
    timeBeside(`on ${what}, beside parsing envelope and body`, parseBoth, deployed, event()),
  );
}

export function parseBoth(text: string): unknown {
  return JSON.parse(JSON.parse(text).Message);
}

/** Our own code, which has the target, and then the shipped bundle with the SDK's work to sign and send the packs. */
export async function timeBeside(
  what: string,
  parse: (text: string) => unknown,
  deployed: Deployed,
  event: SQSEvent,
): Promise<Result[]> {
  const { handler, withoutSdk, runtime } = deployed;
  await deployed.held();
  deepStrictEqual(await handler(event), { batchItemFailures: [] });
  const packs = await deployed.held();
  ok(packs.Records.length > 0);
  await runtime.runChecks();
  // The verifier reads the table again after a sixth of the router's interval.
  await sleep(PACING.refreshMillis.onAws / 6);
  deepStrictEqual(await handler(packs), { batchItemFailures: [] });
  // The sink refuses every other send, and what fails is held again.
  deepStrictEqual(await deployed.held(), { Records: [] });
  deepStrictEqual(await withoutSdk.verify(packs), { batchItemFailures: [] });
  const rate = await rates({
    parse: () => {
      for (const { body } of event.Records) parse(body);
    },
    own: () => withoutSdk.route(event).then(() => withoutSdk.verify(packs)),
    whole: () => handler(event).then(() => handler(packs)),
  });
  return [
    { what, value: rate.parse / rate.own, unit: 'x', atMost: 2.5 },
    { what: '  with signing and sending the packs', value: rate.parse / rate.whole, unit: 'x' },
  ];
}

/** Batches of ten, each handled as soon as the instance is free. */
async function callsUnderTraffic({ handler, calls }: Deployed): Promise<number> {
  const records = deliveredBatch().Records.slice(0, 10);
  const [before, began] = [calls(), Date.now()];
  while (Date.now() < began + TRAFFIC_MILLIS) {
    const stamp = `"Timestamp": "${new Date().toISOString()}"`;
    await handler({
      Records: records.map((record) => ({ ...record, body: record.body.replace(/"Timestamp": "[^"]+"/, stamp) })),
    });
  }
  return ((calls() - before) * 60_000) / TRAFFIC_MILLIS;
}

function loadTimes(asset: string, outfile: string): Result[] {
  const contents = `import { SendMessageBatchCommand, SQSClient } from '@aws-sdk/client-sqs';
    const sqs = new SQSClient();
    export const handler = (input) => sqs.send(new SendMessageBatchCommand(input));`;
  const options = { bundle: true, minify: true, platform: 'node' as const, mainFields: ['module', 'main'] };
  buildSync({ stdin: { contents, resolveDir: __dirname }, outfile, ...options });
  const script = 'const start = performance.now(); require(process.argv[1]); console.log(performance.now() - start);';
  const load = (file: string): number =>
    Number(
      execFileSync(process.execPath, ['-e', script, file], {
        encoding: 'utf8',
        env: { ...process.env, FORCE_COLOR: '0' },
      }),
    );
  const pairs = times(15, () => ({ ours: load(asset), bare: load(outfile) }));
  const [ours, bare] = [Math.min(...pairs.map((pair) => pair.ours)), Math.min(...pairs.map((pair) => pair.bare))];
  return [
    { what: "loading the router Lambda's bundle", value: ours, unit: 'ms' },
    { what: '  beside a bare SQS client', value: ours / bare, unit: 'x', atMost: 1.5 },
  ];
}

/** A body of about 300 bytes and three attributes. */
function deliveredBatch(): SQSEvent {
  const random = seeded(3);
  const message = (): { body: object; attributes: object } => ({
    body: { parcel: randomUUID(), scans: times(6, (at) => ({ depot: `depot-${random(99)}`, minute: at })) },
    attributes: {
      type: { Type: 'String', Value: ['parcel.scanned', 'parcel.delivered', 'parcel.lost'][random(3)] },
      hoursLate: { Type: 'Number', Value: String(random(40)) },
      'sns-router.id': { Type: 'String', Value: randomUUID() },
    },
  });
  return batchOf(times(1000, message));
}

/** Envelopes with SNS's fields at their real sizes. */
export function batchOf(messages: readonly { body: object; attributes?: object }[]): SQSEvent {
  const TopicArn = 'arn:aws:sns:us-east-1:000000000000:Bench-Router';
  const began = Date.now();
  const Records = messages.map(({ body, attributes }, at) => {
    const envelope = {
      Type: 'Notification',
      MessageId: randomUUID(),
      TopicArn,
      Message: JSON.stringify(body),
      // No two alike, as on a real topic.
      Timestamp: new Date(began + at).toISOString(),
      SignatureVersion: '1',
      Signature: randomBytes(256).toString('base64'),
      SigningCertURL: `https://sns.us-east-1.amazonaws.com/SimpleNotificationService-${'0'.repeat(32)}.pem`,
      UnsubscribeURL: `https://sns.us-east-1.amazonaws.com/?Action=Unsubscribe&SubscriptionArn=${TopicArn}:${randomUUID()}`,
      MessageAttributes: attributes,
    };
    return { messageId: randomUUID(), body: JSON.stringify(envelope, null, 2), attributes: {} } as SQSRecord;
  });
  // Through JSON once more, so that the bodies are flat strings, as those of a real event are.
  return JSON.parse(JSON.stringify({ Records }));
}
