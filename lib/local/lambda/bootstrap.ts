/**
 * The program of a function's process. It is text so that it runs alike from source and from the build.
 * Invocations come by IPC. Answers go to standard output behind a marker, so they arrive after the handler's logs.
 */
export const BOOTSTRAP = String.raw`
(() => {
  const { existsSync } = require('node:fs');
  const { resolve } = require('node:path');
  const { pathToFileURL } = require('node:url');
  const { format } = require('node:util');
  const { Worker } = require('node:worker_threads');
  const { env, stdout, ppid } = process;
  const marker = process.argv[1];
  const write = stdout.write.bind(stdout);
  const answer = (message) => write('\n' + marker + JSON.stringify(message) + '\n');
  const fail = (error, fatal) => {
    console.error(error);
    answer({ error: String(error?.message ?? error), fatal });
  };

  process.on('disconnect', () => process.exit());
  // A handler stuck in a loop never sees the disconnect, so a thread watches the parent too.
  const watch = 'setInterval(() => process.ppid === ' + ppid + ' || process.kill(process.pid, "SIGKILL"), 500)';
  new Worker(watch, { eval: true, execArgv: [] }).unref();

  // A client can be given an endpoint or a queue URL of AWS's own, which overrides AWS_ENDPOINT_URL.
  const dns = require('node:dns');
  const { lookup } = dns;
  dns.lookup = Object.defineProperties((host, ...rest) => {
    if (!/\.(amazonaws\.com(\.cn)?|aws)\.?$/i.test(host)) return lookup(host, ...rest);
    process.nextTick(rest.at(-1), new Error('The local runtime keeps functions from calling ' + host));
  }, Object.getOwnPropertyDescriptors(lookup));

  // Layers are in opt, beside the function's code.
  const Module = require('node:module');
  const { _resolveFilename } = Module;
  const opt = resolve('../opt');
  if (existsSync(opt)) {
    Module._resolveFilename = (name, ...rest) =>
      _resolveFilename.call(Module, name.startsWith('/opt/nodejs/') ? opt + name.slice(4) : name, ...rest);
  }

  if (env.AWS_LAMBDA_LOG_FORMAT === 'JSON') {
    for (const method of ['log', 'debug', 'info', 'warn', 'error']) {
      const level = method === 'log' ? 'INFO' : method.toUpperCase();
      console[method] = (...values) =>
        write(JSON.stringify({ timestamp: new Date(), level, message: format(...values) }) + '\n');
    }
  }

  async function load() {
    const [, path, name] = /^(.*)\.([^.]+)$/.exec(env._HANDLER) ?? [];
    const file = ['.js', '.mjs', '.cjs'].map((extension) => resolve(path + extension)).find(existsSync);
    if (!file) throw new Error('The code has no module for the handler ' + env._HANDLER);
    let loaded;
    try {
      // Twice as fast as import(), which scans a CommonJS bundle for its exports.
      loaded = require(file);
    } catch (error) {
      if (!/^ERR_REQUIRE_(ESM|ASYNC_MODULE)$/.test(error?.code)) throw error;
      loaded = await import(pathToFileURL(file));
    }
    const handler = loaded[name] ?? loaded.default?.[name];
    if (typeof handler !== 'function') throw new Error(env._HANDLER + ' is undefined or not exported');
    if (handler.length < 3) return handler;
    return (event, context) => new Promise((done, failed) => {
      handler(event, context, (error, result) => (error ? failed(error) : done(result)))?.then?.(done, failed);
    });
  }

  load().then((handler) => {
    process.on('message', async ({ payload, context, deadline }) => {
      try {
        const getRemainingTimeInMillis = () => Math.max(0, deadline - Date.now());
        answer({ result: await handler(JSON.parse(payload), { ...context, getRemainingTimeInMillis }) });
      } catch (error) {
        fail(error, false);
      }
    });
    answer({});
  }, (error) => fail(error, true));
})();
`;
