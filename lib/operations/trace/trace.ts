// Follows one message, with its parts and hops. It changes nothing, and a source that fails is a gap in the result.

import { readDirectory } from '../../aws/parameters';
import type { Directory, Manifest } from '../../formats/directory';
import { mapConcurrently } from '../../util/concurrency';
import { nearest } from '../../util/suggestion';
import { messageOf } from '../../util/text';
import type { TimeRange } from '../archive/objects';
import type { Aws } from '../connection/aws';
import { occupiedRetiredQueues } from '../deployed/retired';
import { HandlerErrors } from '../queues/handler-errors';
import type { ScanOptions } from '../queues/scan';
import { searchArchive } from './archive';
import { searchQueues, surveyQueues } from './queues';
import { Search } from './search';
import { membersOf, stepsOf } from './steps';
import type { Gap, Sighting, Trace } from './types';

/** The range is the archive's. A queue is read whole. */
export interface TraceOptions extends ScanOptions, Partial<TimeRange> {
  onProgress(read: number): void;
}

const OTHER_IDS = 5;
const PARALLEL_CALLS = 16;
const NO_ARCHIVE: Gap = {
  code: 'no-archive',
  detail: 'The router has no archive, so only a message that is stuck can be found. Give it the prop archive.',
};
const HELD: Gap = {
  code: 'held',
  detail: 'A message of the last three minutes, or of a backlog, is still held, and not yet in the archive.',
};
const CONSUMERS: Gap = {
  code: 'consumers',
  detail: "Consumers' own queues and the fallback queue are not read, so a message may be waiting in one.",
};
const STOPPED: Gap = { code: 'stopped', detail: 'It was stopped before the end.' };

export async function traceMessage(aws: Aws, manifest: Manifest, id: string, options: TraceOptions): Promise<Trace> {
  const { signal, since, until, pollSeconds, leaseSeconds } = options;
  const failures: Gap[] = [];
  const orElse =
    <T>(what: string, none: T) =>
    (error: unknown): T => {
      failures.push({ code: 'failed', detail: `${what} could not be listed. ${messageOf(error)}` });
      return none;
    };
  const [directory, retired] = await Promise.all([
    readDirectory(aws.ssm, manifest.directory).catch(
      orElse<Directory>("The destinations' dead-letter queues", new Map()),
    ),
    occupiedRetiredQueues(aws, manifest).catch(orElse('The retired queues', [])),
  ]);
  // Only once, as SQS's counts take a while to show that a round has released its messages.
  const survey = await surveyQueues(
    aws,
    manifest,
    directory,
    retired.map(({ queue }) => queue),
  );

  let read = 0;
  async function round(known?: Sighting) {
    const search = new Search(id, signal, () => options.onProgress(++read), known);
    const [archive, queues] = await Promise.all([
      manifest.archive && searchArchive(aws, manifest.archive, { since, until }, search),
      searchQueues(aws, survey, search, { pollSeconds, leaseSeconds }),
    ]);
    return { search, archive, queues };
  }
  const first = await round();
  const { search, archive, queues } = first.search.found && !signal.aborted ? await round(first.search.found) : first;

  const members = membersOf(id, archive?.sightings ?? [], queues.sightings);
  const handlerErrors = new HandlerErrors(aws, manifest);
  const errors = await mapConcurrently([...members.queued.keys()], PARALLEL_CALLS, async (each) => {
    return [each, await handlerErrors.of(each.consumedAs, each.sqsId)] as const;
  });
  if (handlerErrors.failure) failures.push({ code: 'failed', detail: handlerErrors.failure });

  const unread = [...failures, ...survey.gaps, ...queues.gaps, ...(archive?.gaps ?? [])];
  const sawAllParked =
    !signal.aborted && !unread.some(({ code, queueUrl }) => code !== 'no-id' && queueUrl === manifest.unmatched);
  const steps = stepsOf(members, new Map(errors), sawAllParked);
  // A message with an id of its own is none of those that have no id.
  const hasOwnId = steps.some((step) => !step.doubt && step.id !== step.messageId);
  const near = nearest(id, search.otherIds);
  return {
    id,
    steps,
    looked: {
      archive: archive && { since: archive.since, until: archive.until, messages: archive.messages },
      queues: { count: survey.count, messages: queues.messages },
    },
    gaps: [
      ...(signal.aborted ? [STOPPED] : []),
      ...unread.filter(({ code }) => code !== 'no-id' || !hasOwnId),
      ...(archive ? [rangeGap(archive.since, until), HELD] : [NO_ARCHIVE]),
      CONSUMERS,
    ],
    otherIds: steps.length > 0 ? [] : [...new Set([near ?? [], [...search.otherIds]].flat())].slice(0, OTHER_IDS),
  };
}

function rangeGap(since: string, until: string | undefined): Gap {
  const detail = `The archive was not read before ${since}${until ? `, or from ${until} on` : ''}. Set the range with --since and --until.`;
  return { code: 'range', detail };
}
