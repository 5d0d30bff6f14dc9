import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { createClient } from '../../aws/clients';

/** The caller loads the class, so that a consumer with no store does not. */
export const dynamoDbClient = (Client: typeof DynamoDBClient, config?: object): DynamoDBClient =>
  createClient(Client, { maxAttempts: 5, ...config, timeoutMillis: 5_000 });
