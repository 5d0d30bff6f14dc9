// The SDK clients that are used where the caller gives none.

import { SQSClient } from '@aws-sdk/client-sqs';
import { createClient } from '../aws/clients';

export function sqsFor(queueUrl: string): SQSClient {
  const region = /^https:\/\/sqs\.([a-z0-9-]+)\./.exec(queueUrl)?.[1];
  // Longer than a long poll.
  return createClient(SQSClient, { ...(region && { region }), timeoutMillis: 30_000 });
}
