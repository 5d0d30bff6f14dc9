// A value becomes the same attribute wherever it is given.

import { describe, expect, it } from 'vitest';
import { readMessages } from '../../lib/cli/explain/message-json';
import { formatHeaderArguments } from '../../lib/cli/options/header-arguments';
import { entryFromArguments } from '../../lib/cli/publish/arguments';
import { parseMessages } from '../../lib/cli/publish/message-file';
import { entryMaker } from '../../lib/client/publish/entry';
import { corrector } from '../../lib/operations/redrive/correction';
import { toAttributes, toEnvelopeAttributes } from '../../lib/routes/attributes';
import { readHeaderList } from '../../lib/routes/read-table';
import { messageWith } from '../../lib/routes/write-message';
import { encode } from '../../lib/testing/messages';

const RULES = { headers: [], fifo: false, maxBytes: 262_144 };
const attributesIn = ({ request }) => toEnvelopeAttributes(request.MessageAttributes);
const fromFile = (line, rules = RULES) =>
  attributesIn(parseMessages(JSON.stringify({ body: {}, ...line }), 'file', rules)[0].entry);

const STRICT = {
  'the publisher': (headers, rules = RULES) => attributesIn(entryMaker(rules)({ headers, body: {} })),
  'publish --file': (headers, rules = RULES) => fromFile({ headers }, rules),
};
const LENIENT = {
  'the testing kit': (headers) => toEnvelopeAttributes(encode({ headers }).attributes),
  explain: (headers, rules = RULES) => readMessages({ headers }, rules.headers)[0].MessageAttributes,
};
const FROM_SAMPLES = {
  'a sample': (headers) => toEnvelopeAttributes(messageWith([], headers).attributes),
  'a sample given to publish': (headers, rules = RULES) => {
    const word = formatHeaderArguments(headers, rules.headers).replace(/^'(.*)'$/, '$1');
    return attributesIn(entryFromArguments([word], rules, {}));
  },
};

describe.each(Object.entries({ ...STRICT, ...LENIENT, ...FROM_SAMPLES }))('%s', (_, convert) => {
  it.each([
    ['é 1', 'String', 'é 1'],
    ['12', 'String', '12'],
    [-1.5, 'Number', '-1.5'],
    [1e21, 'Number', '1e+21'],
    [['a', 1, true, null], 'String.Array', '["a",1,true,null]'],
  ])('sends %j as a %s', (x, Type, Value) => {
    expect(convert({ x }).x).toEqual({ Type, Value });
  });
});

describe.each(Object.entries({ ...STRICT, ...LENIENT }))('%s', (_, convert) => {
  it.each([
    [{ x: '' }, 'not empty'],
    [{ x: true }, 'cannot carry true'],
    [{ x: { a: 1 } }, 'cannot carry'],
    [{ x: [['a']] }, 'a flat array'],
    [{ x: 1e126 }, 'SNS has no number'],
    [{ 'AWS.x': 'a' }, 'reserved'],
  ])('refuses %j', (headers, why) => {
    expect(() => convert(headers)).toThrow(why);
  });

  it('leaves out a header that is null', () => {
    expect(convert({ x: null })).not.toHaveProperty('x');
  });
});

it.each([
  ['12', 'amount', { Type: 'String', Value: '12' }, 'is declared "number"'],
  ['a"b', 'note', { Type: 'String', Value: 'a"b' }, 'hides a message'],
  [['a"b'], 'note', { Type: 'String.Array', Value: '["a\\"b"]' }, 'hides a message'],
])('lets a test or a command send %j as %s, which a publisher refuses', (value, name, attribute, why) => {
  const [headers, rules] = [{ [name]: value }, { ...RULES, headers: readHeaderList({ amount: 'number' }) }];
  for (const convert of Object.values(STRICT)) expect(() => convert(headers, rules)).toThrow(why);
  for (const convert of Object.values({ ...LENIENT, ...FROM_SAMPLES }))
    expect(convert(headers, rules)[name]).toEqual(attribute);
});

it('explains a line of a file with the attributes and the slip that publish gives it', () => {
  const line = { headers: { type: 'a' }, attributes: { amount: 5 }, slip: ['price', 'ship'] };
  const { 'sns-router.id': _, ...published } = fromFile(line);
  expect(Object.keys(published)).toHaveLength(4);
  expect(readMessages(line, [])[0].MessageAttributes).toEqual(published);
});

it.each(['a\n', 'a\uffff', 'a'.repeat(101)])('refuses the subject %j in a publisher and in redrive --set', (kind) => {
  const headers = readHeaderList({ kind: { type: 'string', from: 'subject' } });
  expect(() => STRICT['the publisher']({ kind }, { ...RULES, headers })).toThrow('is the subject');
  expect(() => corrector(headers, false, toAttributes({ kind }))).toThrow('is the subject');
});
