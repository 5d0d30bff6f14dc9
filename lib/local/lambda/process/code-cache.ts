// Keeps V8's compiled code for our own functions, as compiling it is most of a process's start. Node.js has such a
// cache from version 22, but by path, and each deploy has a new one. Users' code is loaded by Node.js alone.

import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

/** The build begins each file of our functions with this line. */
const BANNER = /^\/\/ sns-router: ([\w-]+)\n/;

interface Loader {
  readonly exports: object;
  _compile(source: string, filename: string, ...rest: unknown[]): unknown;
}

export function cacheCodeIn(folder: string): void {
  const loader = Module.prototype as unknown as Loader;
  const { _compile } = loader;
  loader._compile = function (source, filename, ...rest) {
    const name = BANNER.exec(source)?.[1];
    if (!name) return _compile.call(this, source, filename, ...rest);
    const run = compile(Module.wrap(source), filename, join(folder, name)).runInThisContext();
    return run.call(this.exports, this.exports, createRequire(filename), this, filename, dirname(filename));
  };
}

/** An entry begins with a hash of what it was made from, as V8 checks only the source's length. */
function compile(source: string, filename: string, entry: string): Script {
  const hash = createHash('sha256')
    .update(JSON.stringify([process.version, process.arch, process.execArgv, process.env.NODE_OPTIONS]))
    .update(source)
    .digest();
  const stored = read(entry);
  if (stored?.subarray(0, hash.length).equals(hash))
    return new Script(source, { filename, cachedData: stored.subarray(hash.length) });
  // V8 would otherwise compile a function only at its first call, and so leave it out of the cache.
  const { setFlagsFromString } = require('node:v8') as typeof import('node:v8');
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  write(entry, Buffer.concat([hash, script.createCachedData()]));
  return script;
}

function read(entry: string): Buffer | undefined {
  try {
    return readFileSync(entry);
  } catch {
    return undefined;
  }
}

function write(entry: string, bytes: Buffer): void {
  try {
    mkdirSync(dirname(entry), { recursive: true });
    // Another process must never read half of it.
    writeFileSync(`${entry}.${process.pid}`, bytes);
    renameSync(`${entry}.${process.pid}`, entry);
  } catch {
    // A project that is read-only has no cache.
  }
}
