// The program of a function's process. Between invocations it blocks on standard input. So work that a handler left
// running stands still until the next one, as it does when Lambda freezes an instance.

import { readSync } from 'node:fs';
import { format } from 'node:util';
import { type Invocation, type InvocationResult, lineOf, type Report } from '../protocol';
import { callHandler } from './call';
import { cacheCodeIn } from './code-cache';
import { loadHandler, runtimeError } from './load';

const { env, stdout, stderr } = process;
const write = stdout.write.bind(stdout);
const takesCallbacks = Number(/nodejs(\d+)/.exec(env.AWS_EXECUTION_ENV ?? '')?.[1]) < 24;
const MISSING_SDK = /Cannot find (?:module|package) '(@aws-sdk\/[\w-]+)/;

/** Resolves when all that was printed has left the process. */
async function report(what: Report): Promise<void> {
  await new Promise((done) => stderr.write('', done));
  await new Promise((done) => write(lineOf(what), done));
}

function failure(error: unknown, fatal: boolean): InvocationResult {
  console.error(error);
  const { name, message } = error instanceof Error ? error : { name: typeof error, message: String(error) };
  const [, sdk] = MISSING_SDK.exec(message) ?? [];
  if (sdk)
    write(lineOf({ lacking: `Lambda has ${sdk}, and this project does not. Run: npm install --save-dev ${sdk}` }));
  return { error: message, errorType: name, fatal };
}

/** Nothing, once the runtime has gone. */
function nextInvocation(): Invocation | undefined {
  const chunks: Buffer[] = [];
  while (chunks.at(-1)?.at(-1) !== 0x0a) {
    const chunk = Buffer.allocUnsafe(65_536);
    const length = readSync(0, chunk);
    if (length === 0) return undefined;
    chunks.push(chunk.subarray(0, length));
  }
  return JSON.parse(Buffer.concat(chunks).toString());
}

function logAsJson(): void {
  for (const method of ['log', 'debug', 'info', 'warn', 'error'] as const) {
    const level = method === 'log' ? 'INFO' : method.toUpperCase();
    console[method] = (...values: unknown[]) =>
      write(`${JSON.stringify({ timestamp: new Date(), level, message: format(...values) })}\n`);
  }
}

function streamifyResponse(): never {
  const lacking = 'The local runtime does not support handlers that stream their response.';
  write(lineOf({ lacking }));
  throw new Error(lacking);
}

async function serve(): Promise<never> {
  const handler = await loadHandler(String(env.LAMBDA_TASK_ROOT), String(env._HANDLER), takesCallbacks);
  await report({});
  for (let invocation = nextInvocation(); invocation; invocation = nextInvocation()) {
    await callHandler(handler, invocation, takesCallbacks)
      .then((result) => report({ result }))
      .catch((error) => report(failure(error, false)));
  }
  process.exit();
}

const crash = (error: unknown): void => void write(lineOf(failure(error, true)), () => process.exit(1));
process.on('uncaughtException', crash);
process.on('unhandledRejection', (reason) => crash(runtimeError('UnhandledPromiseRejection', String(reason))));
Object.assign(globalThis, { awslambda: { streamifyResponse } });
if (env.AWS_LAMBDA_LOG_FORMAT === 'JSON') logAsJson();
// A handler sees no arguments, as on Lambda.
const [cache] = process.argv.splice(2);
if (cache) cacheCodeIn(cache);
serve().catch(crash);
