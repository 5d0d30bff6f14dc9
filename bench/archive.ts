// `find` and `diff --since`, as the built command against the local runtime, beside a bare loop of gunzip and JSON.parse over the same
// objects in memory. Both are timed by CPU, and the command's time includes its start and its calls to S3.

import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { GetObjectCommand, paginateListObjectsV2, type S3Client } from '@aws-sdk/client-s3';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { defineRoutes } from '../lib';
import { fromEnveloped, type SnsMessage } from '../lib/aws/message';
import { ContentRouter } from '../lib/cdk';
import type { ArchiveLocation, ArchiveRecord } from '../lib/formats/archive';
import { startRuntime } from '../lib/local/runtime';
import { s3Of } from '../lib/operations/archive/client';
import { archiveOf } from '../lib/operations/archive/reader';
import { connect } from '../lib/operations/connection/aws';
import { findRouter } from '../lib/operations/deployed/find-router';
import type { TrafficDifference } from '../lib/operations/diff/traffic';
import { recordOf } from '../lib/verifier/archive/record';
import { archiveWriter } from '../lib/verifier/archive/writer';
import { type Result, times } from './measure';

const [MESSAGES, BATCH] = [1_000_000, 1_000];
const ROUNDS = 5;
const START = Date.UTC(2026, 0, 1);
const routes = defineRoutes({
  headers: { type: 'string', customer: 'string' },
  routes: [{ name: 'placed', when: { type: 'order.placed' }, to: 'orders' }],
});
const MEASURED_COMMAND = `require(${JSON.stringify(join(__dirname, '../dist/cli/main.js'))}).main(['', ...process.argv])
  .then(() => console.log(JSON.stringify({ ...process.cpuUsage(), peak, buffers })))
  .then(() => { process.exitCode = process.exitCode === 2 ? 2 : 0; });
let [peak, buffers] = [0, 0];
setInterval(() => {
  // Buffers that are garbage count until they are collected, so only a collection shows what is kept.
  // The second waits until those that the first found are freed.
  globalThis.gc?.();
  globalThis.gc?.();
  const { rss, external } = process.memoryUsage();
  [peak, buffers] = [Math.max(peak, rss), Math.max(buffers, external)];
}, globalThis.gc ? 500 : 20).unref();`;

/** V8 otherwise lets garbage pile up for longer than a short run lasts. A command that kept its messages would crash. */
const SMALL_HEAP = '--max-old-space-size=64';

interface Cost {
  readonly micros: number;
  /** Bytes, of the whole process. */
  readonly peak: number;
  /** Bytes outside the heap, at their most. */
  readonly buffers: number;
}

interface Archive {
  /** A folder for the command's files. */
  readonly folder: string;
  /** The command's rate beside gunzip and `JSON.parse`. They take turns, and the best round of each counts. */
  rateOf(command: () => Promise<Cost>): Promise<number>;
  run<Output>(args: readonly string[], nodeFlags?: readonly string[]): Promise<Cost & { output: Output }>;
}

export function findBenchmark(): Promise<Result[]> {
  return withArchive(async ({ run, rateOf }) => {
    const find = async (query: readonly string[], ...nodeFlags: string[]): Promise<Cost> => {
      const { output, ...cost } = await run<{ messages: unknown[] }>(['find', ...query], nodeFlags);
      if (output.messages.length === 1) return cost;
      throw new Error(`find ${query.join(' ')} gave ${output.messages.length} messages, not one.`);
    };
    const id = ['--id', 'order-123456'];
    const [byId, byHeader] = [await rateOf(() => find(id)), await rateOf(() => find(['customer=customer-123456']))];
    return [
      {
        what: 'find --id in 1,000,000 / gunzip and JSON.parse',
        value: byId,
        unit: 'x rate',
        atLeast: 0.5,
      },
      { what: 'find name=value / the same', value: byHeader, unit: 'x rate', atLeast: 0.5 },
      ...(await memoryOf((count, ...nodeFlags) => find([...id, '--until', timeAt(count)], ...nodeFlags))),
    ];
  });
}

/** The new table moves the messages of every tenth customer. */
export function diffBenchmark(): Promise<Result[]> {
  return withArchive(async ({ run, folder, rateOf }) => {
    const file = join(folder, 'routes.json');
    const review = { name: 'review', when: { customer: { suffix: '7' } }, to: 'review' };
    writeFileSync(file, JSON.stringify({ ...routes.definition, routes: [review, ...routes.definition.routes] }));
    const diff = async (count: number, ...nodeFlags: string[]): Promise<Cost> => {
      const range = ['--since', timeAt(0), '--until', timeAt(count)];
      const { output, ...cost } = await run<{ traffic: TrafficDifference }>(['diff', file, ...range], nodeFlags);
      if (output.traffic.messages === count && output.traffic.moved[0]?.count === count / 10) return cost;
      throw new Error(`diff of ${count} messages gave ${JSON.stringify(output.traffic)}.`);
    };
    return [
      {
        what: 'diff --since of 1,000,000 / gunzip and JSON.parse',
        value: await rateOf(() => diff(MESSAGES)),
        unit: 'x rate',
        atLeast: 0.334,
      },
      ...(await memoryOf(diff)),
    ];
  });
}

