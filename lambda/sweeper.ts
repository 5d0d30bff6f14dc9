import { SQSClient } from '@aws-sdk/client-sqs';
import { timeLimit } from '../lib/router/time-limit';
import { PREFIX_VARIABLE } from '../lib/workers/address';
import { sweep } from '../lib/workers/sweeper';

const sqs = new SQSClient({ useQueueUrlAsEndpoint: false, maxAttempts: 8, requestHandler: timeLimit(10_000) });

export const handler = async (): Promise<{ swept: number }> => ({
  swept: await sweep(sqs, String(process.env[PREFIX_VARIABLE])),
});
