// The `routesFile` of a table with `test` functions. The router Lambda loads it, and runs the tests with its own
// environment variables, not those of synth.

import { existsSync } from 'node:fs';
import { Annotations, Stack } from 'aws-cdk-lib';
import type { CfnFunction, IFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { tableDigest } from '../../formats/table-digest';
import { bundleRoutes, parseReference, runRoutesModule } from '../../routes/routes-file';
import type { Table } from '../../routes/table';
import type { RouteTable } from '../../routes/types';
import { inLine, messageOf, quote } from '../../util/text';
import { fail } from '../checks/refusals';

type Environment = Record<string, string | undefined>;

const READ = /\benv\??(?:\.(\w+)|\.?\[["'`](\w+))/g;
const SET_BY_LAMBDA = /^(AWS_|LAMBDA_|_)|^(TZ|LANG|PATH)$/;
const FIX = 'Write the value in the routes file, or set it with (router.function as Function).addEnvironment.';

/** The user's module, bundled for the router Lambda. Only a table with `test` functions needs it. */
export function routesModule(scope: Construct, routes: RouteTable, routesFile: string | undefined): string | undefined {
  const tested = routes.definition.routes.find(({ test }) => test);
  if (!tested) return undefined;
  if (!routesFile) {
    fail(
      scope,
      `Route ${quote(tested.name)} has a test function. Set routesFile to the module that exports the table.`,
    );
  }
  const { file, name } = parseReference(routesFile);
  if (!existsSync(file)) {
    fail(scope, `routesFile ${quote(routesFile)} is not in ${process.cwd()}. Give its path, with the extension.`);
  }
  const module = bundleRoutes(routesFile);
  if (tableDigest(runRoutesModule(module, routesFile)) !== tableDigest(routes)) {
    fail(scope, `The ${name} export of ${file} is not the table given as routes. Import routes from that file.`);
  }
  return module;
}

/** It waits for the end of synth, as the function may still be given variables. */
export function checkTestEnvironment(
  router: Construct,
  lambda: IFunction,
  { rules }: Table,
  routesFile: string | undefined,
): void {
  const tested = rules.filter(({ test }) => test);
  if (tested.length === 0 || !routesFile) return;
  const validate = (): string[] => {
    const bundle = bundleRoutes(routesFile);
    if (!/\bprocess\b/.test(bundle)) return [];
    const environment = environmentOf(lambda);
    const isMissing = (name: string): boolean => !(name in environment) && !SET_BY_LAMBDA.test(name);
    const differs = (name: string): boolean => isMissing(name) && process.env[name] !== undefined;
    const { read, failure } = loadWith(environment, () => {
      const loaded = runRoutesModule(bundle, routesFile).definition.routes;
      const names = new Set(loaded.flatMap(({ name, test }) => (test ? name : [])));
      const lost = tested.find(({ name }) => !names.has(name));
      if (lost) throw new Error(`It has no test for ${quote(lost.name)}.`);
    });
    const lacking = [...new Set([...namesIn(bundle), ...read.filter((name) => bundle.includes(name))])].filter(differs);
    if (failure !== undefined) {
      const without = lacking.length > 0 ? inLine(lacking.map(quote)) : 'your environment variables';
      return [`The router Lambda could not load ${routesFile}, as it lacks ${without}. ${FIX}\n${failure}`];
    }

    const inTests = tested.flatMap(({ name, test }) =>
      [...new Set(namesIn(String(test)))].filter(isMissing).map((variable) => ({ name, variable })),
    );
    const problems = inTests
      .filter(({ variable }) => differs(variable))
      .map(
        ({ name, variable }) =>
          `The test of route ${quote(name)} reads the environment variable ${quote(variable)}, which is set here and not in the router Lambda. ${FIX}`,
      );
    const doubtful = [...new Set([...lacking, ...inTests.map(({ variable }) => variable)])];
    if (problems.length === 0 && doubtful.length > 0) {
      Annotations.of(router).addWarningV2(
        'sns-router:testEnvironment',
        `${routesFile} reads the environment for ${inLine(doubtful.map(quote))}, which the router Lambda lacks. Conditions are fixed at synth, but a test that depends on it will find it unset. ${FIX}`,
      );
    }
    return problems;
  };
  router.node.addValidation({ validate });
}

function namesIn(code: string): string[] {
  return [...code.matchAll(READ)].map(([, dotted, quoted]) => (dotted ?? quoted) as string);
}

/** Where only a deploy gives a value, the one that is set here stands in for it. */
function environmentOf(lambda: IFunction): Environment {
  const { environment } = lambda.node.defaultChild as CfnFunction;
  const variables: Record<string, unknown> = Stack.of(lambda).resolve(environment)?.variables ?? {};
  return Object.fromEntries([
    ...Object.entries(process.env).filter(([name]) => SET_BY_LAMBDA.test(name)),
    ...Object.entries(variables).map(([name, value]) => [name, typeof value === 'string' ? value : process.env[name]]),
  ]);
}

function loadWith(environment: Environment, load: () => void): { read: string[]; failure?: string } {
  const [own, read] = [process.env, [] as string[]];
  const get = (all: Environment, name: string | symbol): unknown => {
    if (typeof name === 'string') read.push(name);
    return Reflect.get(all, name);
  };
  process.env = new Proxy({ ...environment }, { get });
  try {
    load();
    return { read };
  } catch (error) {
    return { read, failure: messageOf(error) };
  } finally {
    process.env = own;
  }
}
