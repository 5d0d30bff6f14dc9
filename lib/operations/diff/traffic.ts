// Runs archived messages through two tables, and counts those that they put in different places.

import { isDeepStrictEqual } from 'node:util';
import { code } from '../../analysis/diff/markdown';
import { placesOf } from '../../analysis/diff/places';
import type { Envelope } from '../../aws/envelope';
import type { Compilation } from '../../compiler/compilation';
import { RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import type { Manifest } from '../../formats/directory';
import { splitAction } from '../../router/split/parts';
import { tableMatcher, unmatched } from '../../routes/match';
import { messageReader, type Reading } from '../../routes/read-message';
import { hasSplit, readsOnlyAttributes, type Table } from '../../routes/table';
import type { Match } from '../../routes/types';
import { inLine } from '../../util/text';
import { attributesParser } from '../archive/attributes';
import { s3Of } from '../archive/client';
import type { TimeRange } from '../archive/objects';
import { type ArchiveFilter, ArchiveReader, archiveOf } from '../archive/reader';
import type { Aws } from '../connection/aws';

export interface TrafficOptions extends TimeRange {
  readonly signal: AbortSignal;
  onProgress(read: number): void;
}

export interface TrafficDifference {
  /** Each once, however often it is stored. A part or a hop is a message. */
  readonly messages: number;
  /** The largest first. */
  readonly moved: readonly TrafficMove[];
  /** Whether the whole range was read. */
  readonly complete: boolean;
  /** Sentences in Markdown. */
  readonly notes: readonly string[];
}

interface TrafficMove {
  /** All the places of such a message, in alphabetical order. */
  readonly from: readonly string[];
  readonly to: readonly string[];
  count: number;
  /** The id of the oldest. */
  readonly sample: string;
}

interface Places {
  readonly names: readonly string[];
  readonly key: string;
}

const NAMED_OBJECTS = 3;

/** `renames` gives the new name of each destination that keeps its queue under another. */
export async function diffTraffic(
  aws: Aws,
  manifest: Manifest,
  [before, after]: readonly [Compilation, Compilation],
  options: TrafficOptions,
  renames: ReadonlyMap<string, string> = new Map(),
): Promise<TrafficDifference> {
  const unreadable: string[] = [];
  const reader = new ArchiveReader(s3Of(aws), archiveOf(manifest), {
    onProblem: (key) => unreadable.length < NAMED_OBJECTS && unreadable.push(code(key)),
  });
  const [was, willBe] = [placer(before, renames), placer(after, new Map())];
  const [readOld, readNew] = [messageReader(before.table.headers), messageReader(after.table.headers)];
  const readAlike = isDeepStrictEqual(before.table.headers, after.table.headers);
  const moves = new Map<string, TrafficMove>();
  let [messages, movedParts] = [0, 0];
  await reader.forEach({ ...options, parse: parserFor([before.table, after.table]) }, ({ record, envelope }) => {
    options.onProgress(++messages);
    const reading = readOld(envelope);
    const from = was(envelope, reading);
    const to = willBe(envelope, readAlike ? reading : readNew(envelope));
    if (from.key === to.key) return;
    const key = `${from.key}>${to.key}`;
    const move = moves.get(key) ?? { from: from.names, to: to.names, count: 0, sample: record.id };
    moves.set(key, move);
    move.count++;
    if (envelope.MessageAttributes?.[RESERVED_ATTRIBUTES.part]) movedParts++;
  });

  const moved = [...moves.values()].sort((a, b) => b.count - a.count);
  const involves = (place: string): boolean =>
    moved.some(({ from, to }) => from.includes(place) !== to.includes(place));
  const lost = reader.counts.unreadable;
  const notes = [
    options.signal.aborted && 'It was stopped, so only the oldest messages are counted.',
    lost > 0 && `Of the archive's objects, ${lost} could not be read whole, such as ${inLine(unreadable)}.`,
    (involves('(split)') || movedParts > 0) &&
      'Parts are counted as they were archived. Those that only the new table would make are not.',
    involves('(unmatched)') &&
      (manifest.claims !== undefined || manifest.discoverSubscriptions === true) &&
      'A claim or a discovered subscriber may take a message that is `(unmatched)`.',
  ].filter((note) => typeof note === 'string');
  return { messages, moved, complete: !options.signal.aborted && lost === 0, notes };
}

/** Parsing bodies takes a fifth of the time, and most tables read none. */
function parserFor(tables: readonly Table[]): ArchiveFilter['parse'] {
  if (tables.some((table) => hasSplit(table) || !readsOnlyAttributes(table))) return undefined;
  return attributesParser([
    RESERVED_ATTRIBUTES.part,
    ...tables.flatMap(({ headers }) => headers.map(({ name }) => name)),
  ]);
}

/** Where a table puts a message. */
function placer(
  { table, destinations }: Compilation,
  renames: ReadonlyMap<string, string>,
): (envelope: Envelope, reading: Reading) => Places {
  const match = tableMatcher(table);
  const splits = new Map(table.rules.flatMap(({ name, split }) => (split ? [[name, split] as const] : [])));
  const known = new WeakMap<Match, Places>();
  const placesIn = (found: Match): Places => {
    const names = placesOf(found);
    const key = names.map((name) => renames.get(name) ?? name).sort();
    return { names: names.toSorted(), key: key.join() };
  };
  // No filter keeps a malformed message from a tap that takes everything.
  const unfiltered = table.rules.flatMap(({ tap, to }) =>
    tap ? to.filter((name) => JSON.stringify(destinations.get(name)?.policy) === '{}') : [],
  );
  const malformed = placesIn({ ...unmatched(''), to: [...new Set(unfiltered)] });

  return (envelope, reading) => {
    if (reading.malformed) return malformed;
    const found = match(reading.values);
    const split = found.outcome === 'split' ? splits.get(found.routes.at(-1) as string) : undefined;
    if (split && splitAction({ envelope }, split).kind === 'park') return placesIn({ ...unmatched(''), to: found.to });
    const places = known.get(found) ?? placesIn(found);
    // A match of one route is the same object each time.
    if (found.routes.length <= 1 && !known.has(found)) known.set(found, places);
    return places;
  };
}
