import { execFileSync } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { App, Stack } from 'aws-cdk-lib';
import type { SQSEvent, SQSRecord } from 'aws-lambda';
import { buildSync } from 'esbuild';
import { ContentRouter } from 'sns-router/cdk';
import routes from '../examples/orders/tracking-routes';
import { ENVIRONMENT } from '../lib/formats/settings';
import { startRuntime } from '../lib/local/runtime';
import type { RouterHandler } from '../lib/router/handler';
import { type Result, rates, seeded, times } from './measure';

/** The asset that the construct ships: how long it takes to load, and what it adds to parsing a batch. */
export async function functionBenchmark(): Promise<Result[]> {
  const outdir = mkdtempSync(join(tmpdir(), 'sns-router-bench-'));
  const runtime = await startRuntime();
  try {
    const app = new App({ outdir });
    const stack = new Stack(app, 'Bench');
    new ContentRouter(stack, 'Router', { routes });
    const { Resources } = app.synth().getStackByName('Bench').template;
    const deployed = await runtime.deploy(outdir, 'Bench');
    const plan = Object.keys(Resources).find((id) => id.includes('HandlerPlan'));
    Object.assign(process.env, {
      AWS_ENDPOINT_URL: runtime.endpoint,
      [ENVIRONMENT.planParameter]: deployed.resolve({ Ref: plan }),
      [ENVIRONMENT.refreshMillis]: '500',
    });
    const asset = join(outdir, readdirSync(outdir).find((name) => name.startsWith('asset.')) ?? '', 'index.js');

    const { handler }: { handler: RouterHandler } = require(asset);
    const event = deliveredBatch();
    await handler(event);
    let calls = 0;
    runtime.on('event', ({ type }) => {
      calls += Number(type === 'call');
    });
    const rate = await rates({
      parse: () => {
        for (const { body } of event.Records) JSON.parse(body);
      },
      handle: () => handler(event),
    });
    const perSecond = await callsUnderTraffic(handler, () => calls);
    return [
      ...loadTimes(asset, join(outdir, 'bare.js')),
      {
        what: 'the router Lambda on delivered messages, beside JSON.parse',
        value: rate.parse / rate.handle,
        unit: 'x',
        atMost: 2,
      },
      {
        what: '  AWS calls of one instance, at 10,000 new messages a second',
        value: perSecond,
        unit: '/s',
        atMost: 2.5,
      },
    ];
  } finally {
    await runtime.close();
    rmSync(outdir, { recursive: true, force: true });
  }
}

/** Batches of ten, each published a millisecond after the last, and handled as soon as the instance is free. */
async function callsUnderTraffic(handler: RouterHandler, calls: () => number): Promise<number> {
  const records = deliveredBatch().Records.slice(0, 10);
  const [before, began, batches] = [calls(), Date.now(), 3_000];
  for (let at = 0; at < batches; at++) {
    if (began + at > Date.now()) await sleep(began + at - Date.now());
    const stamp = `"Timestamp": "${new Date(began + at).toISOString()}"`;
    await handler({
      Records: records.map((record) => ({ ...record, body: record.body.replace(/"Timestamp": "[^"]+"/, stamp) })),
    });
  }
  return ((calls() - before) * 1000) / (Date.now() - began);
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

/** Envelopes with SNS's fields at their real sizes, a body of about 300 bytes and three attributes. */
function deliveredBatch(): SQSEvent {
  const random = seeded(3);
  const TopicArn = 'arn:aws:sns:us-east-1:000000000000:Bench-Router';
  const Records = times(1000, () => {
    const envelope = {
      Type: 'Notification',
      MessageId: randomUUID(),
      TopicArn,
      Message: JSON.stringify({
        parcel: randomUUID(),
        scans: times(6, (at) => ({ depot: `depot-${random(99)}`, minute: at })),
      }),
      Timestamp: new Date().toISOString(),
      SignatureVersion: '1',
      Signature: randomBytes(256).toString('base64'),
      SigningCertURL: `https://sns.us-east-1.amazonaws.com/SimpleNotificationService-${'0'.repeat(32)}.pem`,
      UnsubscribeURL: `https://sns.us-east-1.amazonaws.com/?Action=Unsubscribe&SubscriptionArn=${TopicArn}:${randomUUID()}`,
      MessageAttributes: {
        type: { Type: 'String', Value: ['parcel.scanned', 'parcel.delivered', 'parcel.lost'][random(3)] },
        hoursLate: { Type: 'Number', Value: String(random(40)) },
        'sns-router.id': { Type: 'String', Value: randomUUID() },
      },
    };
    return { messageId: randomUUID(), body: JSON.stringify(envelope, null, 2), attributes: {} } as SQSRecord;
  });
  // Through JSON once more, so that the bodies are flat strings, as those of a real event are.
  return JSON.parse(JSON.stringify({ Records }));
}
