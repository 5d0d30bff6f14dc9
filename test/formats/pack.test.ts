import { expect, it } from 'vitest';
import { withoutSignature } from '../../lib/aws/envelope';
import { readPack, writePacks } from '../../lib/formats/pack';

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
  expect(JSON.parse(withoutSignature(text, rest))).toEqual(cut ? { ...rest, Signature: '' } : JSON.parse(text));
});
