// The value of the live parameter: what the drift check has seen in SNS (docs/formats.md).

import { isObject, tryParseJson } from '../util/json';

/** Times are epoch milliseconds. */
export interface LiveState {
  /** When the parameter was created. Of plans that had settled by then, nothing was recorded. */
  readonly since: number;
  readonly checkedAt: number;
  /** By version of the plan parameter, when SNS was first seen to hold that plan. */
  readonly seen: ReadonlyMap<number, number>;
  /** By destination, when its subscription may have differed from every plan. */
  readonly drift: ReadonlyMap<string, DriftInterval>;
  readonly discovery?: DiscoveryMark | undefined;
}

/** Names what the discovery parameters should hold. */
interface DiscoveryMark {
  readonly digest: string;
  /** When the subscribers in it were last read. */
  readonly checkedAt: number;
  /** The id of the subscription after which the next check goes on reading those without a filter. */
  readonly cursor: string;
}

export interface DriftInterval {
  readonly from: number;
  /** Absent while it lasts. */
  readonly until?: number | undefined;
}

export const INITIAL_LIVE_VALUE = '{"v":1}';
/** In `drift`, it stands for every destination. No destination's name has a star. */
export const EVERY_DESTINATION = '*';
/** The check writes at least this often, so that readers can tell when it has stopped. */
export const HEARTBEAT_MILLIS = 5 * 60_000;

/** Discovered subscriptions vouch for no message that is published this long after they were last read. */
export const DISCOVERY_STALE_MILLIS = 3 * 60_000;
/** As many as one call reads. */
export const DISCOVERY_PARAMETERS = 10;

export function discoveryParameterNames(liveParameter: string): string[] {
  return Array.from({ length: DISCOVERY_PARAMETERS }, (_, at) => `${liveParameter}-subscriptions-${at}`);
}

/** A standard parameter's size. Calls on a larger one are billed. */
const MAX_BYTES = 4096;
/** A plan that is forgotten ends when a later one was seen, which is on the safe side. */
const MAX_SEEN = 30;

export function writeLive({ since, checkedAt, seen, drift, discovery }: LiveState): string {
  const text = (intervals: Iterable<readonly [string, DriftInterval]>): string =>
    JSON.stringify({
      v: 1,
      since,
      checkedAt,
      seen: [...seen].slice(-MAX_SEEN),
      drift: Object.fromEntries(intervals),
      discovery,
    });
  if (text(drift).length <= MAX_BYTES) return text(drift);
  const until = Math.max(...[...drift.values()].map(({ until = Infinity }) => until));
  const from = Math.min(...[...drift.values()].map(({ from }) => from));
  return text([[EVERY_DESTINATION, { from, until: until === Infinity ? undefined : until }]]);
}

/** A value that this release cannot read counts as a new parameter, which the next check fills. */
export function readLive(text: string, modifiedAt: number): LiveState {
  const value = tryParseJson(text);
  const { since = modifiedAt, checkedAt = since, seen = [], drift = {}, discovery } = isStored(value) ? value : {};
  return {
    since,
    checkedAt,
    seen: new Map(seen),
    drift: new Map(Object.entries(drift)),
    discovery: isMark(discovery) ? discovery : undefined,
  };
}

function isMark(value: unknown): value is DiscoveryMark {
  if (!isObject(value)) return false;
  return typeof value.digest === 'string' && typeof value.checkedAt === 'number' && typeof value.cursor === 'string';
}

interface Stored {
  readonly discovery?: unknown;
  readonly since?: number;
  readonly checkedAt?: number;
  readonly seen?: readonly [version: number, at: number][];
  readonly drift?: Readonly<Record<string, DriftInterval>>;
}

function isStored(value: unknown): value is Stored {
  if (!isObject(value) || value.v !== 1) return false;
  const { since, checkedAt, seen, drift } = value;
  const lists =
    Array.isArray(seen) && seen.every(Array.isArray) && isObject(drift) && Object.values(drift).every(isObject);
  return lists && typeof since === 'number' && typeof checkedAt === 'number';
}
