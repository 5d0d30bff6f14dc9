import { Duration } from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { readPack } from '../../lib/formats/pack';
import { attributesOf, envelopeOf } from '../support/messages';
import { operatedRouter } from '../support/stack-command';

const heldBy = (router) =>
  router.events('enqueued').flatMap(({ queueUrl, body }) => (queueUrl === router.manifest.hold ? readPack(body) : []));

it('holds a FIFO group in order, whoever delivers each message, and none that comes back', async () => {
  const routes = [
    { name: 'sent', when: { type: { regex: '^(sent)+$' } }, to: 'sent' },
    { name: 'denied', when: { type: { regex: '^(denied)+$' } }, to: 'denied' },
    { name: 'native', when: { type: 'native' }, to: 'native' },
  ];
  // With an archive, a message that the router has sent is held too.
  const router = await operatedRouter(
    { headers: { type: 'string' }, routes },
    { fifo: true, archive: { retention: Duration.days(1) } },
  );
  const { runtime, manifest } = router;
  runtime.faults.denyQueue = (name) => name.includes('Todenied');
  const Records = ['sent', 'native', 'sent', 'denied', 'native'].map((type, at) => ({
    body: JSON.stringify(envelopeOf(attributesOf({ type }), { id: `${at}`, at: Date.now() })),
    messageId: `${at}`,
    eventSourceARN: manifest.fallback,
    attributes: { MessageGroupId: 'g', MessageDeduplicationId: `${at}` },
  }));
  await runtime.invoke(manifest.function, { Records });
  const held = heldBy(router);
  expect(held.map(({ envelope }) => JSON.parse(envelope).MessageId)).toEqual(['0', '1', '2']);
});

/** Gives a standard router these bodies as one batch, while its unmatched queue refuses all. */
async function routeBatch(bodies) {
  const routes = [{ name: 'native', when: { type: 'native' }, to: 'native' }];
  const destinations = { native: { rawMessageDelivery: false } };
  const router = await operatedRouter({ headers: { type: 'string' }, routes }, { destinations });
  const { runtime, manifest } = router;
  runtime.faults.denyQueue = (name) => name.includes('Unmatched');
  const Records = bodies.map((body, at) => ({
    body,
    messageId: `${at}`,
    eventSourceARN: manifest.fallback,
    attributes: {},
  }));
  const { batchItemFailures } = await runtime.invoke(manifest.function, { Records });
  const held = heldBy(router);
  return { returned: batchItemFailures.map(({ itemIdentifier }) => Number(itemIdentifier)), held };
}

function signed(at, body = '') {
  const signature = { SignatureVersion: '1', Signature: 'SIGNED', SigningCertURL: 'c', UnsubscribeURL: 'u' };
  const envelope = envelopeOf(attributesOf({ type: 'native' }), { id: `${at}`, at: Date.now(), body });
  return JSON.stringify({ ...envelope, ...signature });
}

it('gives back just the records that failed, wherever they are in a long batch', async () => {
  const bodies = Array.from({ length: 40 }, (_, at) => (at % 13 === 0 ? 'junk' : signed(at, 'é'.repeat(5_000))));
  const { returned, held } = await routeBatch(bodies);
  expect(returned).toEqual([0, 13, 26, 39]);
  expect(held.map(({ envelope }) => envelope)).toEqual(bodies.filter((body) => body !== 'junk'));
});

it('holds an envelope without its signature if that is not JSON, so that its pack stays readable', async () => {
  const { held } = await routeBatch([signed(0).replace('SIGNED', '\\x'), signed(1)]);
  expect(held.map(({ envelope }) => JSON.parse(envelope))).toMatchObject([
    { MessageId: '0', Signature: '' },
    { MessageId: '1', Signature: 'SIGNED' },
  ]);
});
