// Deletes chosen messages. Invariant: a message is deleted only after its line has been flushed to the file.

import { readDirectory } from '../../aws/parameters';
import { RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import type { Manifest } from '../../formats/directory';
import { HELD } from '../../formats/inventory';
import { FALLBACK } from '../../formats/plan-parameter';
import { savedLine } from '../../formats/saved-message';
import { messageOf } from '../../util/text';
import type { Aws } from '../connection/aws';
import { directoryEntry } from '../deployed/find-router';
import { occupiedRetiredQueues } from '../deployed/retired';
import { type QueueSnapshot, type ScannedMessage, type ScanOptions, scanQueue, snapshotQueue } from '../queues/scan';
import { keptByRouter, retiredMessage, tryReadParked, withoutSnsNotes } from '../queues/stored';
import { type Content, destinationDeadLetters, fallbackDeadLetters, unmatchedQueue } from '../queues/stuck';
import { RateLimiter } from '../rate-limiter';
import { NO_REASON } from '../reasons';
import { deployedTypeReader, type Group, Groups } from '../selection/groups';
import { type Choice, Selection } from '../selection/selection';
import { SaveFile } from './save-file';

/** It reads the unmatched queue, unless `destination`, `fallback` or `retired` says otherwise. */
export interface DiscardOptions extends Choice, ScanOptions {
  /** The file to add the messages to. Only a dry run needs none. */
  readonly save?: string | undefined;
  readonly destination?: string | undefined;
  readonly fallback?: boolean | undefined;
  readonly retired?: boolean | undefined;
  readonly dryRun?: boolean | undefined;
  readonly rate?: number | undefined;
  onProgress?(counts: Pick<DiscardResult, 'discarded' | 'skipped'>): void;
  onWarning?(sentence: string): void;
}

export interface DiscardResult {
  readonly router: string;
  readonly dryRun: boolean;
  readonly discarded: number;
  readonly file: string | null;
  readonly skipped: number;
  readonly unreached: number;
  /** Saved, but still in their queue. */
  readonly undeleted: number;
  /** Of those that were chosen. */
  readonly groups: readonly Group[];
  readonly notFound: readonly string[];
  /** What ended it early, or kept it from a queue. */
  readonly error?: string | undefined;
}

interface Source {
  readonly queueUrl: string;
  /** `undefined` for a message that is not ours to delete. */
  read(received: ScannedMessage): Content | undefined;
}

/** Where it throws, nothing has been deleted. */
export async function discard(aws: Aws, manifest: Manifest, options: DiscardOptions): Promise<DiscardResult> {
  const { save, dryRun = false } = options;
  if (!save && !dryRun) throw new Error('Name the file that is to keep the messages, as in --save discarded.jsonl.');
  const errors: string[] = [];
  const sources = await sourcesOf(aws, manifest, options, errors);
  const [selection, groups, limiter] = [new Selection(options), new Groups(), new RateLimiter(options.rate)];
  const typeOf = deployedTypeReader(manifest);
  const peeking = (dryRun || selection.narrows) && !options.retired;
  const snapshots = await Promise.all(sources.map(({ queueUrl }) => snapshotQueue(aws.sqs, queueUrl, peeking)));
  const file = save && !dryRun ? await SaveFile.open(save) : undefined;
  const counts = { skipped: 0, unreached: 0 };
  const deleted = new Set<string>();

  async function visit({ queueUrl, read }: Source, batch: readonly ScannedMessage[]): Promise<ScannedMessage[]> {
    const chosen = batch.flatMap((received) => {
      const content = read(received);
      const type = content && typeOf(content.message);
      return content && selection.accepts(content.message, type, content.reason) ? { ...content, type, received } : [];
    });
    counts.skipped += batch.length - chosen.length;
    if (file && chosen.length > 0) {
      limiter.consume(chosen.length);
      await file.add(chosen.map((content) => lineOf(content, queueUrl)));
    }
    for (const { type, reason = `${NO_REASON}: the router did not put it there` } of chosen) groups.add(type, reason);
    options.onProgress?.({ discarded: groups.total, skipped: counts.skipped });
    return file ? chosen.map(({ received }) => received) : [];
  }

  async function scan(source: Source, snapshot: QueueSnapshot): Promise<void> {
    const result = await scanQueue(aws.sqs, {
      ...options,
      ...snapshot,
      limiter,
      visit: (batch) => visit(source, batch),
      onDeleted: (id) => deleted.add(id),
    });
    counts.unreached += result.unreached;
  }

  await Promise.all(
    sources.map((source, at) =>
      scan(source, snapshots[at] as QueueSnapshot).catch((error) => errors.unshift(messageOf(error))),
    ),
  );
  await file?.close();
  for (const warning of selection.warnings()) options.onWarning?.(warning);
  return {
    router: manifest.routerName,
    dryRun,
    discarded: dryRun ? groups.total : deleted.size,
    file: save ?? null,
    ...counts,
    undeleted: dryRun ? 0 : groups.total - deleted.size,
    groups: groups.list(),
    notFound: selection.notFound(),
    error: errors[0],
  };
}

async function sourcesOf(
  aws: Aws,
  manifest: Manifest,
  { destination, fallback, retired }: DiscardOptions,
  errors: string[],
): Promise<Source[]> {
  if ([destination !== undefined, fallback, retired].filter(Boolean).length > 1)
    throw new Error('Give only one of --destination, --fallback and --retired.');
  if (fallback) return fallbackDeadLetters(manifest);
  if (retired) return retiredQueues(aws, manifest, errors);
  if (destination === undefined) return [unmatchedQueue(manifest)];
  const entry = directoryEntry(await readDirectory(aws.ssm, manifest.directory), destination);
  return destinationDeadLetters(manifest, destination, entry).map(({ queueUrl, isForeign, read }) => ({
    queueUrl,
    read: (received) => (isForeign?.(received) ? undefined : read(received)),
  }));
}

/** But for a hold queue, whose packs are no messages. */
async function retiredQueues(aws: Aws, manifest: Manifest, errors: string[]): Promise<Source[]> {
  return (await occupiedRetiredQueues(aws, manifest)).flatMap(({ queue, error }): Source | [] => {
    if (error) errors.push(error);
    if (error || queue.name === HELD) return [];
    const read = (received: ScannedMessage): Content =>
      queue.name === FALLBACK
        ? tryReadParked(queue.undelivered ? withoutSnsNotes(received) : received)
        : (keptByRouter(received) ?? retiredMessage(queue, manifest.topicArn, received));
    return { queueUrl: queue.url, read };
  });
}

function lineOf({ message: { envelope, groupId }, reason }: Content, queueUrl: string): string {
  const { MessageId: messageId, Timestamp: publishedAt, MessageAttributes: all = {} } = envelope;
  const { [RESERVED_ATTRIBUTES.id]: attribute, ...others } = all;
  const id = attribute?.Type === 'String' ? attribute.Value : undefined;
  return savedLine({
    discarded: { messageId, publishedAt, queue: queueUrl.slice(queueUrl.lastIndexOf('/') + 1), reason },
    id,
    groupId,
    subject: envelope.Subject || undefined,
    messageAttributes: id === undefined ? all : others,
    body: envelope.Message,
  });
}
