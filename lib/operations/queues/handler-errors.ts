// Reads what consumers have recorded of their dead letters.

import { DynamoDBClient, QueryCommand } from '@aws-sdk/client-dynamodb';
import type { Manifest } from '../../formats/directory';
import { errorsPartition, type HandlerError, readErrorItem } from '../../formats/handler-error';
import { messageOf } from '../../util/text';
import type { Aws } from '../connection/aws';

export class HandlerErrors {
  /** Why they cannot be read. A dead letter is worth showing without its error, so nothing is thrown. */
  failure: string | undefined;
  private dynamodb: DynamoDBClient | undefined;

  constructor(
    private readonly aws: Aws,
    private readonly manifest: Manifest,
  ) {}

  /** `names` are those that the destination has had, the latest first. */
  async of(names: readonly string[] | undefined, sqsId: string): Promise<HandlerError | undefined> {
    if (!names || this.failure) return undefined;
    this.dynamodb ??= this.aws.client('dynamodb', DynamoDBClient);
    try {
      for (const name of names) {
        const { Items: [item] = [] } = await this.dynamodb.send(
          new QueryCommand({
            TableName: this.manifest.stateTable,
            KeyConditionExpression: 'pk = :pk AND sk = :sk',
            ExpressionAttributeValues: { ':pk': { S: errorsPartition(name) }, ':sk': { S: sqsId } },
            ConsistentRead: true,
          }),
        );
        if (item) return readErrorItem(item);
      }
    } catch (error) {
      this.failure = `The handlers' errors could not be read. ${messageOf(error)}`;
    }
    return undefined;
  }
}
