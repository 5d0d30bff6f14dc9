import type * as Api from '@opentelemetry/api';

let loaded: typeof Api | null | undefined;

/** The optional peer dependency, if it is installed. Bundlers pass over a missing module only inside a `try`. */
export function openTelemetry(): typeof Api | null {
  if (loaded === undefined) {
    try {
      loaded = require('@opentelemetry/api') as typeof Api;
    } catch {
      loaded = null;
    }
  }
  return loaded;
}
