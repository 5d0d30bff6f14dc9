// A stored message as receivers see it.

import { createHash } from 'node:crypto';
import type { MessageAttributes } from '../../routes/attributes';
import { ACCOUNT } from '../account';
import type { StoredMessage } from './store';

export function md5(data: string | Buffer): string {
  return createHash('md5').update(data).digest('hex');
}

export function md5OfAttributes(attributes: MessageAttributes): string | undefined {
  const sorted = Object.entries(attributes).sort(([a], [b]) => (a < b ? -1 : 1));
  const parts = sorted.flatMap(([name, { DataType = '', StringValue, BinaryValue }]) => [
    ...sized(Buffer.from(name)),
    ...sized(Buffer.from(DataType)),
    Buffer.of(StringValue ? 1 : 2),
    ...sized(StringValue ? Buffer.from(StringValue) : Buffer.from(String(BinaryValue), 'base64')),
  ]);
  return parts.length > 0 ? md5(Buffer.concat(parts)) : undefined;
}

function sized(bytes: Buffer): Buffer[] {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return [length, bytes];
}

export function systemAttributes(message: StoredMessage): Record<string, string | undefined> {
  return {
    SenderId: ACCOUNT,
    SentTimestamp: String(message.sentAt),
    ApproximateReceiveCount: String(message.receives),
    ApproximateFirstReceiveTimestamp: String(message.firstReceivedAt),
    MessageGroupId: message.groupId,
    MessageDeduplicationId: message.deduplicationId,
    SequenceNumber: message.sequenceNumber,
    AWSTraceHeader: message.traceHeader,
    DeadLetterQueueSourceArn: message.deadLetterSourceArn,
  };
}

/** The entries that were asked for by name, by `prefix.*` or with `All`; nothing if there are none. */
export function requested<T>(
  all: Readonly<Record<string, T>>,
  names: readonly string[] = [],
): Record<string, T> | undefined {
  const matches = (key: string, name: string) =>
    name === 'All' || name === key || (name.endsWith('*') && key.startsWith(name.replace(/\.?\*$/, '')));
  const entries = Object.entries(all).filter(
    ([key, value]) => value !== undefined && names.some((name) => matches(key, name)),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
