// Who gets what, from the counts that the router keeps.

import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { readDirectory } from '../../aws/parameters';
import { StateTable } from '../../aws/state-table';
import { TrafficTable } from '../../aws/traffic-table';
import {
  COUNT_LIMITS,
  countedType,
  DROPPED,
  foldTypes,
  HOUR_MILLIS,
  hourOf,
  mergeRow,
  NO_TYPE,
  PARKED,
  type Row,
  Tally,
} from '../../formats/counts';
import type { Manifest } from '../../formats/directory';
import { type Change, outageText } from '../../formats/timeline';
import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import type { TimeRange } from '../archive/objects';
import type { Aws } from '../connection/aws';
import { TypeFilter } from '../selection/selection';
import { kindOf, type ReceiverKind, Receivers } from './receivers';

export interface TrafficQuery extends TimeRange {
  readonly types?: readonly string[] | undefined;
  /** By NAME. It keeps the types that one of them got, and says nothing of the other receivers. */
  readonly receivers?: readonly string[] | undefined;
}

export interface Counts {
  readonly count: number;
  readonly parked: number;
  readonly dropped: number;
  /** By NAME. */
  readonly to: Readonly<Record<string, number>>;
}

/** `since` and `until` are those of the query, widened to whole hours, and no earlier than counts are kept. */
export interface Traffic extends TimeRange {
  readonly messages: number;
  /** Busiest first. `type` is null for the messages that have none. */
  readonly types: readonly (Counts & { readonly type: string | null; readonly lastSeen: string })[];
  /** Oldest first, without those in which nothing was counted. */
  readonly hours: readonly (Counts & { readonly hour: string })[];
  /** Today's, and those that have left but are in the counts or the changes. */
  readonly receivers: readonly { readonly name: string; readonly kind: ReceiverKind; readonly left: boolean }[];
  /** Today's receivers that got nothing. */
  readonly idle: readonly string[];
  /** Today's receivers whose messages the router cannot count. */
  readonly uncounted: readonly string[];
  /** Oldest first. */
  readonly changes: readonly { readonly at: string; readonly name: string; readonly change: Change['change'] }[];
  /** The safety net is off, so what SNS delivers by itself is missing. */
  readonly partial: boolean;
  /** A sentence for each other reason why the answer may not be what was meant. */
  readonly warnings: readonly string[];
}

type Router = Pick<Manifest, 'topicArn' | 'stateTable' | 'directory' | 'claims'> & { readonly safetyNet?: false };

/** Bounds memory where each hour has types of its own. */
const MAX_TYPES = 5 * COUNT_LIMITS.types;

