import { randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import { expect, it } from 'vitest';
import { tableReply, unpackDefinition } from '../../lib/formats/table-reply';
import { connect } from '../../lib/operations/connection/aws';
import { readDeployedTable } from '../../lib/operations/deployed/table';
import { loadRoutes } from '../../lib/routes/routes-file';
import { runCommand, tempFile } from '../support/command';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';

it('redrives by the deployed table when no file is given, and suggests the type that was meant', async () => {
  const router = await operatedRouter(tableWith());
  await router.park('refunded', 3);
  await router.redeploy(tableWith(REFUNDS));

  const misspelt = await router.json('redrive', '--type', 'refundd');
  expect(misspelt).toMatchObject({ status: 0, redriven: 0, skipped: 3 });
  expect(misspelt.stderr).toContain('has the type "refundd". Did you mean "refunded"?');
  expect(await router.json('redrive', '--type', 'refunded')).toMatchObject({
    status: 0,
    stderr: '',
    tableDiffers: false,
    to: { refunds: 3 },
  });
  expect(await router.received('refunds')).toHaveLength(3);
});

it("asks for the file where the table is not the manifest's", async () => {
  const router = await operatedRouter(tableWith());
  const aws = connect({ endpoint: router.runtime.endpoint });
  expect((await readDeployedTable(aws, router.manifest)).definition).toEqual(tableWith());

  await router.redeploy(tableWith(REFUNDS));
  await expect(readDeployedTable(aws, router.manifest)).rejects.toThrow(/deploy is under way.*Name the table's file/);
});

it('asks for the file where the deployed table has test functions, and moves nothing', async () => {
  const routesFile = tempFile(
    'routes.js',
    `export default { headers: { type: 'string' }, routes: [{ name: 'odd', when: {}, test: () => true, to: 'orders' }] };`,
  );
  const router = await operatedRouter(loadRoutes(routesFile).definition, { routesFile });
  await router.park('refunded', 1);
  const { status, stderr } = await router.run('redrive');
  expect(status).toBe(2);
  expect(stderr).toMatch(/test functions \(in "odd"\).*Name the table's file/);
  expect(await router.depth(router.url('unmatched'))).toEqual([1, 0]);
});

it("fits 10,000 routes in Lambda's reply, and leaves out a table that does not fit", () => {
  const definitionWith = (bytes) => ({
    headers: { type: 'string' },
    routes: Array.from({ length: 10_000 }, (_, at) => ({
      name: `route-${at}`,
      when: { type: randomBytes(bytes).toString('base64') },
      to: 'orders',
    })),
  });
  const definition = definitionWith(100);
  expect(unpackDefinition(tableReply({ definition, tested: [] }).definition)).toEqual(definition);
  expect(tableReply({ definition: definitionWith(480), tested: [] })).toEqual({ v: 1, tested: [] });
});

it('explains headers, and what peek prints, by the deployed table', async () => {
  const router = await operatedRouter(tableWith());
  await router.park('refunded', 12);
  await router.redeploy(tableWith(REFUNDS));
  const goesTo = ({ stdout }) =>
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line).path.sns);

  expect(goesTo(await router.run('explain', 'type=refunded', 'amount=1', '--json'))).toEqual([['refunds']]);
  const { stdout: lines } = await router.run('peek', '--limit', '20');
  expect(goesTo(await router.pipe(lines, 'explain', '--json'))).toEqual(Array(12).fill(['refunds']));
  const windows = `\ufeff${lines.replaceAll('\n', '\r\n\r\n')}`;
  expect(goesTo(await router.pipe(windows, 'explain', '--json'))).toHaveLength(12);
  expect((await router.pipe(`${lines}{"cut`, 'explain')).stderr).toContain('at line 13');

  // A file is used in place of the deployed table, even if its name looks like a header.
  const cwd = dirname(tempFile('env=old.json', tableWith()));
  const { status, stdout } = await router.start(['explain', 'env=old.json', 'type=refunded', '--json'], { cwd }).ended;
  expect([status, goesTo({ stdout })]).toEqual([1, [[]]]);
  expect((await runCommand(['explain', 'type=refunded'])).stderr).toContain("Give the table's file");
});
