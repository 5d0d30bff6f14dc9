// The item is a stored format (docs/formats.md). `until` decides: DynamoDB's own expiry deletes up to days late.

import {
  type AttributeValue,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
} from '@aws-sdk/client-dynamodb';
import { createClient } from '../../aws/clients';
import { conditional } from '../../aws/conditional-write';
import { quote } from '../../util/text';
import { type IdempotencyStore, keepMillis, type StoreOptions } from './store';

export interface DynamoDbStoreOptions extends StoreOptions {
  /** That of an `IdempotencyTable`. */
  readonly tableName: string;
  /** @default - a client for the default region */
  readonly dynamodb?: DynamoDBClient;
}

type Values = Record<string, AttributeValue>;

/** A claim outlives its lease by this much, so that a worker that overran still finds that it has a successor. */
const SPARE_SECONDS = 86_400;
const OURS = '#owner = :owner AND #state = :running';
const OURS_NAMES = { '#owner': 'owner', '#state': 'state' };

export function dynamoDbStore(options: DynamoDbStoreOptions): IdempotencyStore {
  const { tableName: TableName } = options;
  if (!TableName) throw new TypeError(`tableName is ${quote(TableName)}. Give the name of an IdempotencyTable.`);
  const keep = keepMillis(options);
  const db = options.dynamodb ?? createClient(DynamoDBClient, { maxAttempts: 5, timeoutMillis: 5_000 });
  const ours = (owner: string): Values => ({ ':owner': { S: owner }, ':running': { S: 'running' } });
  const put = async (Item: Values, condition: string, names: Record<string, string>, values: Values) => {
    const expression = { ExpressionAttributeNames: names, ExpressionAttributeValues: values };
    const command = new PutItemCommand({ TableName, Item, ConditionExpression: condition, ...expression });
    return (await conditional(db.send(command))) !== undefined;
  };

  return {
    async claim(key, owner, until) {
      // Ours already, if the SDK is repeating a call whose reply was lost.
      const free = `attribute_not_exists(pk) OR #until <= :now OR (${OURS})`;
      const values = { ...ours(owner), ':now': { N: String(Date.now()) } };
      const names = { ...OURS_NAMES, '#until': 'until' };
      if (await put(item(key, 'running', owner, until), free, names, values)) return { state: 'claimed' };
      const { Item } = await db.send(new GetItemCommand({ TableName, Key: { pk: { S: key } }, ConsistentRead: true }));
      return Item?.state?.S === 'done' ? { state: 'done', result: Item.result?.S } : { state: 'busy' };
    },
    renew: (key, owner, until) => put(item(key, 'running', owner, until), OURS, OURS_NAMES, ours(owner)),
    complete(key, owner, result) {
      const done = { ...item(key, 'done', owner, Date.now() + keep), ...(result && { result: { S: result } }) };
      return put(
        done,
        'attribute_not_exists(pk) OR #owner = :owner',
        { '#owner': 'owner' },
        { ':owner': { S: owner } },
      );
    },
    async release(key, owner) {
      const expression = { ExpressionAttributeNames: OURS_NAMES, ExpressionAttributeValues: ours(owner) };
      const Key = { pk: { S: key } };
      await conditional(db.send(new DeleteItemCommand({ TableName, Key, ConditionExpression: OURS, ...expression })));
    },
  };
}

function item(key: string, state: 'running' | 'done', owner: string, until: number): Values {
  const expires = Math.ceil(until / 1000) + (state === 'running' ? SPARE_SECONDS : 0);
  return {
    pk: { S: key },
    v: { N: '1' },
    state: { S: state },
    owner: { S: owner },
    until: { N: String(Math.round(until)) },
    expires: { N: String(expires) },
  };
}
