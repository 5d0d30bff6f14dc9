import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { times } from '../../bench/measure';

function compile(folder) {
  const { status, stdout } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', folder], {
    encoding: 'utf8',
  });
  return { status, stdout };
}

function project(name, code, compilerOptions = {}) {
  const folder = join('.cache/types', name);
  const config = { extends: '../../../tsconfig.json', compilerOptions, include: ['main.ts'], exclude: [] };
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
  writeFileSync(join(folder, 'main.ts'), code);
  return folder;
}

it('makes each marked mistake in this folder a compile error, and nothing else', () => {
  expect(compile(__dirname)).toEqual({ status: 0, stdout: '' });
});

it('knows the destinations of a table of 2,000 routes that are written out', () => {
  const outcomes = [(to) => ({ to }), (to) => ({ to: [to, 'all'] }), (to) => ({ slip: [to] })];
  const routes = times(2000, (at) => ({ name: `r${at}`, when: { type: `t${at}` }, ...outcomes[at % 3](`d${at}`) }));
  const code = `
    import { defineRoutes } from 'sns-router';
    import { ContentRouter } from 'sns-router/cdk';
    declare const scope: ContentRouter;
    const routes = defineRoutes({ headers: { type: 'string' }, routes: ${JSON.stringify(routes)} });
    const router = new ContentRouter(scope, 'Large', { routes, destinations: { d0: {}, d1999: {} } });
    router.queue('d1001');
    // @ts-expect-error
    router.queue('d2000');`;
  expect(compile(project('large', code))).toEqual({ status: 0, stdout: '' });
});

it('lets a project that emits declarations name what it exports', () => {
  // A copy in node_modules, of which only the package's entry points can be named.
  const folder = project(
    'exported',
    `import { z } from 'zod';
    import { defineRoutes } from 'sns-router';
    import { ContentRouter } from 'sns-router/cdk';
    import { createPublisher, type SqsHandlerByTypeOptions, sqsHandler } from 'sns-router/client';
    declare const scope: ContentRouter;
    export const routes = defineRoutes({
      headers: { kind: { type: 'string', values: ['a'] }, live: { type: 'boolean', from: 'body.live' } },
      typeHeader: 'kind',
      routes: [{ name: 'all', when: {}, to: 'work' }],
    });
    export const schemas = { a: z.object({ total: z.number() }) };
    export const reading = routes.readHeaders({});
    export const { headers } = reading;
    export const router = new ContentRouter(scope, 'Orders', { routes });
    export const { queue, grantConsume } = router;
    export const publisher = createPublisher({ routes, schemas, topicArn: '' });
    export const { publish, publishEvent, forward, flush } = publisher;
    export const handler = sqsHandler({ routes, schemas, handlers: { a() {} } });
    declare const options: SqsHandlerByTypeOptions<string, typeof routes, typeof schemas>;
    export const { handlers, idOf } = options;`,
    { declaration: true },
  );
  const installed = join(folder, 'node_modules/sns-router');
  cpSync('dist', join(installed, 'dist'), { recursive: true });
  cpSync('package.json', join(installed, 'package.json'));
  writeFileSync(join(folder, 'package.json'), '{}');
  expect(compile(folder)).toEqual({ status: 0, stdout: '' });
});
