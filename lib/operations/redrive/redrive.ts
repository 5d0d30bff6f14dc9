// A whole redrive: which queues it reads, and its result as data.

import { readDirectory } from '../../aws/parameters';
import type { Manifest } from '../../formats/directory';
import { HELD, type OwnQueue } from '../../formats/inventory';
import { parseHeaderArguments, spellingWarnings } from '../../routes/parse-headers';
import { messageOf } from '../../util/text';
import type { Aws } from '../connection/aws';
import { discovered } from '../deployed/discovery';
import { occupiedRetiredQueues } from '../deployed/retired';
import { readRunningRouter } from '../deployed/router';
import { checkGivenTable, type TableOptions } from '../deployed/table';
import { targetsOf } from '../deployed/targets';
import type { ScanOptions } from '../queues/scan';
import { deployedTypeReader, type Group } from '../selection/groups';
import { type Choice, Selection } from '../selection/selection';
import { findSubscriber } from '../subscribers/find';
import { corrector } from './correction';
import { destinationSources } from './destination-sources';
import { fallbackSource } from './fallback-source';
import { type MovedPacks, moveHeld } from './held';
import { Redriver } from './redriver';
import { retiredSources } from './retired-sources';
import type { Source } from './sources';
import type { Correction, Tally } from './tally';
import { unmatchedSource } from './unmatched-source';

export interface RedriveOptions extends Choice, TableOptions, ScanOptions {
  /** Reads this destination's dead-letter queues. With `force`, all of its subscribers may get a message again. */
  readonly destination?: string | undefined;
  readonly retired?: boolean | undefined;
  /** The one subscriber to send to. With this or the next two, only the unmatched queue is read. */
  readonly to?: string | undefined;
  readonly retype?: boolean | undefined;
  /** Each is `name=value`. */
  readonly set?: readonly string[] | undefined;
  readonly rate?: number | undefined;
  onProgress?(counts: RedriveCounts): void;
}

export type RedriveCounts = Readonly<Tally['counts']> & { readonly stayed: number };

export interface RedriveResult extends RedriveCounts {
  readonly router: string;
  readonly dryRun: boolean;
  readonly tableDiffers: boolean;
  readonly to: Readonly<Record<string, number>>;
  readonly groups: readonly Group[];
  readonly corrections: readonly Correction[];
  readonly notFound: readonly string[];
  readonly packs?: MovedPacks;
  /** What ended it early, or kept it from a queue. The counts hold all the same. */
  readonly error?: string | undefined;
}

/** Where it throws, no message has moved. */
export async function redrive(aws: Aws, manifest: Manifest, options: RedriveOptions): Promise<RedriveResult> {
  const { dryRun = false, onWarning } = options;
  const tableDiffers = checkGivenTable(manifest, options);
  const retired = options.retired ? await occupiedRetiredQueues(aws, manifest) : [];
  const readable = retired.flatMap(({ queue, error }) => (error ? [] : queue));
  const sources = await sourcesOf(
    aws,
    manifest,
    options,
    readable.filter(({ name }) => name !== HELD),
  );

  const selection = new Selection(options);
  const onBatch = (): void => options.onProgress?.(countsOf(tally));
  const redriver = new Redriver(aws.sqs, { ...options, selection, typeOf: deployedTypeReader(manifest), onBatch });
  const { tally, blocked } = redriver;
  let failure = await redriver.run(sources);
  const packs = { moved: 0, stayed: 0 };
  try {
    for (const { url } of selection.narrows ? [] : readable.filter(({ name }) => name === HELD)) {
      const { moved, stayed } = await moveHeld(aws, manifest, url, { ...options, onProgress: undefined });
      packs.moved += moved;
      packs.stayed += stayed;
    }
  } catch (error) {
    failure ??= error;
  }

  for (const warning of selection.warnings()) onWarning?.(warning);
  const [error] = failure
    ? [messageOf(failure)]
    : [...blocked.values(), ...retired.flatMap(({ error }) => error ?? [])];
  return {
    router: manifest.routerName,
    dryRun,
    tableDiffers,
    ...countsOf(tally),
    to: Object.fromEntries([...tally.to].sort(([a], [b]) => (a < b ? -1 : 1))),
    groups: tally.staying.list(),
    corrections: tally.corrections,
    notFound: selection.notFound(),
    ...(options.retired && { packs }),
    error,
  };
}

function countsOf({ counts, staying }: Tally): RedriveCounts {
  return { ...counts, stayed: staying.total };
}

async function sourcesOf(
  aws: Aws,
  manifest: Manifest,
  options: RedriveOptions,
  retired: readonly OwnQueue[],
): Promise<Source[]> {
  const { destination, to, retype = false, set = [] } = options;
  const corrects = retype || set.length > 0;
  if ([destination !== undefined, options.retired, corrects || to !== undefined].filter(Boolean).length > 1) {
    throw new Error(
      'Give only one of --destination, --retired and the flags for the unmatched queue: --to, --retype and --set.',
    );
  }
  if (destination !== undefined)
    return destinationSources(
      aws,
      manifest,
      await readDirectory(aws.ssm, manifest.directory),
      destination,
      options.force,
    );
  const router = await readRunningRouter(aws, manifest, options.table?.routes);
  if (options.retired) return retiredSources(aws, router, retired);

  const { headers } = router.table;
  const settings = parseHeaderArguments(set, headers);
  const correct = corrects ? corrector(headers, retype, settings) : undefined;
  for (const warning of spellingWarnings(settings, headers)) options.onWarning?.(warning);
  const only = to === undefined ? undefined : await findSubscriber(aws, router, to);
  const targets = targetsOf(aws, manifest, router.directory, only ? [only] : discovered(router)?.current);
  const unmatched = unmatchedSource(router, targets, { correct, only });
  if (correct || only) return [unmatched];
  const fallback = fallbackSource(aws, router, targets);
  return [unmatched, fallback(manifest.fallbackDlq, false), fallback(manifest.fallbackSubscriptionDlq, true)];
}
