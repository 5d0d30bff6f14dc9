import { gzipSync } from 'node:zlib';
import { objectName } from '../../lib/formats/archive';

/** A line of the archive, for a message of type `placed` whose body is its id. */
export function archivedLine(id, millis, more = {}) {
  const publishedAt = new Date(millis).toISOString();
  const MessageAttributes = { type: { Type: 'String', Value: 'placed' } };
  const envelope = {
    Type: 'Notification',
    MessageId: id,
    TopicArn: 't',
    Message: id,
    Timestamp: publishedAt,
    MessageAttributes,
  };
  const decision = { outcome: 'routed', routes: ['placed'], to: ['orders'] };
  return { v: 1, id, messageId: id, publishedAt, ...decision, envelope: JSON.stringify(envelope), ...more };
}

/** The input of a PutObject that adds these lines to an archive. */
export function archiveObject({ bucket, prefix }, lines, unique = crypto.randomUUID()) {
  const times = lines.map(({ publishedAt }) => publishedAt).sort();
  const Body = gzipSync(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  return { Bucket: bucket, Key: prefix + objectName(times[0], times.at(-1), unique), Body };
}
