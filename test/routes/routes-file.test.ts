import { App, Stack } from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { ContentRouter } from '../../lib/cdk';
import { loadRoutes } from '../../lib/routes/routes-file';
import { runCommand, tempFile } from '../support/command';

const SOURCE = `const table = (to) => ({ headers: { type: 'string' }, routes: [{ name: 'r', when: {}, test: () => true, to }] });
  export const prod = table('p'), staging = table('s'), LIMIT = 1;`;

it('gives a named export to the commands and to the construct', async () => {
  const file = tempFile('routes.ts', SOURCE);
  const { stdout } = await runCommand(['explain', `${file}#staging`, 'type=a', '--json']);
  expect(stdout).toContain('"to":["s"]');
  const router = (name) =>
    new ContentRouter(new Stack(new App()), 'R', { routes: loadRoutes(`${file}#prod`), routesFile: `${file}#${name}` });
  expect(router('prod').queue('p')).toBeDefined();
  expect(() => router('staging')).toThrow(/The staging export of .* is not the table/);
});

it.each([
  ['routes.ts', '#prd', /no export "prd". Did you mean "prod"\?/],
  ['routes.ts', '#elsewhere', /Use one of "prod", "staging"\./],
  ['routes.ts', '', /no default export.*routes\.ts#prod/],
  ['routes.json', '#prod', /holds one table/],
])('says what to write instead of %s%s', (name, suffix, message) => {
  expect(() => loadRoutes(tempFile(name, SOURCE) + suffix)).toThrow(message);
});

it('reads a file whose name holds a #', () => {
  const file = tempFile('routes#2.json', { headers: { type: 'string' }, routes: [] });
  expect(loadRoutes(file).headers).toEqual({ type: 'string' });
});
