import { DeleteItemCommand, type DynamoDBClient, GetItemCommand, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { conditional, expressionNames } from '../../aws/conditional-write';
import { encodeItem, type IdempotencyItem } from '../../formats/idempotency-item';
import { quote } from '../../util/text';
import { dynamoDbClient } from '../clients/dynamodb';
import { CALL_MILLIS, withDeadline } from '../deadline';
import { type IdempotencyStore, keepMillis, type StoreOptions, scopeOf } from './store';

export interface DynamoDbStoreOptions extends StoreOptions {
  /** That of an `IdempotencyTable`. */
  readonly tableName: string;
  /** @default - a client for the default region */
  readonly dynamodb?: DynamoDBClient;
}

const OWN_CLAIM = '#owner = :owner AND #state = :running';

export function dynamoDbStore(options: DynamoDbStoreOptions): IdempotencyStore {
  const { tableName: TableName } = options;
  if (!TableName) throw new TypeError(`tableName is ${quote(TableName)}. Give the name of an IdempotencyTable.`);
  const keep = keepMillis(options);
  const db = options.dynamodb ?? dynamoDbClient();
  const ownClaim = (owner: string): IdempotencyItem => ({ ':owner': { S: owner }, ':running': { S: 'running' } });
  const onlyIf = (ConditionExpression: string, ExpressionAttributeValues: IdempotencyItem) => ({
    TableName,
    ConditionExpression,
    ExpressionAttributeNames: expressionNames(ConditionExpression),
    ExpressionAttributeValues,
  });
  const put = async (Item: IdempotencyItem, condition: string, values: IdempotencyItem) => {
    const command = new PutItemCommand({ Item, ...onlyIf(condition, values) });
    return (await conditional(withDeadline(CALL_MILLIS, (http) => db.send(command, http)))) !== undefined;
  };

  return {
    scope: scopeOf(options),
    async claim(key, owner, until) {
      // The claim is ours already if the SDK is repeating a call whose reply was lost.
      const free = `attribute_not_exists(pk) OR #until <= :now OR (${OWN_CLAIM})`;
      const values = { ...ownClaim(owner), ':now': { N: String(Date.now()) } };
      if (await put(encodeItem(key, 'running', owner, until), free, values)) return { state: 'claimed' };
      const command = new GetItemCommand({ TableName, Key: { pk: { S: key } }, ConsistentRead: true });
      const { Item } = await withDeadline(CALL_MILLIS, (http) => db.send(command, http));
      return Item?.state?.S === 'done' ? { state: 'done', result: Item.result?.S } : { state: 'busy' };
    },
    renew: (key, owner, until) => put(encodeItem(key, 'running', owner, until), OWN_CLAIM, ownClaim(owner)),
    complete(key, owner, result) {
      const done = { ...encodeItem(key, 'done', owner, Date.now() + keep), ...(result && { result: { S: result } }) };
      return put(done, 'attribute_not_exists(pk) OR #owner = :owner', { ':owner': { S: owner } });
    },
    async release(key, owner) {
      const command = new DeleteItemCommand({ Key: { pk: { S: key } }, ...onlyIf(OWN_CLAIM, ownClaim(owner)) });
      await conditional(withDeadline(CALL_MILLIS, (http) => db.send(command, http)));
    },
  };
}
