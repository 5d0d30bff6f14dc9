// The router's own state in DynamoDB (ARCHITECTURE.md). A document has a head, which is small and is read often, and a
// body in as many items as it takes. A body is written before the head that names it, and never changes.

import { randomUUID } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import {
  type AttributeValue,
  DeleteItemCommand,
  type DynamoDBClient,
  PutItemCommand,
  QueryCommand,
} from '@aws-sdk/client-dynamodb';
import type { Claims } from '../formats/claim';
import type { Inventory } from '../formats/inventory';
import type { Changing, Progress, Timeline } from '../formats/timeline';
import { digest } from '../util/digest';
import { conditional } from './conditional-write';

export interface RouterState {
  readonly timeline?: Document<Timeline, Progress> | undefined;
  readonly claims?: Document<Claims & Changing, { readonly checkedAt: number }> | undefined;
  readonly inventory?: Document<Inventory, null> | undefined;
}

export interface Document<Body, Mark> extends Head<Mark> {
  /** The same object for as long as the digest is the same. */
  readonly body: Body;
}

interface Head<Mark> {
  readonly digest: string;
  readonly mark: Mark;
  /** Differs for each write. */
  readonly revision: string;
  /** The partition that holds the body. */
  readonly key: string;
  readonly parts: number;
}

type Name = keyof RouterState;
type Contents<N extends Name> = Pick<NonNullable<RouterState[N]>, 'body' | 'mark'>;
export type Item = Record<string, AttributeValue>;

/** A release with another format takes another partition, so that a rollback finds none that it cannot read. */
const HEADS = 'heads-1';
const FOR_ROUTING: readonly Name[] = ['timeline', 'claims'];
/** An item holds 400 KB. */
const PART_BYTES = 380_000;

export class StateTable {
  private known: RouterState = {};

  constructor(
    private readonly dynamodb: DynamoDBClient,
    private readonly tableName: string,
  ) {}

  /** One call, and one more for each document that has changed since the last read. */
  async read(names: readonly Name[] = FOR_ROUTING, retry = true): Promise<RouterState> {
    const state: Record<string, Document<unknown, unknown>> = {};
    for (const { sk, head: stored } of await this.query(HEADS)) {
      const [name, head] = [sk?.S as Name, JSON.parse(stored?.S ?? '') as Head<unknown>];
      if (!names.includes(name)) continue;
      const known = this.known[name];
      const body = known?.digest === head.digest ? known.body : await this.readBody(head);
      // A write has replaced it since its head was read. If it is missing again, it was deleted by hand.
      if (body === undefined && retry) return this.read(names, false);
      if (body === undefined)
        throw new Error(`The ${name} in the table ${this.tableName} is damaged. Delete all its items.`);
      state[name] = { ...head, body };
    }
    this.known = { ...this.known, ...state };
    return state;
  }

  /** Writes nothing, and gives false, unless the document is still as `before`. */
  async write<N extends Name>(name: N, before: RouterState[N], { body, mark }: Contents<N>): Promise<boolean> {
    const revision = randomUUID();
    const kept = before?.digest === digest(body) ? before : undefined;
    const { key, parts } = kept ?? (await this.writeBody(`${name}#${revision}`, body));
    const head: Head<unknown> = { digest: digest(body), mark, revision, key, parts };
    const put = new PutItemCommand({
      TableName: this.tableName,
      Item: { pk: { S: HEADS }, sk: { S: name }, revision: { S: revision }, head: { S: JSON.stringify(head) } },
      // Our own revision is there if the SDK repeats a call whose reply was lost.
      ConditionExpression: 'attribute_not_exists(pk) OR revision IN (:before, :own)',
      ExpressionAttributeValues: { ':before': { S: before?.revision ?? revision }, ':own': { S: revision } },
    });
    const written = (await conditional(this.dynamodb.send(put))) !== undefined;
    if (written) this.known = { ...this.known, [name]: { ...head, body: kept?.body ?? body } };
    // A body that lost stays: its head may have been written, and then built on, before the reply was lost.
    if (written && before && !kept)
      for (let part = 0; part < before.parts; part++) await this.delete(before.key, partName(part));
    return written;
  }

  private async readBody({ key, parts }: Head<unknown>): Promise<unknown> {
    const items = await this.query(key);
    if (items.length !== parts) return undefined;
    return JSON.parse(gunzipSync(Buffer.concat(items.map(({ data }) => data?.B as Uint8Array))).toString());
  }

  private async writeBody(key: string, body: unknown): Promise<Pick<Head<unknown>, 'key' | 'parts'>> {
    const bytes = gzipSync(JSON.stringify(body));
    const parts = Math.ceil(bytes.length / PART_BYTES);
    for (let part = 0; part < parts; part++) {
      const data = { B: bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES) };
      const Item = { pk: { S: key }, sk: { S: partName(part) }, data };
      await this.dynamodb.send(new PutItemCommand({ TableName: this.tableName, Item }));
    }
    return { key, parts };
  }

  private async query(pk: string): Promise<Item[]> {
    const items: Item[] = [];
    for await (const item of queryItems(this.dynamodb, this.tableName, { pk })) items.push(item);
    return items;
  }

  private delete(pk: string, sk: string): Promise<unknown> {
    return this.dynamodb.send(
      new DeleteItemCommand({ TableName: this.tableName, Key: { pk: { S: pk }, sk: { S: sk } } }),
    );
  }
}

interface Selection {
  readonly pk: string;
  /** The first and the last sort key. */
  readonly between?: readonly [string, string];
  readonly abortSignal?: AbortSignal | undefined;
}

export async function* queryItems(
  dynamodb: DynamoDBClient,
  TableName: string,
  { pk, between, abortSignal }: Selection,
): AsyncGenerator<Item> {
  let ExclusiveStartKey: Item | undefined;
  do {
    const query = new QueryCommand({
      TableName,
      KeyConditionExpression: between ? 'pk = :pk AND sk BETWEEN :first AND :last' : 'pk = :pk',
      ExpressionAttributeValues: {
        ':pk': { S: pk },
        ...(between && { ':first': { S: between[0] }, ':last': { S: between[1] } }),
      },
      ConsistentRead: true,
      ExclusiveStartKey,
    });
    const page = await dynamodb.send(query, { abortSignal });
    yield* page.Items ?? [];
    ExclusiveStartKey = page.LastEvaluatedKey;
  } while (ExclusiveStartKey);
}

function partName(part: number): string {
  return String(part).padStart(4, '0');
}
