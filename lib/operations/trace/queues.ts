// The queues in which a message can be stuck. Invariant: none is received from if a consumer reads it, or if a receive
// counts towards a move to a dead-letter queue.

import { describeQueue, type QueueDepth, totalDepth } from '../../aws/queue-depth';
import { type Directory, type Manifest, queueUrlsOf } from '../../formats/directory';
import { HELD, type OwnQueue } from '../../formats/inventory';
import { FALLBACK } from '../../formats/plan-parameter';
import { append } from '../../util/collections';
import { mapConcurrently } from '../../util/concurrency';
import { messageOf } from '../../util/text';
import type { Aws } from '../connection/aws';
import { type ScannedMessage, type ScanOptions, scanQueue } from '../queues/scan';
import { idOf } from '../queues/stored';
import { destinationDeadLetters, fallbackDeadLetters, type StuckQueue, unmatchedQueue } from '../queues/stuck';
import { hasNoId, type Search } from './search';
import type { Findings, Gap, QueueSighting, TracedQueue } from './types';

type Source = TracedQueue & Pick<StuckQueue, 'read' | 'consumedAs' | 'isForeign'>;

interface Occupied {
  /** One for each destination that has this queue. */
  readonly sources: readonly [Source, ...Source[]];
  readonly depth: QueueDepth;
}

export interface Survey {
  /** Those that can be read, empty or not. */
  readonly count: number;
  readonly occupied: readonly Occupied[];
  readonly gaps: readonly Gap[];
}

const PARALLEL = { describes: 32, scans: 8 };

export async function surveyQueues(
  { sqs }: Aws,
  manifest: Manifest,
  directory: Directory,
  retired: readonly OwnQueue[],
): Promise<Survey> {
  const byUrl = new Map<string, Source[]>();
  for (const source of sourcesOf(manifest, directory, retired)) append(byUrl, source.url, source);
  const consumed = new Set(queueUrlsOf(directory).values());
  const [occupied, gaps]: [Occupied[], Gap[]] = [[], []];
  await mapConcurrently([...byUrl.values()] as [Source, ...Source[]][], PARALLEL.describes, async (sources) => {
    const [source] = sources;
    try {
      const { depth, hasDlq } = await describeQueue(sqs, source.url);
      if (totalDepth(depth) === 0) return;
      const why =
        (consumed.has(source.url) && "it is also a destination's queue") ||
        (source.destination === HELD && 'it holds packs. redrive --retired hands them to the verifier') ||
        (hasDlq && 'each receive would count towards moving a message to its own dead-letter queue');
      if (why) gaps.push(gapOf('unsafe', source, `holds ${totalDepth(depth)}, and was not read: ${why}.`));
      else occupied.push({ sources, depth });
    } catch (error) {
      gaps.push(gapOf('failed', source, `could not be read. ${messageOf(error)}`));
    }
  });
  return { count: byUrl.size - gaps.length, occupied, gaps };
}

export async function searchQueues(
  { sqs }: Aws,
  { occupied }: Survey,
  search: Search,
  waits: Omit<ScanOptions, 'signal'>,
): Promise<Findings<QueueSighting>> {
  const result: Findings<QueueSighting> = { sightings: [], gaps: [], messages: 0 };
  await mapConcurrently(occupied, PARALLEL.scans, async ({ sources, depth }) => {
    const [source] = sources;
    let [read, nameless] = [0, 0];
    const visit = (batch: readonly ScannedMessage[]): [] => {
      for (const sighting of batch.map((received) => sightingOf(sources, received))) {
        read++;
        if (hasNoId(sighting)) nameless++;
        if (!search.wants(sighting.id, sighting.envelope.MessageId) && !search.resembles(sighting)) continue;
        result.sightings.push(sighting);
        search.note(sighting);
      }
      return [];
    };
    const note = (code: Gap['code'], text: string): unknown => result.gaps.push(gapOf(code, source, text));
    try {
      // It does not wait for what somebody else has in flight.
      const snapshot = { queueUrl: source.url, expected: depth.waiting, startedAt: Date.now() };
      await scanQueue(sqs, { ...waits, ...snapshot, signal: search.signal, visit });
      const why = source.url.endsWith('.fifo')
        ? 'a FIFO queue shows only the first messages of each group'
        : 'another reader holds them, or the queue is too long';
      if (read < totalDepth(depth) && !search.signal.aborted)
        note('unreached', `has about ${totalDepth(depth) - read} more that could not be seen: ${why}.`);
    } catch (error) {
      note('failed', `could not be read. ${messageOf(error)}`);
    }
    if (nameless > 0) note('no-id', `holds ${nameless} with no sns-router.id, and raw delivery has dropped SNS's id.`);
    result.messages += read;
  });
  return result;
}

/** As in "the DLQ of ledger". */
export function queueName({ kind, retired, destination }: Omit<TracedQueue, 'url'>): string {
  const what = { unmatched: 'unmatched queue', dlq: 'DLQ', subscriptionDlq: 'subscription DLQ', queue: 'queue' }[kind];
  return `the ${retired ? 'retired ' : ''}${what}${destination === undefined ? '' : ` of ${destination}`}`;
}

function gapOf(code: Gap['code'], source: Source, text: string): Gap {
  return { code, detail: `${queueName(source).replace('t', 'T')} ${text}`, queueUrl: source.url };
}

function sourcesOf(manifest: Manifest, directory: Directory, retired: readonly OwnQueue[]): Source[] {
  const traced = (
    { name: kind, queueUrl: url, read, consumedAs, isForeign }: StuckQueue,
    destination?: string,
  ): Source => {
    return { kind, url, read, consumedAs, isForeign, destination, retired: false };
  };
  const current = [...directory].flatMap(([name, entry]) =>
    destinationDeadLetters(manifest, name, entry).map((source) => traced(source, name)),
  );
  // The inventory does not tell a destination's queue from its DLQ. They hold messages in the same form.
  const former = retired.map(({ name, url, raw, undelivered }): Source => {
    const entry = { kind: 'queue', url, dlq: url, subscriptionDlq: url, raw, fifo: false, target: '' } as const;
    const forms = name === FALLBACK ? fallbackDeadLetters(manifest) : destinationDeadLetters(manifest, name, entry);
    const source = traced(forms[undelivered ? 1 : 0] as StuckQueue, name);
    return { ...source, kind: undelivered ? 'subscriptionDlq' : 'queue', url, retired: true };
  });
  const fallback = fallbackDeadLetters(manifest).map((source) => traced(source, FALLBACK));
  return [traced(unmatchedQueue(manifest)), ...fallback, ...current, ...former];
}

function sightingOf(sources: Occupied['sources'], received: ScannedMessage): QueueSighting {
  const { DeadLetterQueueSourceArn: from, SentTimestamp } = received.system;
  const isMoved = from?.includes(':sqs:') ?? false;
  const own = sources.find(({ isForeign }) => !isForeign?.(received));
  const { kind, url, retired, read, consumedAs } = own ?? sources[0];
  const { message, reason, error } = read(received);
  return {
    id: idOf(message),
    envelope: message.envelope,
    queue: { kind: kind === 'queue' && isMoved ? 'dlq' : kind, url, retired, destination: own?.destination },
    sqsId: received.id,
    sentAt: new Date(Number(SentTimestamp ?? 0)).toISOString(),
    reason: own ? reason : `other-queue: it is a dead letter of ${from}`,
    snsError: error,
    consumedAs,
  };
}
