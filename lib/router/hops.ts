// Routers in different apps can forward to each other in a circle, and Lambda's own loop detection is off for the
// router Lambda. So a message counts the topics that it has been passed on to.

import type { SnsMessage } from '../aws/message';
import { makeRoomFor, RESERVED_ATTRIBUTES } from '../formats/attribute-budget';
import { reason } from '../routes/match';

/** Low, as a cycle that fans out multiplies a message at each hop. */
const MAX_HOPS = 8;
const { hops: HOPS } = RESERVED_ATTRIBUTES;

/** Why the message may not be passed on, if it may not. Within one app, one with no room for a count goes without. */
export function hopRefusal(message: SnsMessage, sameApp = false): string | undefined {
  if (hopsOf(message) >= MAX_HOPS) {
    return reason('too-many-hops', `routers have passed it on ${MAX_HOPS} times, so they probably form a cycle`);
  }
  if (sameApp || makeRoomFor(message.envelope.MessageAttributes ?? {}, HOPS)) return undefined;
  return reason(
    'too-many-attributes',
    `it has no room for ${HOPS}, which it needs to be passed on to a topic of another app`,
  );
}

export function withNextHop(message: SnsMessage): SnsMessage {
  return withHops(message, hopsOf(message) + 1);
}

/** For a redrive. A message with no room goes without a count, and the next router stops it if need be. */
export function withFirstHop(message: SnsMessage): SnsMessage {
  return withHops(message, 1);
}

/** Anything that we did not write counts as none, and is overwritten. */
function hopsOf({ envelope }: SnsMessage): number {
  const text = envelope.MessageAttributes?.[HOPS]?.Value ?? '';
  return /^\d+$/.test(text) ? Number(text) : 0;
}

function withHops(message: SnsMessage, count: number): SnsMessage {
  const { envelope } = message;
  const others = makeRoomFor(envelope.MessageAttributes ?? {}, HOPS);
  if (!others) return message;
  const MessageAttributes = { ...others, [HOPS]: { Type: 'Number', Value: String(count) } };
  return { ...message, original: undefined, envelope: { ...envelope, MessageAttributes } };
}
