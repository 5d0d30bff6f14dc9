import { createHash } from 'node:crypto';
import type { Envelope } from '../../aws/envelope';
import type { Manifest } from '../../formats/directory';
import { readHeaderList } from '../../routes/read-table';
import { readsBody } from '../../routes/table';
import { append } from '../../util/collections';
import type { Aws } from '../connection/aws';
import { deployedTypeReader, type Group, Groups } from '../selection/groups';
import type { TypeFilter } from '../selection/selection';
import { type ScannedMessage, type ScanOptions, scanQueue, snapshotQueue } from './scan';
import { idOf, parkedAt, tryReadParked } from './stored';

/** An SNS envelope, which `explain` accepts. Its body may be cut short. */
export type MessageSample = Pick<
  Envelope,
  'Type' | 'MessageId' | 'TopicArn' | 'Timestamp' | 'Subject' | 'MessageAttributes' | 'Message'
>;

export interface UnmatchedSummary {
  readonly total: number;
  /** How many ids they have. A message that was published or parked twice counts once. */
  readonly distinct: number;
  /** Those of other types, which no other figure includes. */
  readonly skipped: number;
  readonly unreached: number;
  readonly oldest: string | null;
  readonly groups: readonly (Group & { readonly distinct: number; readonly samples: readonly MessageSample[] })[];
}

type Options = ScanOptions & {
  readonly types: TypeFilter;
  readonly samplesPerGroup: number;
  onProgress?(read: number): void;
};

/** With these, samples take bounded memory even where every message is large and has a type of its own. */
const BODY_LENGTH = 1_000;
const MAX_SAMPLES = 1_000;
/** In all. A body that is cut short is not JSON, so a table that reads the body gets whole ones while this lasts. */
const WHOLE_BODIES_LENGTH = 16 * 2 ** 20;
const NO_NOTE = "unknown: it has no note, so the reason is only in the router Lambda's log";

/** Counts the unmatched queue by type and reason, and deletes nothing. */
export async function summarizeUnmatched(
  { sqs }: Aws,
  manifest: Manifest,
  options: Options,
): Promise<UnmatchedSummary> {
  const groups = new Groups();
  const samples = new Map<Group, MessageSample[]>();
  const ids = new Map<Group, string[]>();
  let skipped = 0;
  let samplesLeft = MAX_SAMPLES;
  let oldest = Infinity;
  let lengthLeft = readsBody({ headers: readHeaderList(manifest.headers) }) ? WHOLE_BODIES_LENGTH : 0;
  const typeOf = deployedTypeReader(manifest);

  function visit(batch: readonly ScannedMessage[]): [] {
    for (const received of batch) {
      const { message, reason = NO_NOTE, again } = tryReadParked(received);
      const type = typeOf(message);
      if (!options.types.accepts(type)) {
        skipped++;
        continue;
      }
      const group = groups.add(type, reason);
      // An id can be as long as a message.
      append(ids, group, createHash('sha256').update(idOf(message)).digest('base64'));
      if (group.count <= options.samplesPerGroup && samplesLeft-- > 0) {
        lengthLeft -= message.envelope.Message.length;
        append(samples, group, sampleOf(message.envelope, lengthLeft >= 0 ? Infinity : BODY_LENGTH));
      }
      oldest = Math.min(oldest, parkedAt(received, { again }));
    }
    options.onProgress?.(groups.total + skipped);
    return [];
  }
  const snapshot = await snapshotQueue(sqs, manifest.unmatched, true);
  const { unreached } = await scanQueue(sqs, { ...options, ...snapshot, visit });
  return {
    total: groups.total,
    distinct: new Set([...ids.values()].flat()).size,
    skipped,
    unreached,
    oldest: Number.isFinite(oldest) ? new Date(oldest).toISOString() : null,
    groups: groups
      .list()
      .map((group) => ({ ...group, distinct: new Set(ids.get(group)).size, samples: samples.get(group) ?? [] })),
  };
}

function sampleOf(envelope: Envelope, length: number): MessageSample {
  const { Type, MessageId, TopicArn, Timestamp, Subject, MessageAttributes = {}, Message } = envelope;
  return { Type, MessageId, TopicArn, Timestamp, Subject, MessageAttributes, Message: Message.slice(0, length) };
}
