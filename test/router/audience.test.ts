import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Subscribers } from '../../lib/router/subscribers';
import { messageReader } from '../../lib/routes/read-message';
import { envelopeOf } from '../support/messages';

const read = messageReader([]);
const time = fc.constantFrom(0, 10, 20);
const filter = fc.constantFrom(
  ...[
    { type: ['a'] },
    { type: ['a', '1'], 'x.y': [{ exists: false }] },
    { $or: [{ type: [1] }, { 'x.y': ['a'] }] },
  ].map((policy) => ({ policy, scope: 'MessageAttributes' })),
  ...[{ type: ['a'] }, { type: ['a', null], x: { y: [{ exists: false }] } }, { x: { y: [1], z: ['a'] } }].map(
    (policy) => ({ policy, scope: 'MessageBody' }),
  ),
);
const state = fc.tuple(filter, fc.boolean()).map(([each, raw]) => ({ ...each, raw }));
const spans = fc.tuple(time, state, fc.option(state)).map(([at, first, next]) =>
  next
    ? [
        { from: 0, until: at + 5, state: first },
        { from: at, state: next },
      ]
    : [{ from: at, state: first }],
);
const timeline = fc
  .tuple(
    fc.array(spans, { minLength: 1, maxLength: 3 }),
    fc.array(fc.record({ from: time, raw: fc.boolean() }), { maxLength: 2 }),
  )
  .map(([tracks, unfiltered]) => ({
    tracks: tracks.map((each, at) => ({ key: `t${at}`, id: `t${at}`, protocol: 'sqs', spans: each })),
    discovery: { unfiltered: unfiltered.map((each, at) => ({ ...each, id: `u${at}`, protocol: 'sqs' })) },
  }));
const attribute = fc.constantFrom(
  ...['a', 'a', '1', '"'].map((StringValue) => ({ DataType: 'String', StringValue })),
  { DataType: 'Number', StringValue: '1' },
  { DataType: 'String.Array', StringValue: '["a"]' },
);
const body = fc.constantFrom(
  ...['{"type":"a"}', '{"type":"b"}', '{"type":"b","type":"a"}', '{"type":["b","a"]}', '{"type":["b","b"]}', '\u0001'],
  ...['{"type":"a","x":{}}', '{"type":"a","x":{"y":[]}}', '{"type":null,"x":{}}', '{"type":[],"x":{}}', '{"x":{}}'],
  ...['{"x":{"y":1,"z":"a"}}', '{"x":{"y":"1","z":"a"}}', '{"x":[{"y":1},{"z":"a"}]}'],
);
const message = fc
  .tuple(
    fc.dictionary(fc.constantFrom('type', 'x.y', 'other'), attribute, { maxKeys: 2 }),
    body,
    fc.constantFrom(3, 7, 10, 12, 15, 17, 20, 30),
  )
  .map(([attributes, body, at]) => envelopeOf(attributes, { body, at }));

it("names a message's receivers whatever messages came before it", () => {
  const property = fc.property(timeline, fc.array(message, { minLength: 200, maxLength: 200 }), (known, envelopes) => {
    const used = new Subscribers(known, 25);
    const audiences = (subscribers: () => Subscribers) =>
      envelopes.map((envelope) => subscribers().audienceOf(envelope, read(envelope)));
    const got = audiences(() => used);
    expect(got).toEqual(audiences(() => new Subscribers(known, 25)));
    expect(got.map(({ receivers }) => receivers.filter((name) => name.startsWith('@sqs:t')).sort())).toEqual(
      envelopes.map((envelope) =>
        used
          .takers(envelope, read(envelope))
          .map(({ id }) => `@sqs:${id}`)
          .sort(),
      ),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
