// The SDK clients that are used where the caller gives none.

import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SNSClient } from '@aws-sdk/client-sns';
import { SQSClient } from '@aws-sdk/client-sqs';
import { createClient } from '../aws/clients';

/** Its timeout is longer than a long poll. */
export const sqsClient = (config: object): SQSClient => createClient(SQSClient, { ...config, timeoutMillis: 30_000 });

/** The publisher retries, so the client need not. */
export const snsClient = (config: object): SNSClient =>
  createClient(SNSClient, { ...config, maxAttempts: 1, timeoutMillis: 15_000 });

/** A consumer with no store needs it only once a handler fails. */
export const loadDynamoDb = (): typeof import('@aws-sdk/client-dynamodb') => require('@aws-sdk/client-dynamodb');

export const dynamoDbClient = (config?: object): DynamoDBClient =>
  createClient(loadDynamoDb().DynamoDBClient, { maxAttempts: 5, ...config, timeoutMillis: 5_000 });
