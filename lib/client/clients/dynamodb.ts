import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { createClient } from '../../aws/clients';

export const dynamoDbClient = (config?: object): DynamoDBClient =>
  createClient(DynamoDBClient, { maxAttempts: 5, ...config, timeoutMillis: 5_000 });
