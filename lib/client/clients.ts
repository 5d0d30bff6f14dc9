// The SDK clients that are used where the caller gives none.

import { SQSClient } from '@aws-sdk/client-sqs';

/** The SDK's own default is to wait for ever on a connection that hangs. */
export function timeLimit(requestTimeout: number): object {
  return { connectionTimeout: 5_000, requestTimeout, throwOnRequestTimeout: true };
}

export function sqsFor(queueUrl: string): SQSClient {
  const region = /^https:\/\/sqs\.([a-z0-9-]+)\./.exec(queueUrl)?.[1];
  // Longer than a long poll.
  return new SQSClient({ ...(region && { region }), useQueueUrlAsEndpoint: false, requestHandler: timeLimit(30_000) });
}
