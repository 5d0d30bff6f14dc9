import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { Duration } from 'aws-cdk-lib';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { ArchiveReader } from '../../lib/operations/archive/reader';
import { Waiting } from '../../lib/operations/archive/waiting';
import { archivedLine, archiveObject } from '../support/archive';
import { operatedRouter, tableWith } from '../support/stack-command';

const HOUR = Date.UTC(2026, 2, 1, 9);
const RANGE = { since: '2026-03-01T00:00:00.000Z', until: '2026-03-02T00:00:00.000Z' };
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

it('reads overlapping objects once each, and gives each message once and in order from what memory holds', async () => {
  const router = await operatedRouter(tableWith(), { archive: { retention: Duration.days(1) } });
  const [s3, location] = [new S3(router.runtime.clientConfig), router.manifest.archive];
  // In each of two hours, ten objects span it all. An eleventh repeats the first, as after a retry.
  const lineAt = (at, more = {}) => archivedLine(`é${at}`, HOUR + at * 30_000, more);
  for (const first of [0, 120]) {
    for (let object = 0; object <= 10; object++) {
      const lines = times(12, (at) => lineAt(first + at * 10 + (object % 10), { to: [`copy-${object}`] }));
      await s3.putObject(archiveObject(location, lines.reverse(), object === 10 ? 'z' : 'a'));
    }
  }
  const folder = mkdtempSync(join(tmpdir(), 'sns-router-test-'));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  const read = async (maxWaitingBytes, signal = undefined, each = () => {}) => {
    const reader = new ArchiveReader(s3, location, { onProblem() {}, maxWaitingBytes });
    const messages = [];
    for await (const { record, envelope } of reader.read({ ...RANGE, signal })) {
      messages.push([record.id, envelope.Message, ...record.to]);
      each();
    }
    return { messages, objects: reader.counts.objects };
  };

  vi.stubEnv('TMPDIR', folder);
  const messages = times(240, (at) => [`é${at}`, `é${at}`, `copy-${at % 10}`]);
  const leavesNoFile = () => expect(readdirSync(folder)).toEqual([]);
  for (const bytes of [0, 5_000, 50_000, undefined])
    expect(await read(bytes, undefined, leavesNoFile)).toEqual({ messages, objects: 22 });

  const stop = new AbortController();
  expect((await read(5_000, stop.signal, () => stop.abort())).messages).toHaveLength(1);

  // Only what does not fit in memory needs the folder.
  vi.stubEnv('TMPDIR', join(folder, 'missing'));
  expect((await read(undefined)).messages).toEqual(messages);
  await expect(read(5_000)).rejects.toThrow(/missing" cannot be written .* Set TMPDIR/);
});

it('gives the first copy of each message in order, however its objects overlap and memory runs out', () => {
  const objects = fc.array(fc.array(fc.nat(8), { maxLength: 6 }), { maxLength: 8 });
  const property = fc.property(objects, fc.nat(5_000), (delays, maxBytes) => {
    const [waiting, firsts, taken] = [new Waiting(maxBytes), new Map(), []];
    const timeAt = (at) => new Date(HOUR + at).toISOString();
    for (const [start, object] of delays.entries()) {
      taken.push(...waiting.takeBefore(timeAt(start)));
      for (const [line, delay] of object.entries()) {
        const record = { publishedAt: timeAt(start + delay), messageId: 'm', id: `${start}/${line}`, envelope: '' };
        if (!firsts.has(record.publishedAt)) firsts.set(record.publishedAt, record.id);
        waiting.add({ record });
      }
    }
    taken.push(...waiting.takeBefore(RANGE.until));
    expect(taken.map(({ record }) => [record.publishedAt, record.id])).toEqual([...firsts].sort());
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
