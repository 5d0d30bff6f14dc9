import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Duration } from 'aws-cdk-lib';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { commandLine } from '../../lib/console/command-line';
import { choiceOf } from '../../lib/console/page/messages/selection';
import { startCommand, tempFile } from '../support/command';
import { apiAt, consoleOn } from '../support/console';
import { deployStack, testRuntime } from '../support/runtime';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';

const UNMATCHED = { kind: 'unmatched' };
const ARCHIVE = { archive: { retention: Duration.days(30) } };

/** `fetch` lets nobody set `Host`. */
async function send(origin, path, { method = 'POST', body = '{}', ...headers } = {}) {
  const sent = request(origin + path, { method, headers }).end(method === 'POST' ? body : undefined);
  const [response] = await once(sent, 'response');
  return { code: response.statusCode, headers: response.headers, body: await text(response) };
}

it('answers nothing under /api/ without its token, or to another host or origin, and calls AWS for none of them', async () => {
  const router = await operatedRouter(tableWith());
  const { origin, authorization } = await consoleOn(router, ['--allow-repairs']);
  expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const calls = () => router.events('call').filter(({ functionName }) => !functionName).length;
  const before = calls();
  const refused = [
    [401, '/api/session', {}],
    [401, '/api/session', { authorization: `${authorization.slice(0, -1)}.` }],
    [401, '/api/session', { authorization: 'Bearer ' }],
    [401, `/api/session?token=${authorization.slice(7)}`, { method: 'GET' }],
    [401, '/api/nothing', {}],
    [403, '/api/session', { authorization, host: `shop.example:${new URL(origin).port}` }],
    [403, '/api/session', { authorization, origin: 'http://127.0.0.1:1' }],
    [403, '/api/session', { authorization, origin: 'null' }],
    [403, '/', { method: 'GET', host: 'shop.example' }],
    [404, '/api/constructor', { authorization }],
    [404, '/api/close', { authorization }],
    [400, '/api/session', { authorization, body: '{' }],
    [
      400,
      '/api/propose',
      {
        authorization,
        body: JSON.stringify({ router: 'test', repair: { command: 'discard', source: UNMATCHED, id: [] } }),
      },
    ],
    [
      400,
      '/api/propose',
      {
        authorization,
        body: JSON.stringify({ router: 'test', repair: { command: 'discard', source: UNMATCHED, save: 'x' } }),
      },
    ],
    [413, '/api/session', { authorization, 'transfer-encoding': 'chunked' }],
  ];
  for (const [code, path, options] of refused)
    expect([(await send(origin, path, options)).code, path, options]).toEqual([code, path, options]);
  expect(calls()).toBe(before);
  expect(await send(origin, '/api/session', { authorization, origin })).toMatchObject({ code: 200 });

  const page = await send(origin, '/../../package.json', { method: 'GET' });
  expect(page.body).toMatch(/^<!doctype html>/);
  expect(page.headers['content-security-policy']).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
  );
});

it('has the status and the traffic that the commands give, and the alarms of this router alone', async () => {
  const router = await operatedRouter(tableWith(), (stack) => {
    new ContentRouter(stack, 'Other', { routes: defineRoutes(tableWith()), routerName: 'tes' });
    return {};
  });
  const { call } = await consoleOn(router);
  const { topicArn } = (await call('session')).routers.find(({ id }) => id === 'test');
  expect(topicArn).toBe(router.topicArn);
  for (const type of ['placed', 'new', 'new']) await router.publish({ type });
  await router.runtime.idle();

  const [overview, status] = [
    await call('overview', { router: 'test' }),
    await router.json('status', '--router', 'test'),
  ];
  const withoutAges = (value) => JSON.stringify(value, (key, each) => (key === 'oldestSeconds' ? undefined : each));
  expect(withoutAges(overview.status)).toBe(withoutAges(status.routers[0]));
  expect(overview.problems).toMatchObject([{ stuck: UNMATCHED, count: 2 }]);
  expect(overview.alarms.map(({ section }) => section).sort()).toEqual(['unmatched-not-empty', 'unroutable']);
  expect(await call('overview', { router: 'tes' })).toMatchObject({ alarms: [], problems: [], unread: {} });
  expect((await call('traffic', { router: 'test', hours: 24 })).types).toEqual(
    (await router.json('traffic', '--router', 'test')).types,
  );
  expect((await call('overview', { router: 'tset' })).error).toContain('Did you mean');
});

