import { randomBytes } from 'node:crypto';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { S3Client } from '@aws-sdk/client-s3';
import { Duration } from 'aws-cdk-lib';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { cutSignature, parseEnvelope } from '../../lib/aws/envelope';
import { StateTable } from '../../lib/aws/state-table';
import { readPack, readPackHeader } from '../../lib/formats/pack';
import { StateCache } from '../../lib/router/state-cache';
import { archiveWriter } from '../../lib/verifier/archive/writer';
import { archivedLine } from '../support/archive';
import { writePacks } from '../support/packs';
import { operatedRouter, tableWith } from '../support/stack-command';

const MIB = 2 ** 20;
const HEADER = { at: 1_800_000_000_000, waits: true, settledBy: 'abcdefghijkl' };
const textOf = ({ header, content }) => header + content;

describe('a pack', () => {
  it('gives back what was put in it, in order, and is never too large', () => {
    const id = fc.option(fc.string({ minLength: 1 }), { nil: undefined });
    const held = fc.record({
      envelope: fc.string({ unit: 'grapheme', maxLength: 200, size: 'max' }),
      owed: fc.record({ unsent: fc.array(fc.string({ unit: 'grapheme' }), { maxLength: 2 }) }),
      groupId: id,
      traceHeader: id,
    });
    fc.assert(
      fc.property(fc.array(held, { maxLength: 30, size: 'max' }), (messages) => {
        const packs = writePacks(HEADER, messages, 3_000).map(textOf);
        expect(packs.flatMap(readPack)).toEqual(messages);
        for (const pack of packs) {
          expect(Buffer.byteLength(pack)).toBeLessThanOrEqual(3_000);
          expect(readPackHeader(pack)).toMatchObject(HEADER);
        }
      }),
      { seed: 3, numRuns: 60 },
    );
  });

  it.each([
    ['base64', randomBytes(500_000).toString('base64')],
    ['utf8', randomBytes(750_000).toString('base64')],
    ['gzip', 'é'.repeat(MIB / 2)],
  ])('holds one large message in %s', (encoding, envelope) => {
    const [pack] = writePacks(HEADER, [{ envelope, owed: {} }], MIB);
    expect([pack.encoding, Buffer.byteLength(textOf(pack)) <= MIB]).toEqual([encoding, true]);
    expect(readPack(textOf(pack))[0].envelope === envelope).toBe(true);
  });

  it('is left out for a message that fits none', () => {
    const envelope = randomBytes(MIB).toString('base64');
    expect(writePacks(HEADER, [{ envelope, owed: {} }], MIB)).toMatchObject([{ content: undefined }]);
  });

  it('keeps the signature for a destination that takes envelopes, and otherwise all but that', async () => {
    const other = { name: 'other', when: { type: 'other' }, to: 'wrapped' };
    const router = await operatedRouter(tableWith(other), { destinations: { wrapped: { rawMessageDelivery: false } } });
    const lookalike = '"SignatureVersion":"1","Signature":"a","SigningCertURL":"b","UnsubscribeURL":"c"';
    for (const type of ['placed', 'other']) {
      await router.publish({ type }, lookalike);
      await expect.poll(() => router.depth(router.manifest.fallback)).toEqual([0, 0]);
    }
    const sentTo = (url) => router.events('enqueued').flatMap(({ queueUrl, body }) => (queueUrl === url ? body : []));
    const [raw, wrapped] = sentTo(router.manifest.hold).map((pack) => readPack(pack)[0].envelope);
    const originals = sentTo(router.manifest.fallback);
    const { SignatureVersion: _a, SigningCertURL: _b, UnsubscribeURL: _c, ...rest } = parseEnvelope(originals[0]);
    expect([parseEnvelope(raw), wrapped]).toEqual([{ ...rest, Signature: '' }, originals[1]]);
    expect(cutSignature(raw).unsigned).toBe(raw);
  });
});

it('stores a document of any size, and refuses a write that is based on an old one', async () => {
  const router = await operatedRouter(tableWith());
  const open = () => new StateTable(new DynamoDB(router.runtime.clientConfig), router.manifest.stateTable);
  const large = { body: { noise: randomBytes(1_200_000).toString('base64') }, mark: { checkedAt: 1 } };
  expect(await open().write('claims', undefined, large)).toBe(true);
  const { claims: first } = await open().read();
  expect([first.parts, first.body.noise === large.body.noise]).toEqual([4, true]);

  const write = (before, body) => open().write('claims', before, { body, mark: { checkedAt: 2 } });
  let lost = 1;
  router.runtime.faults.call = ({ action }) => (action === 'PutItem' && lost-- === 0 ? 'lose-reply' : undefined);
  expect([await write(first, 'second'), await write(first, 'third'), await write(undefined, 'fourth')]).toEqual([
    true,
    false,
    false,
  ]);
  expect((await open().read()).claims.body).toBe('second');
});

describe("an instance's copy of the state", () => {
  afterEach(() => vi.useRealTimers());

  it('is read twice a minute whatever the traffic, and the router waits only for the first read', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const read = vi
      .fn()
      .mockResolvedValueOnce({ timeline: 'first' })
      .mockReturnValue(new Promise(() => {}));
    const cache = new StateCache({ read }, 30_000, () => {});
    for (let at = 0; at < 1_200; at++) {
      expect(await cache.current()).toEqual({ timeline: 'first' });
      vi.advanceTimersByTime(100);
    }
    expect(read).toHaveBeenCalledTimes(4);
  });
});

it('writes no archive object that its reader calls damaged', async () => {
  const router = await operatedRouter(tableWith(), { archive: { retention: Duration.days(1) } });
  const routes = Array.from({ length: 4_000 }, (_, at) => `${at}`.padEnd(250, 'x'));
  const records = Array.from({ length: 70 }, (_, at) => archivedLine(`m${at}`, Date.now() - 1_000, { routes }));
  const s3 = new S3Client({ ...router.runtime.clientConfig, forcePathStyle: true });
  expect((await archiveWriter(router.manifest.archive, s3)(records)).size).toBe(0);
  expect(await router.json('find', '--id', 'm69', '--since', '1h')).toMatchObject({
    status: 0,
    messages: [{ id: 'm69' }],
  });
});
