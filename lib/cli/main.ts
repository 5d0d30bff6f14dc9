import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Command, CommanderError } from 'commander';
import { printable } from '../util/text';
import { type Context, withContext } from './terminal/context';
import { EXIT, printError } from './terminal/output';
import { stopWork } from './terminal/progress';

interface CommandModule {
  register(program: Command): void;
}

const commandFile = (name: string): string => join(__dirname, name, 'command.js');

/** The entry point of the binary. */
export async function main(argv: readonly string[]): Promise<void> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  // A reader such as `head` may leave before we are done.
  process.stdout.on('error', () => stopWork() || process.exit());
  process.exitCode = await run(argv.slice(2), process);
}

/** Runs one command line, and gives its exit code. */
export async function run(args: readonly string[], context: Context): Promise<number> {
  const { stdout, stderr } = context;
  const program = new Command('sns-router')
    .description('Content-based routing on SNS and SQS.')
    .version(require('../../package.json').version)
    .addHelpText('after', '\nExit status: 0 fine, 1 findings, 2 bad call or unreadable table.')
    .showHelpAfterError('Add --help for usage and an example.')
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      // Commander's errors repeat the arguments.
      writeErr: (text) => stderr.write(text.split('\n').map(printable).join('\n')),
    })
    .exitOverride();
  // Only the command that was asked for is loaded: the offline ones need neither the CDK nor the SDK.
  const names = readdirSync(__dirname).filter((name) => existsSync(commandFile(name)));
  const asked = names.filter((name) => name === args[0]);
  return withContext(context, async () => {
    try {
      for (const name of asked.length > 0 ? asked : names)
        (require(commandFile(name)) as CommandModule).register(program);
      await program.parseAsync(args, { from: 'user' });
      return Number(context.exitCode ?? EXIT.fine);
    } catch (error) {
      if (!(error instanceof CommanderError)) printError(error);
      return error instanceof CommanderError && error.exitCode === 0 ? EXIT.fine : EXIT.badCall;
    }
  });
}
