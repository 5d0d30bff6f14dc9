// check, diff and graph as a user runs them, and what all five offline commands have in common.

import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { runCommand, tempFile } from '../support/command';

const ORDERS = 'examples/orders/routes.ts';
const route = (name, when, to = name) => ({ name, when, to });
const tableFile = (routes, more = {}) =>
  tempFile('routes.json', { headers: { type: 'string', amount: 'number' }, routes, ...more });
const SUBSCRIPTION = {
  Type: 'AWS::SNS::Subscription',
  Properties: { TopicArn: 'arn:aws:sns:us-east-1:123456789012:t', Protocol: 'email', Endpoint: 'a@example.com' },
};

describe.each([
  ['check', (file) => [file]],
  ['explain', (file) => [file, 'type=order.shipped']],
  ['graph', (file) => [file]],
  ['diff', (file) => [ORDERS, file]],
  ['audit', (file) => [file]],
])('%s', (command, argumentsFor) => {
  it('has help with an example, prints JSON, and loads neither the CDK nor the SDK', async () => {
    const file = command === 'audit' ? tempFile('t.json', { Resources: { SUBSCRIPTION } }) : ORDERS;
    const spy = tempFile('spy.js', "process.on('exit', () => console.error(Object.keys(require.cache).join()))");
    const [help, run] = await Promise.all([
      runCommand([command, '--help']),
      runCommand([command, ...argumentsFor(file), '--json'], { env: { NODE_OPTIONS: `--require ${spy}` } }),
    ]);
    expect(help).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(`Examples?:\\n(.*\\n)*.*sns-router ${command} `),
    });
    expect(run.status).toBe(0);
    expect(JSON.parse(run.stdout).omitted).toEqual({});
    expect(run.stderr).toContain('commander');
    expect(run.stderr).not.toMatch(/aws-cdk|@aws-sdk/);
  });

  it('exits 2 on a missing or broken file, naming it, with no stack trace', async () => {
    const broken = tempFile('broken.json', '{\n"routes": [,]\n}');
    const [missing, unreadable] = await Promise.all(
      ['nowhere.json', broken].map((file) => runCommand([command, ...argumentsFor(file)])),
    );
    expect(missing).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(/^sns-router: There is no .*nowhere.json.* Give .*\n$/),
    });
    expect(unreadable).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(/broken.json[\s\S]*UTF-8/),
    });
    expect(unreadable.stderr).not.toMatch(/^\s+at /m);
  });
});

describe('check', () => {
  it('says who handles each route, why, and how much of the limits each policy uses', async () => {
    const { status, stdout } = await runCommand(['check', ORDERS]);
    expect(stdout).toMatch(/trial +Lambda +SNS cannot express its condition on "customer".\n +To make it native: List/);
    expect(stdout).toMatch(/review +2\/5 +1\/150/);
    expect(stdout).toContain('"large" before "placed"\n    type=order.placed amount=10000 goes to audit, review');
    expect(stdout).toMatch(/OK: 0 dead routes, 3 of 3 examples passed.\n$/);
    expect(status).toBe(0);
  });

  it.each([
    [
      'a dead route',
      [route('all', { type: { prefix: 'a' } }), route('one', { type: 'ab' })],
      [],
      /"one": .* taken first by "all".*\n +type=ab goes to all/,
    ],
    [
      'a failed example',
      [route('a', { type: 'a' })],
      [{ headers: { type: 'b' }, to: 'a' }],
      /should go to a, but goes to no destination/,
    ],
  ])('exits 1 for %s', async (_, routes, examples, text) => {
    expect(await runCommand(['check', tableFile(routes, { examples })])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(text),
    });
  });

  it('warns of a route that it can neither reach nor prove dead', async () => {
    const file = tableFile([route('a', { type: { regex: '^a+$' } }), route('b', { type: { regex: '^aa*$' } })]);
    expect(await runCommand(['check', file])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/may be dead.*\n +"b"\n/),
    });
  });

  it('stays short on 10,000 routes, and says what it left out', async () => {
    const routes = Array.from({ length: 10_000 }, (_, at) => route(`r${at}`, { type: `t${at % 5000}` }, 'q'));
    const { status, stdout } = await runCommand(['check', tableFile(routes)]);
    expect(stdout.split('\n').length).toBeLessThan(300);
    expect(stdout).toMatch(/and 9,950 more. Raise --limit[\s\S]*and 4,950 more[\s\S]*FAILED: 5,000 dead routes/);
    expect(status).toBe(1);
  }, 60_000);
});

