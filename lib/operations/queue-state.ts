import { GetQueueAttributesCommand, type SQSClient } from '@aws-sdk/client-sqs';

/** The counts are SQS's, and so approximate. */
export interface QueueState {
  readonly waiting: number;
  readonly inFlight: number;
  readonly delayed: number;
  readonly hasDeadLetterQueue: boolean;
}

export async function queueState(sqs: SQSClient, QueueUrl: string): Promise<QueueState> {
  const { Attributes = {} } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
  return {
    waiting: Number(Attributes.ApproximateNumberOfMessages ?? 0),
    inFlight: Number(Attributes.ApproximateNumberOfMessagesNotVisible ?? 0),
    delayed: Number(Attributes.ApproximateNumberOfMessagesDelayed ?? 0),
    hasDeadLetterQueue: Boolean(Attributes.RedrivePolicy),
  };
}
