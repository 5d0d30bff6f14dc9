import { type Command, Option } from 'commander';
import { readDirectory } from '../../aws/parameters';
import type { Manifest } from '../../formats/directory';
import { HELD, type OwnQueue } from '../../formats/inventory';
import { type Aws, connect, REDRIVE_USER_AGENT } from '../../operations/aws';
import { readRunningRouter } from '../../operations/deployed-router';
import { findRouter } from '../../operations/find-router';
import { destinationSources } from '../../operations/redrive/destination-sources';
import { type MovedPacks, moveHeld } from '../../operations/redrive/held';
import { type RedriveOptions, Redriver } from '../../operations/redrive/redriver';
import { retiredSources } from '../../operations/redrive/retired-sources';
import { type Source, tableSources } from '../../operations/redrive/sources';
import { occupiedRetiredQueues } from '../../operations/retired';
import { loadRoutes } from '../../routes/routes-file';
import type { RouteTable } from '../../routes/types';
import { rateOption, type StackFlags, typeOption, withStackOptions } from '../aws-options';
import { context } from '../context';
import { columns, counted, printError, printResult, setExitCode } from '../output';
import { withProgress } from '../progress';
import { checkTable } from '../routing-table';
import { groupLines, unreachedLines } from '../scan-report';

interface Options extends StackFlags, RedriveOptions {
  readonly destination?: string;
  readonly retired?: boolean;
  readonly held?: string;
  readonly force?: boolean;
}

const HELP = `
Each message is sent before it is deleted, so it is safe to stop this and run it again.
Exit status 1: some messages are still in their queue.

Examples:
  sns-router redrive --stack Shop --type order.refunded --dry-run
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
        'rate',
        'force',
      ]),
    )
    .addOption(typeOption())
    .option('--dry-run', 'report what would happen, without sending or deleting')
    .addOption(rateOption())
    .option(
      '--force',
      "use the table even if it is not the deployed one; send a subscriber's dead letter to all subscribers",
    )
    .addHelpText('after', HELP)
    .action(redrive);
}

async function redrive(file: string | undefined, options: Options): Promise<void> {
  const { destination, held, dryRun = false } = options;
  if (held !== undefined) return redriveHeld(held, file, options);
  if (file !== undefined && destination !== undefined) {
    throw new Error("Give either the table's file, for unmatched messages, or --destination, for its dead letters.");
  }
  const given = file === undefined ? undefined : loadRoutes(file);
  const aws = connect({ ...options, userAgent: REDRIVE_USER_AGENT });
  const manifest = await findRouter(aws, options);
  const tableDiffers = given !== undefined && checkTable(given, manifest, file as string, options);
  const retired = options.retired ? await occupiedRetiredQueues(aws, manifest) : [];
  const readable = retired.flatMap(({ queue, error }) => (error ? [] : queue));
  const sources = await sourcesOf(aws, manifest, given, options, readable);

  const redriver = new Redriver(aws.sqs, options);
  const { counts, staying, blocked } = redriver;
  const failure = await withProgress(
    () => `${counts.redriven} ${dryRun ? 'to redrive' : 'redriven'}, ${staying.total + counts.skipped} staying`,
    ({ signal }) => redriver.run(sources, { ...context().waits, signal }),
  );
  const packs = { moved: 0, stayed: 0 };
  for (const { url } of options.type ? [] : readable.filter(({ name }) => name === HELD)) {
    const { moved, stayed } = await movePacks(aws, manifest, url, dryRun);
    packs.moved += moved;
    packs.stayed += stayed;
  }

  const to = [...redriver.to].sort(([a], [b]) => (a < b ? -1 : 1));
  const result = { ...counts, stayed: staying.total, to: Object.fromEntries(to), groups: staying.list() };
  const json = { router: manifest.routerName, dryRun, tableDiffers, ...result, ...(options.retired && { packs }) };
  const hasPacks = packs.moved + packs.stayed > 0;
  printResult(options, json, [...redriveLines(redriver, to, dryRun), ...(hasPacks ? packLines(packs, dryRun) : [])]);

  for (const warning of redriver.types.warnings()) printError(warning);
  const [error] = failure ? [failure] : [...blocked.values(), ...retired.flatMap(({ error }) => error ?? [])];
  if (error) printError(error);
  const left = staying.total + counts.parked + counts.unreached + counts.undeleted + packs.stayed;
  setExitCode({ failed: Boolean(error), findings: left > 0 });
}

async function sourcesOf(
  aws: Aws,
  manifest: Manifest,
  given: RouteTable | undefined,
  { destination, retired, force }: Options,
  retiredQueues: readonly OwnQueue[],
): Promise<Source[]> {
  if (destination !== undefined)
    return destinationSources(aws, manifest, await readDirectory(aws.ssm, manifest.directory), destination, force);
  const router = await readRunningRouter(aws, manifest, given);
  return retired
    ? retiredSources(
        aws,
        router,
        retiredQueues.filter(({ name }) => name !== HELD),
      )
    : tableSources(aws, router);
}

async function redriveHeld(queueUrl: string, file: string | undefined, options: Options): Promise<void> {
  if (file !== undefined)
    throw new Error('--held takes no table, as the verifier uses the deployed one. Leave the file out.');
  const { dryRun = false } = options;
  const aws = connect({ ...options, userAgent: REDRIVE_USER_AGENT });
  const manifest = await findRouter(aws, options);
  const packs = await movePacks(aws, manifest, queueUrl, dryRun);
  printResult(options, { router: manifest.routerName, dryRun, ...packs }, packLines(packs, dryRun));
  setExitCode({ failed: false, findings: packs.stayed > 0 });
}

function movePacks(aws: Aws, manifest: Manifest, queueUrl: string, dryRun: boolean): Promise<MovedPacks> {
  return withProgress(
    () => 'moving packs',
    ({ signal }) => moveHeld(aws, manifest, queueUrl, { ...context().waits, signal, dryRun }),
  );
}

function packLines({ moved, stayed }: MovedPacks, dryRun: boolean): string[] {
  return [
    `${counted(moved, 'pack')} ${dryRun ? 'would be ' : ''}moved to the hold queue.`,
    ...(stayed > 0 ? [`${counted(stayed)} stayed.`] : []),
  ];
}

function redriveLines({ counts, staying }: Redriver, to: readonly [string, number][], dryRun: boolean): string[] {
  const line = (count: number, text: string): string[] => (count > 0 ? [`${counted(count)} ${text}`] : []);
  const [done, left] = dryRun ? ['would be ', 'would stay'] : ['', 'stayed'];
  return [
    ...(dryRun ? ['A dry run: nothing was sent or deleted.'] : []),
    `${counted(counts.redriven)} ${done}redriven${to.length > 0 ? ':' : '.'}`,
    ...columns(
      to.map(([name, count]) => [String(count), `to ${name}`]),
      '  ',
    ),
    ...line(counts.dropped, `${done}deleted by a drop route.`),
    ...line(counts.alreadyDelivered, `${done}deleted as already delivered.`),
    ...line(counts.parked, `${done}moved to the unmatched queue: see sns-router unmatched`),
    ...line(counts.skipped, `of other types ${left}.`),
    ...line(staying.total, `${left}:`),
    ...groupLines(staying.list()),
    ...line(counts.undeleted, 'could not be deleted afterwards. Another run would send them again.'),
    ...unreachedLines(counts.unreached),
  ];
}
