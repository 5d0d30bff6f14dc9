// A message must fit its topic, and also SQS once SNS has put it in an envelope. The router's own queue takes envelopes,
// and SNS accepts a message that it then cannot deliver there.

import { LIMITS, messageBytes } from '../../aws/limits';
import { type SendableAttribute, toEnvelopeAttributes } from '../../routes/attributes';

export interface Size {
  /** As SNS counts them. */
  readonly bytes: number;
  /** How many more it may take. */
  readonly room: number;
  /** Why it is too large, if it is. */
  readonly problem: string | undefined;
}

/** SNS's ids, URLs and signature take under 2 KiB. The rest is for what the router adds when it holds or parks. */
const ENVELOPE_OVERHEAD_BYTES = 8192;
/** In an envelope, a byte becomes six at most, and an attribute of eight bytes under 48. */
const MAX_GROWTH = 8;

export function sizeOf(
  body: string,
  attributes: Readonly<Record<string, SendableAttribute>>,
  subject: string | undefined,
  maxBytes: number,
): Size {
  const bytes = messageBytes(body, attributes) + Buffer.byteLength(subject ?? '');
  if (bytes > maxBytes) {
    return { bytes, room: 0, problem: `The message is ${bytes} bytes, and the topic takes ${maxBytes}.` };
  }
  const room = maxBytes - bytes;
  if (MAX_GROWTH * bytes + ENVELOPE_OVERHEAD_BYTES + room <= LIMITS.queueBytes)
    return { bytes, room, problem: undefined };
  const escaped = JSON.stringify([body, toEnvelopeAttributes(attributes), subject]);
  const enveloped = Buffer.byteLength(escaped) + ENVELOPE_OVERHEAD_BYTES;
  if (enveloped > LIMITS.queueBytes) {
    const problem = `The message is about ${enveloped} bytes in SNS's envelope, which escapes its quotes, and SQS takes ${LIMITS.queueBytes}.`;
    return { bytes, room: 0, problem };
  }
  return { bytes, room: Math.min(room, LIMITS.queueBytes - enveloped), problem: undefined };
}
