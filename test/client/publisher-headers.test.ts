import { expect, it } from 'vitest';
import { z } from 'zod';
import { createPublisher } from '../../lib/client';
import { resourcesAt } from '../contract/contract';
import { testRuntime } from '../support/runtime';

const headers = {
  type: { type: 'string', from: 'body.type', values: ['paid', 'a "quoted" one'] },
  total: { type: 'number', from: 'body.lines.total' },
  title: { type: 'string', from: 'subject' },
  tags: { type: 'string[]', values: ['a', 'b'] },
};

async function publishing({ schemas } = { schemas: { paid: z.object({ order: z.number() }) } }) {
  const { runtime, sns } = await testRuntime();
  const topic = await resourcesAt(runtime.clientConfig).topic();
  const queue = await topic.subscriber();
  return {
    ...createPublisher({ headers, topicArn: topic.TopicArn, sns, schemas }),
    sent: async () =>
      (await queue.drain()).map(({ Body }) => {
        const { Subject, MessageAttributes } = JSON.parse(Body);
        const { 'sns-router.id': _, ...attributes } = MessageAttributes;
        return { Subject, ...attributes };
      }),
  };
}

it('sends a subject as the subject, a list as a String.Array, and no attribute for a body header', async () => {
  const { publish, publishEvent, sent } = await publishing({});
  await publish({ headers: { title: 'Paid', tags: ['a', 'b'] }, body: { type: 'paid', order: 1 } });
  await publish({ headers: { tags: 'a' }, body: { type: 'a "quoted" one' } });
  await publish({ headers: { tags: [] }, body: 'text' });
  await publishEvent({ specversion: '1.0', id: '1', source: 'shop', type: 'paid', total: 3, data: { order: 1 } });
  const tags = (Value) => ({ Type: 'String.Array', Value });
  expect(await sent()).toEqual([{ Subject: 'Paid', tags: tags('["a","b"]') }, { tags: tags('["a"]') }, {}, {}]);
});

it('refuses what the router would misread, and sends none of it', async () => {
  const { publish, sent } = await publishing();
  const refusals = [
    [{ body: { type: 'piad' } }, /"piad" is not a known value.*"paid"/],
    [{ body: '{"type":7}' }, /"type" is declared "string", but is 7/],
    [{ body: { lines: [{ total: 1 }, { total: 2 }] } }, /"total".*2 values/],
    [{ body: { type: 'paid' } }, /schema of "paid"/],
    [{ headers: { type: 'paid' }, body: {} }, /"type" is read from body\.type/],
    [{ headers: { title: 'two\nlines' }, body: {} }, /is the subject/],
    [{ headers: { title: 'x'.repeat(101) }, body: {} }, /is the subject/],
    [{ headers: { tags: ['a', 1] }, body: {} }, /declared "string\[\]"/],
    [{ headers: { tags: ['a', 'c'] }, body: {} }, /"c" is not a known value/],
  ];
  for (const [message, why] of refusals)
    await expect(publish(message)).rejects.toMatchObject({ code: 'invalid', message: expect.stringMatching(why) });
  expect(await sent()).toEqual([]);
});
