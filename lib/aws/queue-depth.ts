import { GetQueueAttributesCommand, type SQSClient } from '@aws-sdk/client-sqs';

/** SQS's counts, which are approximate. */
export type QueueDepth = Readonly<Record<'waiting' | 'inFlight' | 'delayed', number>>;

export async function describeQueue(sqs: SQSClient, QueueUrl: string): Promise<{ depth: QueueDepth; hasDlq: boolean }> {
  const { Attributes = {} } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
  const depth = {
    waiting: Number(Attributes.ApproximateNumberOfMessages ?? 0),
    inFlight: Number(Attributes.ApproximateNumberOfMessagesNotVisible ?? 0),
    delayed: Number(Attributes.ApproximateNumberOfMessagesDelayed ?? 0),
  };
  return { depth, hasDlq: Boolean(Attributes.RedrivePolicy) };
}

export function totalDepth({ waiting, inFlight, delayed }: QueueDepth): number {
  return waiting + inFlight + delayed;
}
