import type * as Api from '@opentelemetry/api';

let loaded: typeof Api | null | undefined;

/** The optional peer dependency, if it is installed. */
export function openTelemetry(): typeof Api | null {
  if (loaded === undefined) loaded = bundledOrInstalled() ?? besideBundle();
  return loaded;
}

/** Bundlers pass over a missing module only inside a `try`. */
function bundledOrInstalled(): typeof Api | null {
  try {
    return require('@opentelemetry/api');
  } catch {
    return null;
  }
}

/** A bundle that is an ES module has no `require` for a package that it left out, such as one in a Lambda layer. */
function besideBundle(): typeof Api | null {
  try {
    return process.getBuiltinModule('node:module').createRequire(`${process.cwd()}/`)('@opentelemetry/api');
  } catch {
    return null;
  }
}