describe('diff', () => {
  it('shows what moves, which queues come and go, and the risks, and exits 1', async () => {
    const changed = readFileSync(ORDERS, 'utf8').replace('10_000', '5_000').replace("to: 'sandbox'", "to: 'trials'");
    const { status, stdout } = await runCommand(['diff', ORDERS, tempFile('new.ts', changed)]);
    expect(stdout).toContain('- From `fulfilment` to `review`, such as `type=order.placed amount=5000`');
    expect(stdout).toMatch(/Queues added: `trials`\n- Queues removed: `sandbox`/);
    expect(stdout).toMatch(/twice\n\n- `fulfilment`[\s\S]*safetyNet: false.*\n\n- `review`/);
    expect(status).toBe(1);
  });

  it('takes a test function for unchanged when only the rest of its file changes, and says what it cannot see', async () => {
    const file = (extra) =>
      tempFile(
        'routes.ts',
        `${extra}\nexport default { headers: { type: 'string' }, routes: [{ name: 'a', when: {}, to: 'a', test: (headers) => headers.type > 'm' }] };`,
      );
    const { status, stdout } = await runCommand(['diff', file(''), file(`globalThis.unused = '${'zq'.repeat(500)}';`)]);
    expect(stdout).toMatch(/^### No message changes destination\n[\s\S]*compared by their text/);
    expect(status).toBe(0);
  });
});

describe('graph', () => {
  it('draws SNS with solid arrows and the router Lambda with dotted ones', async () => {
    const { stdout } = await runCommand(['graph', ORDERS]);
    expect(stdout).toMatch(/^flowchart LR\n/);
    const id = (name) => new RegExp(`(q\\d)\\["${name}"\\]`).exec(stdout)[1];
    const arrowsTo = (name) =>
      stdout
        .split('\n')
        .filter((line) => line.endsWith(`| ${id(name)}`))
        .map((line) => line.trim().split('| ')[0]);
    expect(['ledger', 'sandbox', 'fulfilment'].map(arrowsTo)).toEqual([
      ['topic -->|"canceled, shipped"'],
      ['router -.->|"trial"'],
      ['topic -->|"placed"', 'router -.->|"placed"'],
    ]);
  });

  it('says how many destinations it left out', async () => {
    expect((await runCommand(['graph', ORDERS, '--limit', '2'])).stdout).toContain('and 4 more destinations');
  });
});

it("keeps users' text as text in a terminal, in Mermaid and in Markdown", async () => {
  const name = '\u001b[2J"]\n`<b>@all</b>` direction TB';
  const file = tableFile([route(name, { type: name }, 'end'), route('dead', { type: name })]);
  const outputs = await Promise.all(
    [
      ['check', file],
      ['explain', file, `type=${name}`],
      ['graph', file],
      ['diff', tableFile([route('a', { type: 'a' })]), file],
    ].map((args) => runCommand(args)),
  );
  for (const { stdout } of outputs) {
    expect(stdout).toContain('u001b');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  }
  const [, , graph, diff] = outputs;
  expect(/router -\.->\|"(.*u001b.*)"\| q1/.exec(graph.stdout)[1]).toMatch(/^([\w .]|#\d+;)+$/);
  expect(diff.stdout.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '')).not.toMatch(/[<@`]/);
});