export async function readTraffic(aws: Aws, router: Router, query: TrafficQuery): Promise<Traffic> {
  const { from, until, warnings } = hoursOf(query);
  const dynamodb = aws.client('dynamodb', DynamoDBClient);
  const [directory, { timeline, claims }] = await Promise.all([
    readDirectory(aws.ssm, router.directory),
    new StateTable(dynamodb, router.stateTable).read(),
  ]);
  const receivers = new Receivers(router.topicArn, directory, { timeline, claims: router.claims ? claims : undefined });
  const filter = new TypeFilter(query.types?.map(countedType));
  const { types, hours } = await sum(new TrafficTable(dynamodb, router.stateTable), from, until, filter);

  const changes = [timeline, claims]
    .flatMap((document) => document?.body.changes ?? [])
    .filter(({ at }) => from <= at && at < until)
    .sort((a, b) => a.at - b.at);
  const counted = new Set([...hours.values()].flatMap(({ to }) => [...to.keys()]));
  for (const outcome of [PARKED, DROPPED]) counted.delete(outcome);
  const keys = new Map([...counted].map((receiver) => [receiver, receivers.keysOf(receiver)]));
  const served = new Set([...keys.values()].flat());
  const names = receivers.names([...served, ...changes.flatMap(({ receiver }) => receivers.keysOf(receiver))]);
  const wanted = selection(query.receivers, names);
  const namesOf = (some: readonly string[] = []): string[] => some.flatMap((key) => wanted.get(key) ?? []).sort();

  function countsOf({ count, to }: Row): Counts {
    const sums = new Map<string, number>();
    for (const [receiver, times] of to)
      for (const name of namesOf(keys.get(receiver))) sums.set(name, (sums.get(name) ?? 0) + times);
    const busiestFirst = [...sums].sort(([a, one], [b, other]) => other - one || (a < b ? -1 : 1));
    return { count, parked: to.get(PARKED) ?? 0, dropped: to.get(DROPPED) ?? 0, to: Object.fromEntries(busiestFirst) };
  }

  const rows = [...types]
    .sort(([a, one], [b, other]) => other.count - one.count || (a < b ? -1 : 1))
    .map(([type, row]) => ({ type: type === NO_TYPE ? null : type, lastSeen: text(row.lastSeen), ...countsOf(row) }))
    .filter(({ to }) => !query.receivers || Object.keys(to).length > 0);
  const present = new Set([...receivers.current, ...receivers.uncounted]);
  const partial = router.safetyNet === false;
  // Before the first check, any queue may have a subscription.
  const isUnseen = (key: string): boolean =>
    partial && (timeline ? receivers.subscribed.has(key) : directory.get(key)?.kind === 'queue');
  const outages = timeline?.body.outages.filter((each) => each.from < until && (each.until ?? until) > from) ?? [];
  return {
    since: text(from),
    until: text(until),
    messages: rows.reduce((all, { count }) => all + count, 0),
    types: rows,
    hours: [...hours].sort(([a], [b]) => (a < b ? -1 : 1)).map(([hour, row]) => ({ hour, ...countsOf(row) })),
    receivers: [...wanted].map(([key, name]) => ({ name, kind: kindOf(key), left: !present.has(key) })),
    idle: namesOf(receivers.current.filter((key) => !served.has(key) && !isUnseen(key))),
    uncounted: namesOf([...receivers.uncounted, ...receivers.current.filter(isUnseen)]),
    changes: changes.flatMap(({ at, receiver, change }) =>
      namesOf(receivers.keysOf(receiver)).map((name) => ({ at: text(at), name, change })),
    ),
    partial,
    warnings: [
      ...warnings,
      ...filter.warnings(),
      ...outages.map(
        (outage) => `warning: ${outageText(outage)} Nothing was counted while the router did not see them.`,
      ),
    ],
  };
}

function hoursOf({ since, until: end }: TimeRange): { from: number; until: number; warnings: string[] } {
  const oldest = hourOf(Date.now() - COUNT_LIMITS.days * 24 * HOUR_MILLIS);
  const [from, until] = [hourOf(Date.parse(since)), hourOf(Date.parse(end) - 1) + HOUR_MILLIS];
  const kept = `Counts are kept for ${COUNT_LIMITS.days} days, so the oldest are from ${text(oldest)}.`;
  if (until <= oldest) throw new Error(`${kept} The range ends before that, at ${end}. Give a later time.`);
  // `--since 30d` can fall in the hour that has just expired.
  return { from: Math.max(from, oldest), until, warnings: from < oldest - HOUR_MILLIS ? [`warning: ${kept}`] : [] };
}

async function sum(
  table: TrafficTable,
  from: number,
  until: number,
  filter: TypeFilter,
): Promise<Record<'types' | 'hours', Map<string, Row>>> {
  const [types, hours] = [new Map<string, Row>(), new Map<string, Row>()];
  for await (const piece of table.read(from, until)) {
    const tally = new Tally();
    tally.merge(piece);
    for (const [hour, rows] of tally.hours) {
      const start = text(hour);
      for (const [type, row] of rows) {
        if (!filter.accepts(type)) continue;
        mergeRow(types, type, row);
        mergeRow(hours, start, row);
      }
    }
    if (types.size > 2 * MAX_TYPES) foldTypes(types, MAX_TYPES);
  }
  foldTypes(types, MAX_TYPES);
  return { types, hours };
}

/** Those of `names` that were asked for. */
function selection(asked: readonly string[] | undefined, names: Map<string, string>): Map<string, string> {
  if (!asked) return names;
  const known = [...names.values()].sort();
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown === undefined) return new Map([...names].filter(([, name]) => asked.includes(name)));
  const sharing = known.filter((name) => name.endsWith(`:${unknown}`));
  const hint = known.length > 0 ? suggestion(unknown, sharing.length > 0 ? sharing : known) : 'It has none yet.';
  throw new Error(`The router has no receiver ${quote(unknown)}. ${hint}`);
}

function text(time: number): string {
  return new Date(time).toISOString();
}
