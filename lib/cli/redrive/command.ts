import { type Command, Option } from 'commander';
import { connect, REDRIVE_USER_AGENT } from '../../operations/connection/aws';
import { findRouter } from '../../operations/deployed/find-router';
import { moveHeld } from '../../operations/redrive/held';
import { type RedriveOptions, redrive } from '../../operations/redrive/redrive';
import { loadRoutes } from '../../routes/routes-file';
import { counted } from '../../util/text';
import { type StackFlags, withStackOptions } from '../options/aws';
import { idOption, rateOption, reasonOption, typeOption } from '../options/messages';
import { collect } from '../options/parsers';
import { context } from '../terminal/context';
import { printError, printResult, setExitCode } from '../terminal/output';
import { withProgress } from '../terminal/progress';
import { packLines, redriveLines } from './report';

interface Flags extends StackFlags, Omit<RedriveOptions, 'signal'> {
  readonly held?: string;
}

const HELP = `
Each message is sent before it is deleted, so it is safe to stop this and run it again.
Exit status 1: some messages are still in their queue, or an id was not found.

Examples:
  sns-router redrive --stack Shop --type order.refunded --dry-run
  sns-router redrive --stack Shop --id order-4711 --retype
  sns-router redrive --stack Events --to invoices
  sns-router redrive --destination ledger --stack Shop --rate 50
  sns-router redrive --retired --stack Shop`;

export function register(program: Command): void {
  withStackOptions(program.command('redrive'))
    .description('send unmatched, dead-lettered or stranded messages to their destinations')
    .argument(
      '[file]',
      "the table for the unmatched queue and the fallback's dead-letter queues (default: the deployed one)",
    )
    .option('--destination <name>', "redrive this destination's dead-letter queues back to it")
    .addOption(
      new Option('--retired', 'empty the queues that a deploy or a rollback took out of the stack').conflicts([
        'destination',
        'held',
      ]),
    )
    .addOption(
      new Option('--held <url>', 'give the verifier the hold queue that a rollback left behind').conflicts([
        'destination',
        'type',
        'reason',
        'id',
        'to',
        'retype',
        'set',
        'force',
      ]),
    )
    .option('--to <name>', 'send to this subscriber of the topic alone, and keep the messages parked for the others')
    .option('--retype', 'convert wrongly typed attributes to their declared type, where that is exact')
    .option('--set <name=value>', 'set a header of each chosen message; may be repeated', collect)
    .addOption(idOption())
    .addOption(typeOption())
    .addOption(reasonOption())
    .option('--dry-run', 'report what would happen, without sending or deleting')
    .addOption(rateOption())
    .option(
      '--force',
      "use the table even if it is not the deployed one; send a subscriber's dead letter to all subscribers",
    )
    .addHelpText('after', HELP)
    .action(run);
}

async function run(file: string | undefined, flags: Flags): Promise<void> {
  if (flags.held !== undefined) return runHeld(flags.held, file, flags);
  if (file !== undefined && flags.destination !== undefined) {
    throw new Error("Give either the table's file, for unmatched messages, or --destination, for its dead letters.");
  }
  const table = file === undefined ? undefined : { file, routes: loadRoutes(file) };
  const aws = connect({ ...flags, userAgent: REDRIVE_USER_AGENT });
  const manifest = await findRouter(aws, flags);
  let progress = { redriven: 0, stayed: 0, skipped: 0 };
  const onProgress = (counts: typeof progress): void => {
    progress = counts;
  };
  const result = await withProgress(
    () =>
      `${progress.redriven} ${flags.dryRun ? 'to redrive' : 'redriven'}, ${progress.stayed + progress.skipped} staying`,
    ({ signal }) =>
      redrive(aws, manifest, { ...flags, ...context().waits, table, signal, onProgress, onWarning: printError }),
  );

  const { error, ...json } = result;
  printResult(flags, json, redriveLines(result, flags));
  if (error) printError(error);
  const { stayed, parked, unreached, undeleted, unnoted, notFound, packs } = result;
  const left = stayed + parked + unreached + undeleted + unnoted + notFound.length + (packs?.stayed ?? 0);
  setExitCode({ failed: Boolean(error), findings: left > 0 });
}

async function runHeld(queueUrl: string, file: string | undefined, flags: Flags): Promise<void> {
  if (file !== undefined)
    throw new Error('--held takes no table, as the verifier uses the deployed one. Leave the file out.');
  const { dryRun = false, rate } = flags;
  const aws = connect({ ...flags, userAgent: REDRIVE_USER_AGENT });
  const manifest = await findRouter(aws, flags);
  const packs = await withProgress(
    (count) => `${counted(count, 'pack')} ${dryRun ? 'to move' : 'moved'}`,
    (progress) => moveHeld(aws, manifest, queueUrl, { ...context().waits, ...progress, dryRun, rate }),
  );
  printResult(flags, { router: manifest.routerName, dryRun, ...packs }, packLines(packs, dryRun));
  setExitCode({ failed: false, findings: packs.stayed > 0 });
}
