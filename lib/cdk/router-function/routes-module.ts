import { existsSync } from 'node:fs';
import type { Construct } from 'constructs';
import { tableDigest } from '../../formats/table-digest';
import { bundleRoutes, parseReference, runRoutesModule } from '../../routes/routes-file';
import type { RouteTable } from '../../routes/types';
import { quote } from '../../util/text';
import { fail } from '../access/access';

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
