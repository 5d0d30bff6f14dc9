// What SQS demands of a message.

import { messageBytes } from '../../aws/limits';
import { MAX_ATTRIBUTES, sqsForbids } from '../../routes/attributes';
import { AwsError } from '../account';
import { checkAttributes, deduplicationIdOf, type Message } from '../messages';
import { INVALID, type Queue } from './queue';

/** Throws if SQS would refuse the message. Returns it with the deduplication id that counts. */
export function validMessage(queue: Queue, message: Message): Message {
  const { body, attributes } = message;
  if (typeof body !== 'string' || !body) throw new AwsError('MissingParameter', 'MessageBody must not be empty.');
  const values = Object.values(attributes);
  if (values.length > MAX_ATTRIBUTES) {
    throw new AwsError(INVALID, `Number of message attributes [${values.length}] exceeds the allowed maximum [10].`);
  }
  checkAttributes(attributes, INVALID);
  const allowed = 'The allowed characters are #x9, #xA, #xD, #x20 to #xD7FF, #xE000 to #xFFFD and #x10000 to #x10FFFF.';
  if (sqsForbids(body)) throw new AwsError('InvalidMessageContents', `The body is invalid. ${allowed}`);
  if (values.some(({ StringValue = '' }) => sqsForbids(StringValue))) {
    throw new AwsError(INVALID, `A message attribute is invalid. ${allowed}`);
  }
  const limit = queue.number('MaximumMessageSize');
  if (messageBytes(body, attributes) > limit) throw new AwsError(INVALID, `A message holds at most ${limit} bytes.`);
  if (queue.fifo && message.groupId === undefined) throw new AwsError('MissingParameter', 'Give a MessageGroupId.');
  return { ...message, deduplicationId: deduplicationIdOf(message, queue, INVALID) };
}
