import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Command, CommanderError } from 'commander';
import { EXIT, printError } from './output';

interface CommandModule {
  register(program: Command): void;
}

const COMMANDS = join(__dirname, 'commands');

export async function main(argv: readonly string[]): Promise<void> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  // A reader such as `head` may leave before we are done.
  process.stdout.on('error', () => process.exit());

  const program = new Command('sns-router')
    .description('Content-based routing on SNS and SQS.')
    .version(require('../../package.json').version)
    .addHelpText('after', '\nExit status: 0 fine, 1 findings, 2 bad call or unreadable table.')
    .showHelpAfterError('Add --help for usage and an example.')
    .exitOverride();
  // Only the command that was asked for is loaded: the offline ones need neither the CDK nor the SDK.
  const names = readdirSync(COMMANDS).flatMap((file) => (file.endsWith('.js') ? basename(file, '.js') : []));
  const asked = names.filter((name) => name === argv[2]);
  try {
    for (const name of asked.length > 0 ? asked : names)
      (require(join(COMMANDS, name)) as CommandModule).register(program);
    await program.parseAsync(argv);
  } catch (error) {
    if (!(error instanceof CommanderError)) printError(error);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.fine : EXIT.badCall;
  }
}
