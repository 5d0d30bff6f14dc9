import type { MessageAttributes } from '../routes/attributes';

/** What SNS and SQS accept. */
export const LIMITS = {
  subscriptionsPerFifoTopic: 100,
  batchEntries: 10,
  /** A message, and a whole batch, on a topic that keeps SNS's default size. */
  topicBytes: 262_144,
  /** A message, and a whole batch, in SQS. */
  queueBytes: 1_048_576,
} as const;

/** What SNS and SQS count against their size limits. */
export function messageBytes(body: string, attributes: MessageAttributes): number {
  let bytes = Buffer.byteLength(body);
  for (const [name, { DataType = '', StringValue = '', BinaryValue = '' }] of Object.entries(attributes)) {
    bytes += Buffer.byteLength(name + DataType + StringValue) + Buffer.byteLength(BinaryValue, 'base64');
  }
  return bytes;
}
