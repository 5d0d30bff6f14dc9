import fc from 'fast-check';
import { expect, it } from 'vitest';
import { cutSignature, isWellSigned } from '../../lib/aws/envelope';
import { readPack } from '../../lib/formats/pack';
import { tryParseJson } from '../../lib/util/json';
import { writePacks } from '../support/packs';

it('keeps a pack of many pieces whole while later packs are written', () => {
  const batches = ['a', 'bé', '😀'].map((text, at) =>
    [70_000, 1, 30_000].map((times) => ({ envelope: text.repeat(times), owed: { unsent: ['d'.repeat(at)] } })),
  );
  const packs = batches.flatMap((held) => writePacks({ at: 1, waits: true }, held, 2 ** 20));
  expect(packs.map(({ header, base64 }) => readPack(header + base64.join('')))).toEqual(batches);
  expect(packs.map(({ header, content }) => readPack(header + content))).toEqual(batches);
});

it.each([
  [{}, true],
  [{ Signature: 'a"b' }, false],
  [{ UnsubscribeURL: 'a"b' }, false],
  [{ SigningCertURL: undefined }, false],
])('cuts a signature out only where the rest stays JSON: %j', (change, cut) => {
  const rest = { Message: '{"a":1}', MessageAttributes: {} };
  const signature = { SignatureVersion: '1', Signature: 's', SigningCertURL: 'c', UnsubscribeURL: 'u', ...change };
  const text = JSON.stringify({ Message: rest.Message, ...signature, ...rest }, null, 2);
  expect(JSON.parse(cutSignature(text).unsigned)).toEqual(cut ? { ...rest, Signature: '' } : JSON.parse(text));
});

it('finds an envelope to be JSON by its two parts only if the whole of it is', () => {
  const signature = { SignatureVersion: '1', Signature: 's', SigningCertURL: 'c', UnsubscribeURL: 'u' };
  const whole = JSON.stringify({ Message: '{"SignatureVersion":"1"}', ...signature, Subject: 'a' });
  const damage = fc.tuple(fc.nat(whole.length), fc.constantFrom('"', '\\', '\\"', '\\x', '\n', ',', 'é'));
  const property = fc.property(fc.array(damage, { maxLength: 2 }), (edits) => {
    const text = edits.reduce((sum, [at, added]) => sum.slice(0, at) + added + sum.slice(at), whole);
    const cut = cutSignature(text);
    const [parsed, rest] = [tryParseJson(text), tryParseJson(cut.unsigned)];
    expect(rest !== undefined && isWellSigned(cut)).toBe(parsed !== undefined);
    if (parsed) expect([rest.Message, rest.Subject]).toEqual([parsed.Message, parsed.Subject]);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
