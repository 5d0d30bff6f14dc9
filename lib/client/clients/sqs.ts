// The SDK clients that are used where the caller gives none. Each has a file, so a bundle loads only those that it uses.

import { SQSClient } from '@aws-sdk/client-sqs';
import { createClient } from '../../aws/clients';

/** Its timeout is longer than a long poll. */
export const sqsClient = (config: object): SQSClient => createClient(SQSClient, { ...config, timeoutMillis: 30_000 });
