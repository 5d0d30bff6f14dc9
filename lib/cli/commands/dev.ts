import { unwatchFile, watchFile } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import { loopbackEnvironment } from '../../local/environment';
import { type Runtime, startRuntime } from '../../local/runtime';
import { sourcesOf } from '../../routes/routes-file';
import { formatEvent } from '../dev-events';
import { type DevOptions, type DevStack, deployDevStack } from '../dev-stack';
import { columns, print, printError, printJson } from '../output';

interface Options extends DevOptions {
  readonly port: number;
  readonly json?: boolean;
}

const DEFAULT_PORT = 4588;

export function register(program: Command): void {
  program
    .command('dev')
    .description('run a router for a table on this machine, and show the path of each message')
    .argument('<file>', 'route table (.ts, .js or .json); reloaded when you save it')
    .option('--port <number>', 'port on 127.0.0.1; 0 picks a free port', parsePort, DEFAULT_PORT)
    .option('--fifo', 'use a FIFO topic and queues')
    .option('--no-safety-net', 'turn the safety net off, as the prop safetyNet: false does')
    .option('--json', 'print one JSON object per line')
    .addHelpText('after', '\nExample:\n  sns-router dev routes.ts --port 4588')
    .action(dev);
}

async function dev(file: string, options: Options): Promise<void> {
  // The template is ours, and validating it would add seconds to each save.
  Object.assign(process.env, loopbackEnvironment(), { CDK_VALIDATION: 'false' });
  const runtime = await startRuntime({ port: options.port }).catch((error: NodeJS.ErrnoException) => {
    if (!error.code) throw error;
    throw new Error(`Cannot listen on port ${options.port} (${error.code}). Choose another with --port.`);
  });
  const watched = new Set<string>();
  try {
    let stack = await deployDevStack(runtime, file, options);
    runtime.on('event', (event) => {
      const formatted = formatEvent(event, stack);
      if (formatted && options.json) printJson(formatted.json);
      else if (formatted) print(formatted.text);
    });

    let updates = Promise.resolve();
    const update = async (): Promise<void> => {
      watch();
      stack = await deployDevStack(runtime, file, options);
      printStack(runtime, stack, options, 'updated');
    };
    const failed = (error: Error): void => printError(`${error.message}\nThe previous routes are still in force.`);
    const watch = (): void => {
      for (const source of sourcesOf(file)) {
        if (watched.has(source)) continue;
        watched.add(source);
        // By polling, as editors that save by renaming a new file over the old one end a file system watch.
        watchFile(source, { interval: 200 }, () => {
          updates = updates.then(update).catch(failed);
        });
      }
    };
    watch();
    const stopped = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
    printStack(runtime, stack, options);
    await stopped;
  } finally {
    for (const source of watched) unwatchFile(source);
    await runtime.close();
  }
}

function printStack({ endpoint }: Runtime, stack: DevStack, { json }: Options, event?: 'updated'): void {
  const { topicArn, queues, unmatched } = stack;
  if (json) printJson({ event, endpoint, topicArn, queues, unmatched });
  else {
    const rows = [['endpoint', endpoint], ['topic', topicArn], ...Object.entries(queues), ['(unmatched)', unmatched]];
    print(
      event
        ? 'The change is applied. The queues keep their messages.'
        : 'A local AWS emulator, for trying and testing.',
      ...columns(rows, '  '),
      ...(event
        ? []
        : ['Point any AWS client at the endpoint, with region us-east-1 and any credentials. Ctrl-C stops it.']),
    );
  }
  for (const warning of stack.warnings) printError(`warning: ${warning}`);
}

function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}
