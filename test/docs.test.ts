import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, it } from 'vitest';

const pages = ['README.md', ...readdirSync('docs').map((name) => join('docs', name))];
const read = (file) => readFileSync(file, 'utf8');
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, 'gms'))].map(([, code]) => code);
const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });

it('has code that compiles against the built package', () => {
  // Inside the package, which can then be imported by its name.
  const folder = '.cache/docs';
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'wrong.ts'), "import { misspelt } from 'sns-router';\nmisspelt();");
  copyFileSync('examples/orders/routes.ts', join(folder, 'routes.ts'));
  for (const page of pages) {
    for (const [at, code] of blocksOf(page, 'ts').entries())
      writeFileSync(join(folder, `${basename(page)}-${at}.ts`), code);
  }
  const compilerOptions = { module: 'preserve', lib: ['es2023', 'dom'] };
  const config = { extends: '../../tsconfig.json', compilerOptions, include: ['*.ts'], exclude: [] };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));

  expect(readdirSync(folder).length).toBeGreaterThan(12);
  const { stdout } = node('node_modules/typescript/bin/tsc', '-p', folder);
  expect(stdout.trim().split('\n')).toEqual([expect.stringMatching(/wrong\.ts.*misspelt/)]);
});

it.each(pages)('%s links to what exists', (page) => {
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
