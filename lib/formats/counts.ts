// Counts of messages by hour, type and receiver (docs/formats.md). They only ever add up, so any two tallies merge.

import { gunzipSync, gzipSync } from 'node:zlib';
import { digest } from '../util/digest';

export const HOUR_MILLIS = 3_600_000;
export const COUNT_LIMITS = {
  days: 30,
  /** In one hour. The rarest of any more are folded into `OTHER_TYPES`. */
  types: 2_000,
  typeLength: 200,
  /** Subscribers with no filter. */
  unfiltered: 200,
  /** Messages whose counts a busy instance gathers for one write. */
  gathered: 250,
  /** Gzipped, so that they fit an item of DynamoDB. */
  bytes: 350_000,
} as const;

export const NO_TYPE = '(none)';
const OTHER_TYPES = '(other)';
/** These stand among the receivers, none of whose names has brackets. */
export const [PARKED, DROPPED] = ['(park)', '(drop)'];
const SUBSCRIBER = '@';

/** One message. */
export interface Counted {
  readonly type: string;
  /** When it was published. */
  readonly at: number;
  receivers: readonly string[];
}

/** One type in one hour. */
export interface Row {
  count: number;
  lastSeen: number;
  readonly to: Map<string, number>;
}

export interface StoredCounts {
  readonly receivers: readonly string[];
  /** After `count` come pairs of a position in `receivers` and its count. */
  readonly rows: readonly (readonly [type: string, lastSeen: number, count: number, ...to: number[]])[];
}

export class Tally {
  /** By the hour's start, and then by type. */
  readonly hours = new Map<number, Map<string, Row>>();
  private latest: { readonly hour: number; readonly rows: Map<string, Row> } | undefined;

  /** With a `count` of 0, the message has been counted, and these are further receivers. */
  add({ type, at, receivers }: Counted, count = 1): void {
    const { to } = this.rowOf(type, at, count);
    for (const receiver of receivers) to.set(receiver, (to.get(receiver) ?? 0) + 1);
  }

  merge({ receivers, rows }: StoredCounts, wanted?: (receiver: string) => boolean): void {
    for (const row of rows) {
      const { to } = this.rowOf(row[0], row[1], row[2]);
      for (let at = 3; at < row.length; at += 2) {
        const receiver = receivers[row[at] as number] as string;
        if (wanted?.(receiver) !== false) to.set(receiver, (to.get(receiver) ?? 0) + (row[at + 1] as number));
      }
    }
  }

  get messages(): number {
    let sum = 0;
    for (const rows of this.hours.values()) for (const { count } of rows.values()) sum += count;
    return sum;
  }

  stored(): StoredCounts {
    const positions = new Map<string, number>();
    const rows: StoredCounts['rows'][number][] = [];
    for (const types of this.hours.values())
      for (const [type, { lastSeen, count, to }] of types) {
        const row: [string, number, number, ...number[]] = [type, lastSeen, count];
        for (const [receiver, times] of to) {
          if (!positions.has(receiver)) positions.set(receiver, positions.size);
          row.push(positions.get(receiver) as number, times);
        }
        rows.push(row);
      }
    return { receivers: [...positions.keys()], rows };
  }

  /** Where the types are too long for the limit on bytes, it keeps fewer. */
  compressed(): Buffer {
    for (let types: number = COUNT_LIMITS.types; ; types >>= 1) {
      for (const rows of this.hours.values()) foldTypes(rows, types);
      const bytes = gzipSync(JSON.stringify(this.stored()));
      if (bytes.length <= COUNT_LIMITS.bytes || types === 0) return bytes;
    }
  }

  private rowOf(type: string, at: number, count: number): Row {
    const hour = hourOf(at);
    if (this.latest?.hour !== hour) {
      this.latest = { hour, rows: this.hours.get(hour) ?? new Map() };
      this.hours.set(hour, this.latest.rows);
    }
    return addToRow(this.latest.rows, type, at, count);
  }
}

export function decompressed(bytes: Uint8Array): StoredCounts {
  return JSON.parse(gunzipSync(bytes).toString());
}

export function hourOf(time: number): number {
  return Math.floor(time / HOUR_MILLIS) * HOUR_MILLIS;
}

/** When the hour's counts are no longer shown. */
export function expiryOf(hour: number): number {
  return hour + (COUNT_LIMITS.days * 24 + 1) * HOUR_MILLIS;
}

export function mergeRow(rows: Map<string, Row>, type: string, { lastSeen, count, to }: Row): void {
  const sums = addToRow(rows, type, lastSeen, count).to;
  for (const [receiver, times] of to) sums.set(receiver, (sums.get(receiver) ?? 0) + times);
}

/** Keeps the busiest types, and sums the rest in one row. */
export function foldTypes(rows: Map<string, Row>, limit: number): void {
  if (rows.size <= limit) return;
  const named = [...rows].filter(([type]) => type !== OTHER_TYPES);
  for (const [type, row] of named.sort(([, a], [, b]) => b.count - a.count).slice(limit)) {
    rows.delete(type);
    mergeRow(rows, OTHER_TYPES, row);
  }
}

function addToRow(rows: Map<string, Row>, type: string, at: number, count: number): Row {
  let row = rows.get(type);
  if (!row) {
    row = { count: 0, lastSeen: at, to: new Map() };
    rows.set(type, row);
  }
  row.count += count;
  if (at > row.lastSeen) row.lastSeen = at;
  return row;
}

/** A long type is cut, and a digest keeps it apart from others that begin alike. */
export function countedType(type: string | undefined): string {
  if (!type) return NO_TYPE;
  if (type.length <= COUNT_LIMITS.typeLength) return type;
  const end = `...${digest(type)}`;
  return type.slice(0, COUNT_LIMITS.typeLength - end.length) + end;
}

/** The receiver that stands for other teams' subscribers, each as `nameOf` gives it. All of them got the message. */
export function subscribersReceiver(names: readonly string[]): string {
  return SUBSCRIBER + names.join(' ');
}

/** None, for any other receiver. */
export function subscribersIn(receiver: string): string[] {
  return isSubscribers(receiver) ? receiver.slice(SUBSCRIBER.length).split(' ') : [];
}

export function isSubscribers(receiver: string): boolean {
  return receiver.startsWith(SUBSCRIBER);
}
