import { spawnSync } from 'node:child_process';
import { copyFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, it } from 'vitest';

const pages = ['README.md', ...readdirSync('docs').map((name) => join('docs', name))];
const read = (file) => readFileSync(file, 'utf8');
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, 'gms'))].map(([, code]) => code);
const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });

// A project that emits declarations must be able to name the type of whatever it exports.
const EXPORTED = `
import { defineRoutes, parseRoutes } from 'sns-router';
import * as client from 'sns-router/client';
import { connect } from 'sns-router/signalling';
import { createRequester, createWorker } from 'sns-router/workers';
import routes from './routes';
export const tables = [parseRoutes(''), routes.match({}), defineRoutes({ headers: { a: 'number' }, routes: [] })] as const;
export const publisher = client.createPublisher({ routes, topicArn: '' });
export const consumer = client.consume({ queueUrl: '', handler() {} });
export const stores = [client.memoryStore(), client.dynamoDbStore({ tableName: '' })] as const;
export const pool = [createRequester({ pool: '' }), createWorker({ pool: '' })] as const;
export const socket = connect({ url: '', token: () => '' });
`;

it('has code that compiles in a project as cdk init makes one', () => {
  // Inside the repository, whose node_modules has the rest.
  const folder = '.cache/docs';
  rmSync(folder, { recursive: true, force: true });
  const installed = join(folder, 'node_modules/sns-router');
  cpSync('dist', join(installed, 'dist'), { recursive: true });
  copyFileSync('package.json', join(installed, 'package.json'));
  writeFileSync(join(folder, 'package.json'), '{}');
  writeFileSync(join(folder, 'exported.ts'), EXPORTED);
  copyFileSync('examples/orders/routes.ts', join(folder, 'routes.ts'));
  for (const page of pages) {
    for (const [at, code] of blocksOf(page, 'ts').entries())
      writeFileSync(join(folder, `${basename(page)}-${at}.ts`), code);
  }
  const compilerOptions = { declaration: true, lib: ['es2023', 'dom'] };
  const config = { extends: '../../tsconfig.json', compilerOptions, include: ['*.ts'], exclude: [] };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));

  expect(readdirSync(folder).length).toBeGreaterThan(12);
  const compile = () => node('node_modules/typescript/bin/tsc', '-p', folder);
  expect(compile()).toMatchObject({ status: 0, stdout: '' });
  writeFileSync(join(folder, 'wrong.ts'), "import { misspelt } from 'sns-router';");
  expect(compile().stdout).toMatch(/wrong\.ts.*misspelt/);
});

it('shows the testing example that the installed package is tested with', () => {
  const files = ['shop.test.mjs', 'shop.mjs', 'billing.mjs'].map((name) => read(join('test/testing/project', name)));
  expect(blocksOf('docs/testing-your-app.md', 'js')).toEqual(files);
});

it.each([...pages, 'CONTRIBUTING.md'])('%s links to what exists', (page) => {
  const broken = [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(target) || !anchor) return !existsSync(target);
    const titles = [...read(target).matchAll(/^#+ (.+)$/gm)].map(([, title]) => title.toLowerCase());
    return !titles.some((title) => title.replace(/[^\w -]/g, '').replaceAll(' ', '-') === anchor);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

it("has a README that lists every page, and shows the example's graph as the command draws it", () => {
  for (const page of pages.slice(1)) expect(read('README.md')).toContain(`](${page})`);
  const { stdout } = node('bin/sns-router.js', 'graph', 'examples/orders/routes.ts');
  expect(blocksOf('README.md', 'mermaid')).toEqual([stdout]);
});
