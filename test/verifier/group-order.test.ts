// On a FIFO router, what follows a record that comes back must come back too, even if it needs no send of its own.

import { expect, it } from 'vitest';
import { attributesOf, envelopeOf } from '../support/messages';
import { writePacks } from '../support/packs';
import { operatedRouter } from '../support/stack-command';

const TABLE = {
  headers: { type: 'string' },
  routes: [
    { name: 'coded', when: { type: { regex: '^(coded)+$' } }, to: 'coded' },
    { name: 'native', when: { type: 'native' }, to: 'native' },
  ],
};
const envelopeFor = (type, body) => JSON.stringify(envelopeOf(attributesOf({ type }), { body, at: Date.now() }));

/** Gives the positions of the records that come back. */
async function returnedOf({ runtime, manifest }, queue, records) {
  const { batchItemFailures } = await runtime.invoke(manifest.function, {
    Records: records.map(([MessageGroupId, body], at) => ({
      body,
      messageId: `${at}`,
      eventSourceARN: queue,
      attributes: { MessageGroupId, MessageDeduplicationId: `${at}`, ApproximateReceiveCount: '1' },
    })),
  });
  return batchItemFailures.map(({ itemIdentifier }) => Number(itemIdentifier));
}

it('the router gives back the rest of a group after a failed send, and no other group', async () => {
  const router = await operatedRouter(TABLE, { fifo: true });
  router.runtime.faults.denyQueue = (name) => name.includes('Tocoded');
  const records = [
    ['g', envelopeFor('native', 'before')],
    ['g', envelopeFor('coded', 'fails')],
    ['g', envelopeFor('native', 'after')],
    ['h', envelopeFor('native', 'elsewhere')],
  ];
  expect(await returnedOf(router, router.manifest.fallback, records)).toEqual([1, 2]);
});

it("the verifier sends nothing of a group's later packs while one waits for a reading", async () => {
  const router = await operatedRouter(TABLE, { fifo: true });
  const packOf = (groupId, body, waits) => {
    const held = { envelope: envelopeFor('coded', body), owed: { unsent: ['coded'] }, groupId };
    const [{ header, content }] = writePacks({ at: Date.now(), waits }, [held], 2 ** 20);
    return [groupId, header + content];
  };
  const packs = [packOf('g', 'waits', true), packOf('g', 'after', false), packOf('h', 'elsewhere', false)];
  expect(await returnedOf(router, router.manifest.hold, packs)).toEqual([0, 1]);
  expect((await router.received('coded')).map(({ Body }) => Body)).toEqual(['elsewhere']);
});
