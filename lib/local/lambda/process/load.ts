// Finds a handler as Lambda's runtime does (aws-lambda-ric: version 3 up to Node.js 22, and version 4 from 24).

import { existsSync, statSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isModuleNamespaceObject } from 'node:util/types';

export type Handler = (event: unknown, context: object, callback?: unknown) => unknown;

const NO_CALLBACKS =
  'AWS Lambda has removed support for callback-based function handlers starting with Node.js 24. ' +
  'Make the handler async, and give it two parameters at most.';

export function runtimeError(kind: string, message: string): Error {
  return Object.assign(new Error(message), { name: `Runtime.${kind}` });
}

export async function loadHandler(root: string, setting: string, takesCallbacks: boolean): Promise<Handler> {
  // The first dot ends the module's name, so `a.b.c` is the export `b.c` of the module `a`.
  const [, name, path] = /^([^.]*)\.(.*)$/.exec(basename(setting)) ?? [];
  if (name === undefined || path === undefined || setting.includes('..'))
    throw runtimeError('MalformedHandlerName', `'${setting}' is not a valid handler name. Write it as FILE.EXPORT.`);
  addLayers(join(root, '../opt'));
  const loaded = await loadModule(root, resolve(root, dirname(setting)), name, !takesCallbacks).catch((error) => {
    if (error instanceof SyntaxError) throw runtimeError('UserCodeSyntaxError', String(error));
    throw error?.code === 'MODULE_NOT_FOUND' ? runtimeError('ImportModuleError', String(error)) : error;
  });
  const find = (keys: string) => keys.split('.').reduce((holder, key) => Object(holder)[key], loaded);
  const handler = find(path) || (!takesCallbacks && find(`default.${path}`));
  if (!handler) throw runtimeError('HandlerNotFound', `${setting} is undefined or not exported`);
  if (typeof handler !== 'function') throw runtimeError('HandlerNotFound', `${setting} is not a function`);
  if (!takesCallbacks && handler.length >= 3) throw runtimeError('CallbackHandlerDeprecated', NO_CALLBACKS);
  return handler as Handler;
}

async function loadModule(root: string, folder: string, name: string, imports: boolean): Promise<unknown> {
  const load = createRequire(join(root, '/'));
  const file = ['', '.js', '.mjs', '.cjs'].map((extension) => join(folder, name + extension)).find(existsSync);
  if (!file) return load(load.resolve(name, { paths: [root, folder] }));
  if (imports && statSync(file).isDirectory()) return import(pathToFileURL(file).href);
  try {
    // Twice as fast as import(), which scans a CommonJS bundle for its exports.
    const loaded = load(file);
    return imports && !isModuleNamespaceObject(loaded) ? { ...loaded, default: loaded } : loaded;
  } catch (error) {
    // Where the file only requires an ES module, this fails in the same way.
    if (!/^ERR_REQUIRE_(ESM|ASYNC_MODULE)$/.test(Object(error).code)) throw error;
    return import(pathToFileURL(file).href);
  }
}

/** Lets `require` find the files of layers under /opt/nodejs. */
function addLayers(opt: string): void {
  if (!existsSync(opt)) return;
  const loader = Module as unknown as { _resolveFilename(name: string, ...rest: unknown[]): string };
  const { _resolveFilename } = loader;
  loader._resolveFilename = (name, ...rest) =>
    _resolveFilename.call(Module, name.startsWith('/opt/nodejs/') ? opt + name.slice(4) : name, ...rest);
}