it('runs a repair once however often it is confirmed, and refuses a dry run that another repair has outdated', async () => {
  const router = await operatedRouter(tableWith(), ARCHIVE);
  const { call, propose, settled } = await consoleOn(router, ['--allow-repairs']);
  for (const body of ['a', 'b']) await router.publish({ type: 'placed' }, body);
  expect(await router.received('orders')).toHaveLength(2);
  const range = { since: new Date(Date.now() - 60_000).toISOString(), until: new Date().toISOString() };
  const replay = { command: 'replay', destination: 'orders', ...range };
  const [first, second] = [await propose(replay), await propose(replay)];
  expect([first.dryRun.result.replayed, await router.received('orders')]).toEqual([2, []]);

  await Promise.all([1, 2, 3].map(() => call('confirm', { id: first.id })));
  expect((await settled(first)).run.result).toMatchObject({ replayed: 2, dryRun: false });
  await call('confirm', { id: first.id });
  expect((await call('confirm', { id: second.id })).error).toBe(
    'Another repair has run since this dry run. Run it dry again.',
  );
  const failed = await propose({ ...replay, destination: 'odrers' });
  expect([failed.dryRun.error, (await call('confirm', { id: failed.id })).code]).toEqual([
    expect.stringContaining('"orders"'),
    500,
  ]);
  await settled(first);
  expect((await router.received('orders')).map(({ Body }) => Body).sort()).toEqual(['a', 'b']);
});

it("gives a command that a shell runs to the same end, whatever a type's name holds", async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  const { propose, cwd } = await consoleOn(router, ['--allow-repairs']);
  const type = `--it's $(touch x) \\ \u202e`;
  await router.park(type, 2);
  await router.park('refunded', 3);
  await router.publish({ type: 'refunded', amount: 'much' });
  await router.runtime.idle();
  const shell = async ({ commandLine }) => {
    const script = `printf '%s\\0' ${commandLine.replace('npx sns-router', '')}`;
    const words = execFileSync('bash', ['-c', script], {
      cwd,
      encoding: 'utf8',
      env: { ...process.env, LC_ALL: 'C.UTF-8' },
    });
    return router.json(...words.split('\0').slice(0, -1));
  };
  const discard = await propose({ command: 'discard', source: UNMATCHED, type: [type] });
  expect(readdirSync(cwd)).toEqual(['empty']);
  expect(await shell(discard)).toMatchObject({ discarded: 2, skipped: 4, file: discard.save });
  const redrive = await propose({ command: 'redrive', source: UNMATCHED, type: ['refunded'], reason: ['no-route'] });
  const counts = { redriven: 3, skipped: 1, stayed: 0 };
  expect([redrive.dryRun.result, await shell(redrive)]).toMatchObject([counts, counts]);
  expect(commandLine('trace', ['a\u001b[2J\n'], {})).toBe("npx sns-router trace $'a\\u001b[2J\\u000a'");
});

it('ends a repair cleanly at Ctrl-C, with each message either sent or visible in its queue', async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  const { call, propose, child, ended } = await consoleOn(router, ['--allow-repairs']);
  // These stay, so the repair holds them in flight.
  await router.park('junk', 5);
  await router.park('refunded', 55);
  const { id } = await propose({ command: 'redrive', source: UNMATCHED });
  await call('confirm', { id, rate: 5 });
  await expect.poll(async () => (await call('repair', { id })).run.count).toBeGreaterThan(0);
  child.kill('SIGINT');
  expect((await ended).status).toBe(0);
  const [sent, [waiting, inFlight]] = [
    (await router.received('refunds')).length,
    await router.depth(router.url('unmatched')),
  ];
  expect([sent + waiting, inFlight, waiting > 0]).toEqual([60, 0, true]);
});

