import { spawnSync } from 'node:child_process';
import { copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { runCommand, startCommand } from './support/command';

const pages = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => join('docs', name)),
];
const read = (file) => readFileSync(file, 'utf8');
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, 'gms'))].map(([, code]) => code);
const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });

/** A snippet that opens with a comment such as `// lib/stack.ts` is that file of its page's project. */
const fileNameOf = (code) => /^\/\/ (\S+\.ts)\n/.exec(code)?.[1];

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

function writeNamedFiles(page, folder) {
  for (const code of blocksOf(page, 'ts').filter(fileNameOf)) write(join(folder, fileNameOf(code)), code);
}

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
    const project = join(folder, page);
    write(join(project, 'routes.ts'), read('examples/orders/routes.ts'));
    writeNamedFiles(page, project);
    for (const [at, code] of blocksOf(page, 'ts').entries())
      write(join(project, dirname(fileNameOf(code) ?? ''), `snippet-${at}.ts`), code);
  }
  const compilerOptions = { declaration: true, lib: ['es2023', 'dom'] };
  const config = {
    extends: '../../tsconfig.json',
    compilerOptions,
    include: ['*.ts', 'README.md/**/*', 'docs/**/*'],
    exclude: [],
  };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));

  const compile = () => node('node_modules/typescript/bin/tsc', '-p', folder);
  expect(compile()).toMatchObject({ status: 0, stdout: '' });
  writeFileSync(join(folder, 'docs/first-router.md/lib/wrong.ts'), "import { misspelt } from 'sns-router';");
  expect(compile().stdout).toMatch(/wrong\.ts.*misspelt/);
});

it('marks TypeScript as ts, so that it is compiled', () => {
  expect(pages.filter((page) => /^\s*```typescript|^ +```ts$/m.test(read(page)))).toEqual([]);
});

const withoutTimesAndIds = (text) =>
  text.replace(/\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g, 'TIME').replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, 'UUID');

/** Runs each command of a console block on the files in `folder`. A line of `...` stands for any others. */
async function expectTranscript(block, folder, env = {}) {
  const [before, ...commands] = block.split(/^\$ npx sns-router /m);
  expect(before).toBe('');
  for (const command of commands) {
    const [line, ...lines] = withoutTimesAndIds(command).split('\n');
    const args = line.split(' ').map((word) => (/\.(ts|jsonl)(#|$)/.test(word) ? join(folder, word) : word));
    const { stdout, stderr } = await runCommand(args, { env });
    const parts = lines.join('\n').split(/^\.\.\.\n/m);
    const pattern = parts.map((part) => part.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('(.*\n)*?');
    expect(withoutTimesAndIds(stdout), `${line}\n${stderr}`).toMatch(new RegExp(`^${pattern}$`));
  }
}

/** Inside the repository, where a table can import the package by its name. */
function emptyFolder(name) {
  const folder = join('.cache/guides', name);
  rmSync(folder, { recursive: true, force: true });
  return folder;
}

it.each(['first-router.md', 'dev-and-prod.md', 'patterns.md'])('%s shows what its commands print', async (name) => {
  const [page, folder] = [join('docs', name), emptyFolder(name)];
  writeNamedFiles(page, folder);
  const blocks = blocksOf(page, 'console');
  expect(blocks).not.toEqual([]);
  for (const block of blocks) await expectTranscript(block, folder);
});

it('incident.md shows what its rehearsal prints', async () => {
  const [page, folder] = ['docs/incident.md', emptyFolder('incident.md')];
  const [table, orders] = [join(folder, 'routes.ts'), join(folder, 'orders.jsonl')];
  writeNamedFiles('docs/first-router.md', folder);
  writeNamedFiles(page, folder);
  const dev = startCommand(['dev', table, '--archive', '--port', '0', '--json']);
  const events = (name) => dev.jsonLines().filter(({ event }) => event === name);
  await expect.poll(dev.jsonLines).not.toEqual([]);
  const env = { AWS_ENDPOINT_URL: dev.jsonLines()[0].endpoint };

  // One at a time, as those of a batch can share a millisecond, and the page names the oldest.
  for (const line of blocksOf(page, 'jsonl')[0].trim().split('\n')) {
    write(orders, line);
    await runCommand(['publish', '--file', orders], { env });
  }
  const [, words] = /publish (type=.*)/.exec(blocksOf(page, 'sh')[1]);
  await runCommand(['publish', ...words.replaceAll("'", '').split(' ')], { env });
  const alarm = { event: 'alarm', description: blocksOf(page, 'text')[0].trim() };
  await expect.poll(() => events('alarm')).toContainEqual(alarm);
  const status = async () => JSON.parse((await runCommand(['status', '--json'], { env })).stdout).routers[0];
  const empty = { waiting: 0, inFlight: 0, delayed: 0 };
  await expect.poll(status).toMatchObject({ fallback: { queue: empty }, held: empty, unmatched: { waiting: 5 } });

  for (const block of blocksOf(page, 'console')) {
    await expectTranscript(block, folder, env);
    if (!block.includes('sns-router diff')) continue;
    copyFileSync(join(folder, 'fixed.ts'), table);
    await expect.poll(() => events('updated')).not.toEqual([]);
  }
});

it('shows the testing example that the installed package is tested with', () => {
  const files = ['shop.test.mjs', 'shop.mjs', 'billing.mjs'].map((name) => read(join('test/testing/project', name)));
  expect(blocksOf('docs/testing-your-app.md', 'js')).toEqual(files);
});

function exists(target, anchor) {
  if (!existsSync(target) || !anchor) return existsSync(target);
  const titles = [...read(target).matchAll(/^#+ (.+)$/gm)].map(([, title]) => title.toLowerCase());
  return titles.some((title) => title.replace(/[^\w -]/g, '').replaceAll(' ', '-') === anchor);
}

const OTHER_PAGES = ['CONTRIBUTING.md', 'ARCHITECTURE.md', 'CHANGELOG.md', 'bench/chaos/README.md'];

it.each([...pages, ...OTHER_PAGES])('%s links to what exists', (page) => {
  const links = [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)];
  const broken = links.filter(([, path, anchor]) => !exists(path ? join(dirname(page), path) : page, anchor));
  expect(broken.map(([link]) => link)).toEqual([]);
});

it("has a README that lists every page, and shows the example's graph as the command draws it", () => {
  for (const page of pages.slice(1)) expect(read('README.md')).toContain(`](${page})`);
  const { stdout } = node('bin/sns-router.js', 'graph', 'examples/orders/routes.ts');
  expect(blocksOf('README.md', 'mermaid')).toEqual([stdout]);
});

it('has each page and section that the code names', () => {
  const code = readdirSync('lib', { recursive: true }).filter((file) => /\.tsx?$/.test(file));
  const named = code.flatMap((file) => read(join('lib', file)).match(/docs\/[\w-]+\.md(#[\w-]+)?/g) ?? []);
  expect(named.length).toBeGreaterThan(10);
  expect(named.filter((link) => !exists(...link.split('#')))).toEqual([]);
});
