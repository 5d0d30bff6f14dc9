// The SDK clients that are used where the caller gives none.

import { SQSClient } from '@aws-sdk/client-sqs';
import { timeLimit } from '../router/time-limit';

export function sqsFor(queueUrl: string): SQSClient {
  const region = /^https:\/\/sqs\.([a-z0-9-]+)\./.exec(queueUrl)?.[1];
  // Longer than a long poll.
  return new SQSClient({ ...(region && { region }), useQueueUrlAsEndpoint: false, requestHandler: timeLimit(30_000) });
}