it('shows everything under grantInspect, and takes up new credentials without a restart', async () => {
  const router = await testRuntime();
  const deploy = (grants) =>
    deployStack(router.runtime, (stack) => {
      const role = new Role(stack, 'Reader', { roleName: 'inspect', assumedBy: new AccountRootPrincipal() });
      const ours = new ContentRouter(stack, 'Router', {
        routes: defineRoutes(tableWith()),
        routerName: 'test',
        ...ARCHIVE,
      });
      if (grants) ours.grantInspect(role);
    });
  await deploy(true);
  const profile = () =>
    `[ops]\naws_access_key_id=${router.runtime.credentialsFor('inspect').accessKeyId}\naws_secret_access_key=test\n`;
  const file = tempFile('credentials', profile());
  const env = { AWS_SHARED_CREDENTIALS_FILE: file, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
  const { call } = await consoleOn(router, ['--profile', 'ops'], env);
  const ask = (name, input) => call(name, { router: 'test', ...input });
  expect((await ask('overview')).unread).toEqual({});
  expect((await ask('explain', { headers: ['type=placed'] })).receivers).toMatchObject([{ name: 'orders' }]);
  await ask('reading', { source: UNMATCHED, start: true });
  await ask('trace', { id: 'a', start: true });
  await expect.poll(() => ask('trace', { id: 'a', start: false })).toMatchObject({ state: 'done' });
  expect(router.events('denied')).toEqual([]);

  // The role loses its rights, as when its session ends.
  await deploy(false);
  expect((await ask('overview')).error).toContain('was denied');
  writeFileSync(file, '[ops]\naws_access_key_id=renewed\naws_secret_access_key=test\n');
  expect((await ask('overview')).unread).toEqual({});
});

it('has a console under dev that repairs, even by a table with test functions', async () => {
  const table =
    "export default { headers: { type: 'string' }, routes: [{ name: 'odd', when: { type: { exists: true } }, test: ({ type }) => type.length === 3, to: 'odd' }] };";
  const source = `import { defineRoutes } from ${JSON.stringify(join(__dirname, '../..'))};\n${table.replace(/default (.*);/, 'default defineRoutes($1);')}`;
  const dev = startCommand(['dev', tempFile('routes.ts', source), '--port', '0', '--json']);
  await expect.poll(() => dev.jsonLines()[0] ?? dev.output.stderr).toHaveProperty('console');
  const { call, propose } = apiAt(dev.jsonLines()[0].console);
  expect((await call('explain', { router: 'dev', headers: ['type=abc'] })).receivers).toMatchObject([{ name: 'odd' }]);
  const { dryRun, commandLine } = await propose({ command: 'redrive', source: UNMATCHED }, 'dev');
  expect([dryRun.state, commandLine]).toEqual(['done', expect.stringMatching(/redrive \S+routes\.ts --stack Dev/)]);
});

it('says at once that a stack is missing, or that the port is taken', async () => {
  const router = await operatedRouter(tableWith());
  const { port } = new URL(router.runtime.endpoint);
  expect(await router.run('console', '--port', port)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Choose another with --port'),
  });
  expect(await router.run('console', '--router', 'x')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('has no router "x"'),
  });
});

it('names a selection by flags that take no message which was not ticked', () => {
  const group = (type, reason, count = 1) => ({ type, reason, count, messages: [{ id: `${type}-${reason}` }] });
  const [a1, a2, b2, flood] = [group('a', 'one'), group('a', 'two'), group('b', 'two'), group('c', 'two', 900)];
  const choose = (...whole) =>
    choiceOf({ groups: [a1, a2, b2, flood], unreached: 0 }, new Map(whole.map((each) => [each, 'all'])));
  expect(choose(a2, flood)).toEqual({ type: ['a', 'c'], reason: ['two'] });
  expect(choose(a1, b2).id).toEqual(['a-one', 'b-two']);
  expect(choose(a1, flood)).toContain('cannot name exactly these');
});

it('puts nothing of the console in a Lambda bundle, and needs none of its libraries installed', () => {
  const filesIn = (folder) =>
    readdirSync(folder, { recursive: true }).flatMap((file) =>
      file.endsWith('.js') ? readFileSync(join(folder, file), 'utf8') : [],
    );
  expect(filesIn('dist/lambda').filter((code) => /frame-ancestors|allow-repairs/.test(code))).toEqual([]);
  expect(filesIn('dist/console').filter((code) => /require\("(valibot|preact|wouter|d3-)/.test(code))).toEqual([]);
  expect(readFileSync('dist/LICENSES.txt', 'utf8')).toMatch(/^d3-scale .*^preact .*^valibot /ms);
});
