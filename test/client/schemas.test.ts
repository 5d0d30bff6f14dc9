import { expect, it } from 'vitest';
import { z } from 'zod';
import { createPublisher, sqsHandler } from '../../lib/client';
import { sqsEvent } from '../../lib/testing';
import { resourcesAt } from '../contract/contract';
import { testRuntime } from '../support/runtime';

const schemas = { placed: z.object({ total: z.number() }) };
const [GOOD, BAD] = [{ total: 1 }, { total: 'one' }];
const UNFIT = /^invalid: The body does not fit the schema of "placed"/;

async function publishing(type) {
  const { runtime, sns } = await testRuntime();
  const topic = await resourcesAt(runtime.clientConfig).topic();
  const queue = await topic.subscriber({ RawMessageDelivery: 'true' });
  const publisher = createPublisher({ headers: { type }, topicArn: topic.TopicArn, sns, schemas });
  const fate = (sent) =>
    sent.then(
      () => 'sent',
      ({ code, message }) => `${code}: ${message}`,
    );
  /** What becomes of a message with a stop ahead, which a consumer hands to `step`. */
  async function forwarded(given, step, { rawMessageDelivery = true, ...options } = { parse: JSON.parse }) {
    let result = '';
    const handler = async (message) => {
      result = await fate(step(message));
    };
    await sqsHandler({ handler, ...options })(sqsEvent([{ slip: ['a', 'b'], ...given }], { rawMessageDelivery }));
    return result;
  }
  return { ...publisher, fate, forwarded, sent: async () => (await queue.drain()).map(({ Body }) => Body) };
}

it.each([
  ['string', {}, /^invalid: The message has no "type".*Give it in headers/],
  ['string', { headers: { type: null } }, /has no "type"/],
  ['string[]', { headers: { type: [] } }, /has no "type"/],
  [{ type: 'string', from: 'subject' }, {}, /has no "type"/],
  [{ type: 'string', from: 'body.kind' }, { attributes: { type: 'placed' } }, /has no "type".*body\.kind/],
  ['string[]', { headers: { type: ['other', 'placed'] } }, UNFIT],
])('lets no message past its schema where the type is %j: %j', async (type, message, problem) => {
  const { publish, fate, sent } = await publishing(type);
  expect(await fate(publish({ body: BAD, ...message }))).toMatch(problem);
  expect(await sent()).toEqual([]);
});

it('sends a type that has no schema', async () => {
  const { publish, sent } = await publishing('string');
  await publish({ headers: { type: 'other' }, body: 'x' });
  expect(await sent()).toEqual(['x']);
});

it('checks every body that a step changes, and passes on one that it leaves', async () => {
  const { forward, forwarded, sent } = await publishing('string');
  const placed = { headers: { type: 'placed' }, body: GOOD };
  expect(await forwarded(placed, (message) => forward({ ...message, body: BAD }))).toMatch(UNFIT);
  expect(await forwarded(placed, (message) => forward({ ...message, body: JSON.stringify(BAD) }), {})).toMatch(UNFIT);
  expect(await forwarded({}, (message) => forward(message, { body: GOOD }))).toMatch(/has no "type"/);
  expect(await sent()).toEqual([]);
  expect(await forwarded(placed, (message) => forward({ ...message, headers: { ...message.headers } }), {})).toBe(
    'sent',
  );
  expect(await forwarded({ body: BAD }, forward)).toBe('sent');
});

it('finds the type of a forwarded message in its subject, or in its list', async () => {
  const bySubject = await publishing({ type: 'string', from: 'subject' });
  const step = (message) => bySubject.forward(message, { body: BAD });
  expect(await bySubject.forwarded({ subject: 'placed' }, step, { rawMessageDelivery: false })).toMatch(UNFIT);
  const { forward, forwarded } = await publishing('string[]');
  expect(await forwarded({ headers: { type: ['placed'] } }, (message) => forward(message, { body: BAD }))).toMatch(
    UNFIT,
  );
});

it('refuses schemas in a Map, which it would take for none', () => {
  const options = { headers: { type: 'string' }, topicArn: 'arn:aws:sns:us-east-1:1:t' };
  expect(() => createPublisher({ ...options, schemas: new Map(Object.entries(schemas)) })).toThrow(
    'Object.fromEntries',
  );
});
