// What `find` and `replay` have in common: a range of time, and a reader that reports what it cannot read.

import { type Command, InvalidArgumentError } from 'commander';
import type { Manifest } from '../../formats/directory';
import { s3Of } from '../../operations/archive/client';
import type { ObjectProblem, TimeRange } from '../../operations/archive/objects';
import { ArchiveReader, archiveOf } from '../../operations/archive/reader';
import type { Aws } from '../../operations/connection/aws';
import { counted } from '../../util/text';
import { printError } from '../terminal/output';

export type RangeFlags = Partial<TimeRange>;

const AGE = /^(\d+(?:\.\d+)?)([smhdw])$/;
const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;
const [EARLIEST, LATEST] = [0, Date.UTC(5000, 0)];
const MAX_NAMED_OBJECTS = 20;
const PROBLEMS: Readonly<Record<ObjectProblem, string>> = {
  damaged: 'is damaged, so some or all of its messages are left out.',
  'later-version': 'was written by a later release, so its messages are left out. Upgrade sns-router.',
  gone: 'expired or was deleted while the archive was being read.',
  'not-an-archive-object': 'is not named as an object of the archive, and is left out.',
};

export function withRangeOptions(command: Command): Command {
  return command
    .option(
      '--since <time>',
      'published at or after this: ISO 8601 (UTC unless it says), or an age such as 24h',
      parseTime,
    )
    .option('--until <time>', 'published before this', parseTime);
}

export function rangeOf(flags: RangeFlags, defaultUntil = LATEST): TimeRange {
  const { since = new Date(EARLIEST).toISOString(), until = new Date(defaultUntil).toISOString() } = flags;
  if (since < until) return { since, until };
  throw new Error(
    `--since is ${since}, which is not before ${flags.until ? '--until' : 'now'}, ${until}. Give an earlier time.`,
  );
}

export function openArchive(aws: Aws, manifest: Manifest): ArchiveReader {
  const location = archiveOf(manifest);
  const reader = new ArchiveReader(s3Of(aws), location, {
    onProblem(key, problem) {
      if (reader.counts.unreadable > MAX_NAMED_OBJECTS) return;
      printError(`warning: s3://${location.bucket}/${key} ${PROBLEMS[problem]}`);
    },
  });
  return reader;
}

export function warnOfUnreadable({ counts: { unreadable } }: ArchiveReader): void {
  if (unreadable > MAX_NAMED_OBJECTS)
    printError(`warning: In all, ${counted(unreadable, 'object')} could not be read whole.`);
}

function parseTime(text: string): string {
  const [, amount, unit = ''] = AGE.exec(text) ?? [];
  const [, day, clock = '00:00', zone = 'Z'] = ISO_TIME.exec(text) ?? [];
  // `Date` takes 30 February for a day in March.
  const isDay = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  const ago = Number(amount) * (UNIT_SECONDS[unit] ?? Number.NaN) * 1000;
  const millis = isDay ? Date.parse(`${day}T${clock}${zone}`) : Date.now() - ago;
  if (Number.isNaN(millis)) {
    throw new InvalidArgumentError('Give a time such as 2026-03-01T09:30:00Z, or an age such as 90m, 24h or 7d.');
  }
  return new Date(Math.min(Math.max(millis, EARLIEST), LATEST)).toISOString();
}
