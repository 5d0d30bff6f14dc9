// The state table. Its items are a stored format (docs/formats.md), and every condition is on a single item.

import {
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  paginateQuery,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import { conditional } from '../../aws/conditional-write';

export interface Key {
  readonly pk: string;
  readonly sk: string;
}

interface Change {
  /** In both expressions `#x` is the attribute `x`, unless `names` says otherwise, and `:x` is `values.x`. */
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

export class Items {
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
    const Item = marshall({ v: 1, ...item });
    const command = new PutItemCommand({ TableName, Item, ConditionExpression: 'attribute_not_exists(pk)' });
    return (await conditional(client.send(command))) !== undefined;
  }

  /** `undefined` if the condition does not hold. */
  async change<T>(key: Key, { update, condition, values = {}, names = {}, old }: Change): Promise<T | undefined> {
    const used = (pattern: RegExp): string[] => `${update} ${condition}`.match(pattern) ?? [];
    const given = used(/:\w+/g).map((word) => [word, values[word.slice(1)]]);
    const command = new UpdateItemCommand({
      TableName: this.TableName,
      Key: marshall(key),
      UpdateExpression: update,
      ConditionExpression: condition,
      ExpressionAttributeNames: Object.fromEntries(
        used(/#\w+/g).map((word) => [word, names[word.slice(1)] ?? word.slice(1)]),
      ),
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
