// Turns what the archive and the queues hold of a family into one story. This file is pure.

import type { HandlerError } from '../../formats/handler-error';
import { familyOf } from './family';
import { hasNoId, haveSameContent } from './search';
import type { ArchiveSighting, QueueSighting, Step } from './types';

/** Members of the family, each with the reason to doubt that it is one. */
export interface Members {
  readonly archived: ReadonlyMap<ArchiveSighting, string | undefined>;
  readonly queued: ReadonlyMap<QueueSighting, string | undefined>;
}

const CUT_ID = "A hop's id holds only a part of the first id, and the hops before it were not found.";
const BY_CONTENT = 'It has no id, but the same body and attributes.';
/** Between SNS's time for a message and SQS's. */
const DELIVERY_MILLIS = 5 * 60_000;

export function membersOf(id: string, archived: readonly ArchiveSighting[], queued: readonly QueueSighting[]): Members {
  const family = familyOf<ArchiveSighting | QueueSighting>(id, [...archived, ...queued]);
  const among = <S extends ArchiveSighting | QueueSighting>(all: readonly S[]): Map<S, string | undefined> =>
    new Map(all.flatMap((each) => (family.has(each) ? [[each, family.get(each) ? undefined : CUT_ID]] : [])));
  const members = { archived: among(archived), queued: among(queued) };

  // Of the messages in a queue that look the same, it can only be one.
  const original = [...family.keys()].find(({ envelope }) => envelope.MessageId === id);
  if (!original || hasNoId(original)) return members;
  const delay = ({ sentAt }: QueueSighting): number =>
    Math.abs(Date.parse(sentAt) - Date.parse(original.envelope.Timestamp));
  const alike = queued
    .filter((each) => hasNoId(each) && haveSameContent(each, original))
    // A FIFO dead letter has the time of its move.
    .filter((each) => delay(each) < DELIVERY_MILLIS || each.queue.url.endsWith('.fifo'))
    .sort((a, b) => delay(b) - delay(a));
  for (const each of new Map(alike.map((each) => [each.queue.url, each])).values())
    members.queued.set({ ...each, id: original.id }, BY_CONTENT);
  return members;
}

/** `sawAllParked` says that the whole unmatched queue was read. */
export function stepsOf(
  { archived, queued }: Members,
  errors: ReadonlyMap<QueueSighting, HandlerError | undefined>,
  sawAllParked: boolean,
): Step[] {
  const parked = new Set(
    [...queued.keys()].flatMap(({ queue, envelope }) => (queue.kind === 'unmatched' ? envelope.MessageId : [])),
  );
  const decided = [...archived].flatMap(([{ id, record }, doubt]): Step[] => {
    const { outcome, to, routes, reason, messageId, publishedAt } = record;
    const step = { id, at: publishedAt, routes, messageId, publishedAt, doubt };
    const deliveries = to.map((destination) => ({ ...step, state: 'routed', destination }));
    if (outcome === 'routed' && to.length > 0) return deliveries;
    if (outcome !== 'unmatched') return [...deliveries, { ...step, state: outcome }];
    if (parked.has(messageId)) return deliveries;
    return [...deliveries, { ...step, state: sawAllParked ? 'was-parked' : 'parked', reason }];
  });

  const firstTimes = new Map([...archived.keys()].reverse().map(({ id, record }) => [id, record.publishedAt]));
  const stuck = [...queued].map(([sighting, doubt]): Step => {
    const { id, envelope, sentAt, reason, snsError } = sighting;
    const { destination, ...queue } = sighting.queue;
    const error = errors.get(sighting) ?? snsError;
    // SQS does not say when it moved a message. And the clocks of SNS, SQS and a consumer may differ.
    const at = [sentAt, errors.get(sighting)?.at ?? '', firstTimes.get(id) ?? ''].sort().at(-1) as string;
    const state = queue.kind === 'unmatched' ? 'parked' : queue.kind === 'queue' ? 'retired' : 'dead-lettered';
    const fromSns = envelope.TopicArn !== '' && { messageId: envelope.MessageId, publishedAt: envelope.Timestamp };
    return {
      id,
      at,
      state,
      destination,
      reason,
      error: error?.message,
      errorCode: error?.code,
      ...fromSns,
      queue,
      doubt,
    };
  });
  const order = new Intl.Collator('en', { numeric: true }).compare;
  return [...decided, ...stuck].sort((a, b) => Date.parse(a.at) - Date.parse(b.at) || order(a.id, b.id));
}
