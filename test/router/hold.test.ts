import { Duration } from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { readPack } from '../../lib/formats/pack';
import { attributesOf, envelopeOf } from '../support/messages';
import { operatedRouter } from '../support/stack-command';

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
  const held = router
    .events('enqueued')
    .flatMap(({ queueUrl, body }) => (queueUrl === manifest.hold ? readPack(body) : []));
  expect(held.map(({ envelope }) => JSON.parse(envelope).MessageId)).toEqual(['0', '1', '2']);
});
