import { SNSClient } from '@aws-sdk/client-sns';
import { createClient } from '../../aws/clients';

/** The publisher retries, so the client need not. */
export const snsClient = (config: object): SNSClient =>
  createClient(SNSClient, { ...config, maxAttempts: 1, timeoutMillis: 15_000 });
