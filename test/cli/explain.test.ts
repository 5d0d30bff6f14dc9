import { expect, it } from 'vitest';
import { parkedForms } from '../../lib/router/parked';
import { runCommand, tempFile } from '../support/command';
import { attributesOf, envelopeOf } from '../support/messages';

const ORDERS = 'examples/orders/routes.ts';

async function explain(args, input) {
  const { status, stdout } = await runCommand(['explain', ORDERS, ...args, '--json'], { input });
  return { status, ...JSON.parse(stdout) };
}

it('names the winning route, the condition that failed for each earlier one, and the path', async () => {
  const { status, stdout } = await runCommand([
    'explain',
    ORDERS,
    'type=order.placed',
    'amount=40',
    'customer=trial-7',
  ]);
  expect(
    stdout,
  ).toBe(`A message with type "order.placed", amount 40, customer "trial-7" goes to audit, sandbox (routes audit, trial).

Routes, in order
  audit  takes a copy, which is not a match
  large  no: amount is 40, and it needs {"gte":10000}
  trial  MATCHES

Path
  SNS delivers it to audit.
  The router Lambda delivers it to sandbox.
`);
  expect(status).toBe(0);
});

it.each([
  [['type=Order.Shipped'], 'shipped', { kind: 'letter-case', value: 'order.shipped' }],
  [['type=sytem.ping'], 'pings', { kind: 'typo', value: 'system.ping' }],
  [['type=ordr.refunded'], 'audit', { kind: 'typo', value: 'order.refunded' }],
  [['type=system.ping '], 'pings', { kind: 'spaces', value: 'system.ping' }],
  [['Type=system.ping'], 'pings', { kind: 'header-name', given: 'Type' }],
  [['type=order.placed', 'amount:String=12000'], 'large', { kind: 'data-type', header: 'amount', value: 12_000 }],
])('exits 1 for %j, and finds the route that it nearly matches', async (args, route, correction) => {
  const { status, nearest } = await explain(args);
  expect(nearest.find((near) => near.route === route).corrections).toMatchObject([correction]);
  expect(status).toBe(1);
});

it('suggests nothing for a message that is near no route', async () => {
  expect(await explain(['type=invoice.issued'])).toMatchObject({
    nearest: [],
    path: { parked: expect.stringMatching(/^no-route/), lostWithoutNet: false },
  });
});

it('shows that SNS still delivers a malformed message, and that the router Lambda rescues one that SNS cannot see', async () => {
  const [malformed, hidden] = await Promise.all([
    explain(['type=order.shipped', 'amount:String=1']),
    explain(['type=order.shipped', 'note=say "hi"']),
  ]);
  expect(malformed.path).toMatchObject({ sns: ['audit', 'ledger'], parked: expect.stringMatching(/^wrong-type/) });
  expect(hidden.path).toEqual({
    sns: [],
    unverified: [],
    filtersAttributes: true,
    function: ['audit', 'ledger'],
    parked: null,
    dropped: false,
    visible: false,
    visibility: 'no',
    lostWithoutNet: true,
  });
});

it('tells a test that fails from one that throws', async () => {
  const file = tempFile(
    'routes.js',
    `export default { headers: { type: 'string' }, routes: [{ name: 'a', when: {}, to: 'a', test: (h) => JSON.parse(h.type) }] };`,
  );
  const [fails, throws] = await Promise.all(
    ['type=0', 'type=x'].map((header) => runCommand(['explain', file, header])),
  );
  expect(fails.stdout).toContain('a  no: its test returned false');
  expect(throws.stdout).toContain('the test of route "a" threw');
});

const headers = { type: 'order.placed', amount: 12_000 };
const attributes = attributesOf(headers);
const envelope = envelopeOf(attributes);
const [parkedRaw, parkedEnvelope] = parkedForms({ envelope }, { reason: 'no-route: x' }).map(
  ({ MessageBody, MessageAttributes }) => ({ Body: MessageBody, MessageAttributes }),
);
const lambdaAttributes = {
  type: { dataType: 'String', stringValue: 'order.placed' },
  amount: { dataType: 'Number', stringValue: '12000' },
};

it.each(
  Object.entries({
    'an SNS envelope': envelope,
    'a raw SQS message': { Body: 'text', MessageAttributes: attributes },
    'an envelope from receive-message': { Messages: [{ Body: JSON.stringify(envelope) }] },
    'an SQS event': { Records: [{ body: 'text', messageAttributes: lambdaAttributes }] },
    'an SNS event': { Records: [{ Sns: envelope }] },
    'a parked message': parkedRaw,
    'a parked envelope': parkedEnvelope,
    'a line for publish': { headers, body: {} },
  }),
)('reads %s from standard input', async (_, message) => {
  const explanation = await explain([], `\ufeff${JSON.stringify(message, null, 2)}\r\n`);
  expect(explanation.headers).toEqual(headers);
  expect(explanation.path.sns).toEqual(['audit', 'review']);
});

it.each(['\n', '\r\n', '\r'])('reads JSON Lines that end in %j, past empty ones', async (end) => {
  const input = ['', '{"headers":{"type":"a"}}', ' ', '{"headers":{"type":"b"}}', ''].join(end);
  const { stdout } = await runCommand(['explain', ORDERS], { input });
  expect(stdout.match(/(?<=^A message with type )\S+/gm)).toEqual(['"a"', '"b"']);
});

it.each([
  ['', /is empty. Give headers/],
  ['type=x\nmore', /is not JSON/],
  ['{"type":"x"}', /is not a message. Give an SNS envelope/],
  ['{"MessageAttributes":{"type":"x"}}', /The attribute "type" is "x". Write it as/],
  ['{"MessageAttributes":{"type":{"Type":"string","Value":"x"}}}', /Write it as {"DataType": "String"/],
  [JSON.stringify(Array(11).fill({ headers })), /11 messages. Give 10 at most/],
])('refuses bad input (%#) in one line', async (input, message) => {
  const { status, stderr } = await runCommand(['explain', ORDERS], { input });
  expect(stderr).toMatch(message);
  expect({ status, lines: stderr.trimEnd().split('\n').length }).toEqual({ status: 2, lines: 1 });
});

it('warns of a header that looks misspelt, although a route matches without it', async () => {
  const { status, stderr } = await runCommand([
    'explain',
    'examples/orders/routes.ts',
    'type=order.placed',
    'amout=12000',
  ]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringContaining('"amout". Did you mean "amount"?') });
});
