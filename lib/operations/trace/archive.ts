// The archive's side of a trace.

import type { ArchiveLocation } from '../../formats/archive';
import { messageOf } from '../../util/text';
import { s3Of } from '../archive/client';
import type { TimeRange } from '../archive/objects';
import { ArchiveReader } from '../archive/reader';
import type { Aws } from '../connection/aws';
import { familyOf, isFirst } from './family';
import type { Search } from './search';
import type { ArchiveSighting, Findings } from './types';

const DAY_MILLIS = 86_400_000;
/** Most questions are about the last day. No queue keeps a message for longer than the second. */
const DEFAULT_DAYS = [1, 14];
/** SNS's clock may be ahead of this machine's. */
const SKEW_MILLIS = 15 * 60_000;

/** Without `since`, it goes further back only if it has not found the first message. */
export async function searchArchive(
  aws: Aws,
  location: ArchiveLocation,
  asked: Partial<TimeRange>,
  search: Search,
): Promise<Findings<ArchiveSighting> & TimeRange> {
  const end = Math.min(Date.now(), Date.parse(asked.until ?? '') || Infinity);
  const iso = (millis: number): string => new Date(Math.max(0, millis)).toISOString();
  const until = asked.until ?? iso(end + SKEW_MILLIS);
  const result: Findings<ArchiveSighting> = { sightings: [], gaps: [], messages: 0 };
  const { sightings, gaps } = result;
  const reader = new ArchiveReader(s3Of(aws), location, {
    onProblem: (key, problem) =>
      gaps.push({ code: 'damaged', detail: `s3://${location.bucket}/${key} could not be read whole (${problem}).` }),
  });

  let since = until;
  try {
    for (const start of asked.since ? [asked.since] : DEFAULT_DAYS.map((days) => iso(end - days * DAY_MILLIS))) {
      if (search.signal.aborted || [...familyOf(search.id, sightings).keys()].some(isFirst)) break;
      const messages = reader.read({
        since: start,
        until: since,
        signal: search.signal,
        mayMatch: ({ id, messageId }) => {
          result.messages++;
          return search.wants(id, messageId);
        },
      });
      since = start;
      for await (const { record, envelope } of messages) {
        sightings.push({ id: record.id, record, envelope });
        search.note({ id: record.id, envelope });
      }
    }
  } catch (error) {
    gaps.push({ code: 'failed', detail: `The archive could not be read. ${messageOf(error)}` });
  }
  return { ...result, since, until };
}
