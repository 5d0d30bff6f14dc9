import { readFileSync } from 'node:fs';

const specifiers = (build) =>
  Object.keys(build.require('./package.json').exports)
    .filter((subpath) => subpath !== './package.json')
    .map((subpath) => `sns-router${subpath.slice(1)}`);

export function runtimeExports(build) {
  return specifiers(build).flatMap((specifier) =>
    Object.entries(build.require(specifier)).map(([name, value]) => `${specifier} ${name} ${typeof value}`),
  );
}

/** A module that compiles only while each subpath exports every name, types included, that this build does. */
export function reexportingModule(build) {
  const statements = specifiers(build).map((specifier) => {
    const declarations = readFileSync(build.require.resolve(specifier).replace(/\.js$/, '.d.ts'), 'utf8');
    const names = [...declarations.matchAll(/^export (?:type )?\{([^}]*)\}/gm)].flatMap(
      ([, list]) => list.match(/\w+(?=\s*(,|$))/g) ?? [],
    );
    return `export type { ${names.sort().join(', ')} } from '${specifier}';`;
  });
  return statements.join('\n');
}
