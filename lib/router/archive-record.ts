// What the archive keeps of a message. It matches the table again, so that deciding can stay silent about a message
// that needs nothing, which is what makes a router without an archive cheap.

import { fromEnveloped, fromRaw, type ReceivedMessage } from '../aws/message';
import { ARCHIVE_TIME, type ArchivedDecision, type ArchiveRecord } from '../formats/archive';
import { RESERVED_ATTRIBUTES } from '../formats/attribute-budget';
import { tableOf } from '../routes/define';
import { messageReader } from '../routes/read-message';
import type { RouteTable } from '../routes/types';
import { type Job, parkReason } from './action';
import { Results, reachedBy } from './execute';

const NO_RESULTS = new Results();

/** `job` is what `decideFallback` gave. `results` say where a destination refused the message, or a standby took it. */
export type Recorder = (received: ReceivedMessage, job: Job | undefined, results?: Results) => ArchiveRecord;

export function recorder(routes: RouteTable): Recorder {
  const read = messageReader(tableOf(routes).headers);

  return (received, job, results = NO_RESULTS) => {
    const { envelope, original, groupId } =
      job?.message ?? fromEnveloped(received.body, received.system) ?? fromRaw(received);
    const reading = original === undefined ? undefined : read(envelope);
    const match = reading && !reading.malformed ? routes.match(reading.values) : undefined;
    const { SequenceNumber: sequence } = envelope as { SequenceNumber?: unknown };
    return {
      v: 1,
      id: envelope.MessageAttributes?.[RESERVED_ATTRIBUTES.id]?.Value ?? envelope.MessageId,
      messageId: envelope.MessageId,
      publishedAt: publishTime(envelope.Timestamp, received),
      ...decisionOf(match, job, results),
      groupId,
      sequence: typeof sequence === 'string' ? sequence : undefined,
      envelope: original ?? JSON.stringify(envelope),
    };
  };
}

function decisionOf(match: ArchivedDecision | undefined, job: Job | undefined, results: Results): ArchivedDecision {
  const reason = job && (results.parked.get(job) ?? parkReason(job));
  const routes = match?.routes ?? [];
  const to = job ? [...job.delivered, ...reachedBy(job, results)] : (match?.to ?? []);
  if (reason) return { outcome: 'unmatched', routes, to, reason };
  if (match && match.outcome !== 'unmatched') return { outcome: match.outcome, routes, to };
  // The table left it unmatched and it is not parked, so a destination that registered itself has it.
  return { outcome: job && !job.external ? 'routed' : 'external', routes, to };
}

/** An envelope that SNS did not write can hold anything as its time. */
function publishTime(timestamp: string, { system }: ReceivedMessage): string {
  const time: string | null = new Date(timestamp).toJSON();
  return time && ARCHIVE_TIME.test(time) ? time : new Date(Number(system.SentTimestamp ?? 0)).toJSON();
}
