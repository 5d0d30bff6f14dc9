// The counts in the router's state table (ARCHITECTURE.md). DynamoDB bills an update by the item's size, so whoever has
// counts appends a small entry to a journal, and the check sums the journal into one item for each hour. That item names
// the last entry that it holds, so no entry is counted twice, however folds and reads overlap.

import { randomUUID } from 'node:crypto';
import { type DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { decompressed, expiryOf, HOUR_MILLIS, hourOf, type StoredCounts, Tally } from '../formats/counts';
import { conditional } from './conditional-write';
import { type Item, queryItems } from './state-table';

const [JOURNAL, HOURS, FOLDED] = ['counts-1', 'hours-1', 'folded'];
/** Entries are left to expire, as a delete is billed and that is not. A check that stops for longer loses them. */
const JOURNAL_MILLIS = 7 * 24 * HOUR_MILLIS;
/** An entry's key is its writer's time. By this much later it has been written or given up. */
const LAG_MILLIS = 120_000;

export function journalKey(time = Date.now()): string {
  return `${new Date(time).toISOString()}#${randomUUID()}`;
}

export class TrafficTable {
  constructor(
    private readonly dynamodb: DynamoDBClient,
    private readonly tableName: string,
  ) {}

  async append(key: string, data: Uint8Array, abortSignal?: AbortSignal): Promise<void> {
    const Item = { ...keyOf(JOURNAL, key, Date.now() + JOURNAL_MILLIS), data: { B: data } };
    await this.dynamodb.send(new PutItemCommand({ TableName: this.tableName, Item }), { abortSignal });
  }

  async has(key: string, abortSignal?: AbortSignal): Promise<boolean> {
    return (await this.get(JOURNAL, key, abortSignal)) !== undefined;
  }

  /** The counts of the hours that begin from `from` and before `until`, in pieces that add up. */
  async *read(from: number, until: number): AsyncGenerator<StoredCounts> {
    // In this order, so that a fold meanwhile moves no entry out of sight.
    const folded = throughOf(await this.get(HOURS, FOLDED));
    const through = new Map<number, string>();
    for await (const item of this.items(HOURS, hourKey(from), hourKey(until - 1))) {
      through.set(Date.parse(item.sk?.S ?? ''), throughOf(item));
      yield countsOf(item);
    }
    for await (const [key, { receivers, rows }] of this.entries(folded, '~')) {
      const isWanted = (hour: number): boolean => from <= hour && hour < until && key > (through.get(hour) ?? '');
      yield { receivers, rows: rows.filter(([, lastSeen]) => isWanted(hourOf(lastSeen))) };
    }
  }

  /** It reads no further entry after `deadline`. The next fold goes on from there. */
  async fold(deadline: number): Promise<void> {
    const folded = throughOf(await this.get(HOURS, FOLDED));
    const hours = new Map<number, { readonly before: string; readonly tally: Tally }>();
    let last = folded;
    for await (const [key, { receivers, rows }] of this.entries(folded, journalKey(Date.now() - LAG_MILLIS))) {
      for (const row of rows) {
        const hour = hourOf(row[1]);
        const sum = hours.get(hour) ?? (await this.readHour(hour));
        hours.set(hour, sum);
        if (key > sum.before) sum.tally.merge({ receivers, rows: [row] });
      }
      last = key;
      if (Date.now() > deadline) break;
    }
    for (const [hour, { before, tally }] of hours) {
      if (before >= last || expiryOf(hour) <= Date.now()) continue;
      const item = { ...keyOf(HOURS, hourKey(hour), expiryOf(hour)), data: { B: tally.compressed() } };
      // Another check is folding too.
      if (!(await this.advance(item, before, last))) return;
    }
    if (last !== folded) await this.advance({ pk: { S: HOURS }, sk: { S: FOLDED } }, folded, last);
  }

  private async readHour(hour: number): Promise<{ before: string; tally: Tally }> {
    const [item, tally] = [await this.get(HOURS, hourKey(hour)), new Tally()];
    if (item) tally.merge(countsOf(item));
    return { before: throughOf(item), tally };
  }

  private async advance(item: Item, before: string, through: string): Promise<boolean> {
    const put = new PutItemCommand({
      TableName: this.tableName,
      Item: { ...item, through: { S: through } },
      ConditionExpression: 'attribute_not_exists(pk) OR #through = :before',
      ExpressionAttributeNames: { '#through': 'through' },
      ExpressionAttributeValues: { ':before': { S: before } },
    });
    return (await conditional(this.dynamodb.send(put))) !== undefined;
  }

  private async *entries(after: string, last: string): AsyncGenerator<[key: string, StoredCounts]> {
    if (after >= last) return;
    for await (const item of this.items(JOURNAL, after, last)) {
      const key = item.sk?.S ?? '';
      if (key !== after) yield [key, countsOf(item)];
    }
  }

  private async get(pk: string, sk: string, abortSignal?: AbortSignal): Promise<Item | undefined> {
    for await (const item of this.items(pk, sk, sk, abortSignal)) return item;
    return undefined;
  }

  /** DynamoDB deletes an expired item days later. */
  private async *items(pk: string, first: string, last: string, abortSignal?: AbortSignal): AsyncGenerator<Item> {
    for await (const item of queryItems(this.dynamodb, this.tableName, { pk, between: [first, last], abortSignal }))
      if (Number(item.expires?.N ?? Infinity) * 1000 > Date.now()) yield item;
  }
}

function keyOf(pk: string, sk: string, expiresAt: number): Item {
  return { pk: { S: pk }, sk: { S: sk }, expires: { N: String(Math.ceil(expiresAt / 1000)) } };
}

function hourKey(time: number): string {
  return new Date(hourOf(time)).toISOString();
}

/** With no item, a key before every entry's. */
function throughOf(item: Item | undefined): string {
  return item?.through?.S ?? '0';
}

function countsOf({ data }: Item): StoredCounts {
  return decompressed(data?.B as Uint8Array);
}
