import { type Command, Option } from 'commander';
import { readDirectory } from '../../aws/parameters';
import type { Manifest } from '../../formats/directory';
import { type Aws, connect } from '../../operations/connection/aws';
import { directoryEntry, findRouter } from '../../operations/deployed/find-router';
import { peekQueues } from '../../operations/queues/peek';
import {
  destinationDeadLetters,
  fallbackDeadLetters,
  type StuckQueue,
  unmatchedQueue,
} from '../../operations/queues/stuck';
import { TypeFilter } from '../../operations/selection/selection';
import { counted } from '../../util/text';
import { type StackFlags, withStackOptions } from '../options/aws';
import { typeOption } from '../options/messages';
import { collect, numberParser } from '../options/parsers';
import { context } from '../terminal/context';
import { printError, printJson, setExitCode } from '../terminal/output';
import { clearProgress, withProgress } from '../terminal/progress';
import { unreachedLines } from '../terminal/scan-report';

interface Options extends StackFlags {
  readonly destination?: string;
  readonly fallback?: boolean;
  readonly type?: readonly string[];
  readonly id?: readonly string[];
  readonly limit: number;
}

const HELP = `
It prints one line of JSON for each message, with or without --json.
Exit status 1: no message was found.

Examples:
  sns-router peek --stack Shop --destination ledger --id order-123
  sns-router peek --stack Shop --type order.refunded | sns-router explain --stack Shop`;

export function register(program: Command): void {
  withStackOptions(program.command('peek'))
    .description('print the messages of the unmatched queue, or of dead-letter queues; deletes nothing')
    .option('--destination <name>', "read this destination's dead-letter queues")
    .addOption(new Option('--fallback', "read the fallback's dead-letter queues").conflicts('destination'))
    .addOption(typeOption())
    .option('--id <id>', 'only messages with this sns-router.id or MessageId; may be repeated', collect)
    .option('--limit <count>', 'maximum number of messages to print', numberParser(1, 100_000), 10)
    .addHelpText('after', HELP)
    .action(peek);
}

async function peek(options: Options): Promise<void> {
  const { limit, id: ids } = options;
  const aws = connect(options);
  const manifest = await findRouter(aws, options);
  const sources = await sourcesOf(aws, manifest, options);
  const types = new TypeFilter(options.type);
  const onMessage = (message: object): void => {
    clearProgress();
    printJson(message);
  };
  const { read, shown, unreached, errors, warning } = await withProgress(
    (count) => `${counted(count)} read`,
    (progress) => peekQueues(aws, manifest, sources, { ...context().waits, ...progress, types, ids, limit, onMessage }),
  );

  const notes =
    shown >= limit
      ? [`Stopped after ${counted(shown)}. Raise --limit to see any others.`]
      : [`${shown} shown of ${counted(read)} read.`, ...types.warnings(), ...unreachedLines(unreached)];
  if (warning) printError(`warning: ${warning}`);
  for (const note of [...notes, ...errors]) printError(note);
  setExitCode({ failed: errors.length > 0, findings: shown === 0 });
}

async function sourcesOf(aws: Aws, manifest: Manifest, { destination, fallback }: Options): Promise<StuckQueue[]> {
  if (destination === undefined) return fallback ? fallbackDeadLetters(manifest) : [unmatchedQueue(manifest)];
  const entry = directoryEntry(await readDirectory(aws.ssm, manifest.directory), destination);
  if (entry.kind === 'queue' && !entry.dlq) {
    printError("warning: The router knows no DLQ of this destination's queue, so only its subscription DLQ is read.");
  }
  return destinationDeadLetters(manifest, destination, entry);
}
