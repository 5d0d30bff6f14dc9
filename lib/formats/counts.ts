// Counts of messages by hour, type and receiver (ARCHITECTURE.md). They only ever add up, so any two tallies merge.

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

/** The default level takes over twice as long, to save a tenth. */
const GZIP = { level: 4 };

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

/** After `count` come pairs of a position in `receivers` and its count. */
type StoredRow = [type: string, lastSeen: number, count: number, ...to: number[]];
const FIRST_PAIR = 3;

export interface StoredCounts {
  readonly receivers: readonly string[];
  readonly rows: readonly Readonly<StoredRow>[];
}

/** It keeps its rows as they are stored: the router Lambda makes one for each pack, and a Map for each row is slow. */
export class Tally {
  /** By the hour's start, and then by type. */
  private readonly rows = new Map<number, Map<string, StoredRow>>();
  private readonly positions = new Map<string, number>();
  private hour = Number.NaN;
  private rowsOfHour = new Map<string, StoredRow>();

  /** With a `count` of 0, the message has been counted, and these are further receivers. */
  add({ type, at, receivers }: Counted, count = 1): void {
    const row = this.rowOf(type, at, count);
    let next = FIRST_PAIR;
    for (const receiver of receivers) next = addToPair(row, this.positionOf(receiver), 1, next);
  }

  merge({ receivers, rows }: StoredCounts, wanted?: (receiver: string) => boolean): void {
    for (const other of rows) {
      const row = this.rowOf(other[0], other[1], other[2]);
      for (let at = FIRST_PAIR, next = FIRST_PAIR; at < other.length; at += 2) {
        const receiver = receivers[other[at] as number] as string;
        if (wanted?.(receiver) !== false)
          next = addToPair(row, this.positionOf(receiver), other[at + 1] as number, next);
      }
    }
  }

  get isEmpty(): boolean {
    return this.rows.size === 0;
  }

  get messages(): number {
    let sum = 0;
    for (const rows of this.rows.values()) for (const row of rows.values()) sum += row[2];
    return sum;
  }

  /** A copy, by the hour's start and then by type. */
  get hours(): Map<number, Map<string, Row>> {
    const receivers = [...this.positions.keys()];
    const entryOf = ([type, lastSeen, count, ...pairs]: StoredRow): [string, Row] => {
      const to = new Map<string, number>();
      for (let at = 0; at < pairs.length; at += 2)
        to.set(receivers[pairs[at] as number] as string, pairs[at + 1] as number);
      return [type, { count, lastSeen, to }];
    };
    return new Map([...this.rows].map(([hour, rows]) => [hour, new Map([...rows.values()].map(entryOf))]));
  }

  /** Its rows are the tally's own, so they change with it. */
  stored(): StoredCounts {
    const rows: StoredRow[] = [];
    for (const types of this.rows.values()) for (const row of types.values()) rows.push(row);
    return { receivers: [...this.positions.keys()], rows };
  }

  /** Where the types are too long for the limit on bytes, it keeps fewer. */
  compressed(): Buffer {
    for (let types: number = COUNT_LIMITS.types; ; types >>= 1) {
      const bytes = gzipSync(JSON.stringify(this.folded(types).stored()), GZIP);
      if (bytes.length <= COUNT_LIMITS.bytes || types === 0) return bytes;
    }
  }

  private folded(limit: number): Tally {
    if ([...this.rows.values()].every(({ size }) => size <= limit)) return this;
    const folded = new Tally();
    for (const rows of this.hours.values()) {
      foldTypes(rows, limit);
      for (const [type, { lastSeen, count, to }] of rows) {
        const row = folded.rowOf(type, lastSeen, count);
        for (const [receiver, times] of to) row.push(folded.positionOf(receiver), times);
      }
    }
    return folded;
  }

  private positionOf(receiver: string): number {
    let position = this.positions.get(receiver);
    if (position === undefined) {
      position = this.positions.size;
      this.positions.set(receiver, position);
    }
    return position;
  }

  private rowOf(type: string, at: number, count: number): StoredRow {
    const hour = hourOf(at);
    if (hour !== this.hour) {
      this.hour = hour;
      this.rowsOfHour = this.rows.get(hour) ?? new Map();
      this.rows.set(hour, this.rowsOfHour);
    }
    let row = this.rowsOfHour.get(type);
    if (!row) {
      row = [type, at, 0];
      this.rowsOfHour.set(type, row);
    }
    if (at > row[1]) row[1] = at;
    row[2] += count;
    return row;
  }
}

/** Gives the place of the next pair. A type's receivers tend to come in one order, so that is where it looks first. */
function addToPair(row: StoredRow, position: number, times: number, likely: number): number {
  let at = likely < row.length && row[likely] === position ? likely : FIRST_PAIR;
  while (at < row.length && row[at] !== position) at += 2;
  if (at === row.length) row.push(position, times);
  else (row[at + 1] as number) += times;
  return at + 2;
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
  const sum = rows.get(type) ?? { count: 0, lastSeen, to: new Map<string, number>() };
  rows.set(type, sum);
  sum.count += count;
  sum.lastSeen = Math.max(sum.lastSeen, lastSeen);
  for (const [receiver, times] of to) sum.to.set(receiver, (sum.to.get(receiver) ?? 0) + times);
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
