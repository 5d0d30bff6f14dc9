import { SQSClient } from '@aws-sdk/client-sqs';
import { createClient } from '../lib/aws/clients';
import { PREFIX_VARIABLE } from '../lib/formats/pool-address';
import { sweep } from '../lib/workers/sweeper';

const sqs = createClient(SQSClient, { maxAttempts: 8, timeoutMillis: 10_000 });

export const handler = async (): Promise<{ swept: number }> => ({
  swept: await sweep(sqs, String(process.env[PREFIX_VARIABLE])),
});