/** `read` runs a command on the first so many messages. */
async function memoryOf(read: (count: number, ...nodeFlags: string[]) => Promise<Cost>): Promise<Result[]> {
  const both = async (...nodeFlags: string[]): Promise<[Cost, Cost]> => [
    await read(MESSAGES, SMALL_HEAP, ...nodeFlags),
    await read(MESSAGES / 4, SMALL_HEAP, ...nodeFlags),
  ];
  const [[all, quarter], [kept, keptOfQuarter]] = [await both(), await both('--expose-gc')];
  return [
    { what: 'peak memory, 1,000,000 messages / 250,000', value: all.peak / quarter.peak, unit: 'x', atMost: 1.25 },
    { what: 'peak memory, with a heap of 64 MB', value: all.peak / 2 ** 20, unit: 'MB' },
    // The objects are 65 MB as they are fetched, and 820 MB unzipped.
    {
      what: 'buffers in use, 1,000,000 messages - 250,000',
      value: (kept.buffers - keptOfQuarter.buffers) / 2 ** 20,
      unit: 'MB',
      atMost: 5,
    },
    { what: 'buffers in use', value: kept.buffers / 2 ** 20, unit: 'MB' },
  ];
}

async function withArchive(measure: (archive: Archive) => Promise<Result[]>): Promise<Result[]> {
  const runtime = await startRuntime();
  const outdir = mkdtempSync(join(tmpdir(), 'sns-router-bench-'));
  try {
    const app = new App({ outdir });
    new ContentRouter(new Stack(app, 'Bench'), 'Router', { routes, archive: { retention: Duration.days(1) } });
    app.synth();
    await runtime.deploy(outdir, 'Bench');
    const aws = connect({ endpoint: runtime.endpoint });
    const [s3, location] = [s3Of(aws), archiveOf(await findRouter(aws, { stack: 'Bench' }))];
    const write = archiveWriter(location, s3);
    for (let from = 0; from < MESSAGES; from += BATCH) await write(times(BATCH, (at) => recordAt(from + at)));

    return await measure({
      folder: outdir,
      async rateOf(command) {
        let [bare, own] = [Infinity, Infinity];
        for (let round = 0; round < ROUNDS; round++) {
          bare = Math.min(bare, await bareMicros(s3, location));
          own = Math.min(own, (await command()).micros);
        }
        return bare / own;
      },
      async run(words, nodeFlags = []) {
        const args = [...words, '--stack', 'Bench', '--endpoint', runtime.endpoint, '--json'];
        const { stdout } = await promisify(execFile)(process.execPath, [
          ...nodeFlags,
          '-e',
          MEASURED_COMMAND,
          '--',
          ...args,
        ]);
        const [output, { user, system, peak, buffers }] = stdout
          .trimEnd()
          .split('\n')
          .map((line) => JSON.parse(line));
        return { output, micros: user + system, peak, buffers };
      },
    });
  } finally {
    await runtime.close();
    rmSync(outdir, { recursive: true, force: true });
  }
}

const DECISION = { outcome: 'routed', routes: ['placed'], to: ['orders'] };
const timeAt = (at: number): string => new Date(START + at * 10).toISOString();

function recordAt(at: number): ArchiveRecord {
  const attributes = { type: 'order.placed', customer: `customer-${at}`, 'sns-router.id': `order-${at}` };
  const body = JSON.stringify({
    Type: 'Notification',
    MessageId: randomUUID(),
    TopicArn: 'arn:aws:sns:us-east-1:000000000000:orders',
    Message: JSON.stringify({
      order: at,
      lines: times(4, (line) => ({ sku: `sku-${(at * 7 + line) % 9973}`, count: line })),
    }),
    Timestamp: timeAt(at),
    MessageAttributes: Object.fromEntries(
      Object.entries(attributes).map(([name, Value]) => [name, { Type: 'String', Value }]),
    ),
  });
  return recordOf(fromEnveloped(body, {}) as SnsMessage, DECISION, START);
}

async function bareMicros(client: S3Client, { bucket: Bucket }: ArchiveLocation): Promise<number> {
  const objects: Uint8Array[] = [];
  for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket })) {
    for (const { Key } of Contents) {
      const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }));
      if (Body) objects.push(await Body.transformToByteArray());
    }
  }
  const before = process.cpuUsage();
  let parsed = 0;
  for (const object of objects)
    for (const line of gunzipSync(object).toString().split('\n')) if (line && JSON.parse(line)) parsed++;
  const { user, system } = process.cpuUsage(before);
  if (parsed !== MESSAGES) throw new Error(`The archive holds ${parsed} messages, not ${MESSAGES}.`);
  return user + system;
}
