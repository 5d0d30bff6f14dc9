// The state table. Every condition is on a single item.

import {
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  paginateQuery,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import { conditional, expressionNames } from '../../aws/conditional-write';
import { ITEM_VERSION, type Key } from '../../formats/signalling-items';

interface Change {
  /** `#x` is the attribute `x`, unless `names` says otherwise. `:x` is `values.x`, and `:v` the format's version. */
  readonly update: string;
  readonly condition?: string;
  readonly values?: Readonly<Record<string, unknown>>;
  readonly names?: Readonly<Record<string, string>>;
  /** Gives the item as it was, not as it is. */
  readonly old?: boolean;
}

export function expiresIn(seconds: number): number {
  return Math.ceil(Date.now() / 1000) + seconds;
}

export class StateTable {
  constructor(
    private readonly client: DynamoDBClient,
    private readonly TableName: string,
  ) {}

  async get<T>(key: Key): Promise<T | undefined> {
    const { client, TableName } = this;
    const { Item } = await client.send(new GetItemCommand({ TableName, Key: marshall(key), ConsistentRead: true }));
    return Item && (unmarshall(Item) as T);
  }

  /** False if the key is taken. */
  async create(item: Key): Promise<boolean> {
    const { client, TableName } = this;
    const Item = marshall({ v: ITEM_VERSION, ...item });
    const command = new PutItemCommand({ TableName, Item, ConditionExpression: 'attribute_not_exists(pk)' });
    return (await conditional(client.send(command))) !== undefined;
  }

  /** `undefined` if the condition does not hold. */
  async update<T>(key: Key, { update, condition, values = {}, names, old }: Change): Promise<T | undefined> {
    const expressions = `${update} ${condition}`;
    const all: typeof values = { v: ITEM_VERSION, ...values };
    const given = (expressions.match(/:\w+/g) ?? []).map((word) => [word, all[word.slice(1)]]);
    const command = new UpdateItemCommand({
      TableName: this.TableName,
      Key: marshall(key),
      UpdateExpression: update,
      ConditionExpression: condition,
      ExpressionAttributeNames: expressionNames(expressions, names),
      ExpressionAttributeValues: given.length > 0 ? marshall(Object.fromEntries(given)) : undefined,
      ReturnValues: old ? 'ALL_OLD' : 'ALL_NEW',
    });
    const output = await conditional(this.client.send(command));
    return output && (unmarshall(output.Attributes ?? {}) as T);
  }

  /** From the first key to the last, inclusive, a page at a time. */
  async *between<T>(first: Key, last: Key, pageSize: number): AsyncGenerator<T> {
    const query = {
      TableName: this.TableName,
      KeyConditionExpression: 'pk = :pk AND sk BETWEEN :first AND :last',
      ExpressionAttributeValues: marshall({ ':pk': first.pk, ':first': first.sk, ':last': last.sk }),
      ConsistentRead: true,
    };
    for await (const { Items = [] } of paginateQuery({ client: this.client, pageSize }, query)) {
      for (const item of Items) yield unmarshall(item) as T;
    }
  }
}
