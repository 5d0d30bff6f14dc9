// The attributes that sns-router reserves. A raw delivery carries ten in all, so each of ours is one fewer for the
// producer. A feature asks `hasRoomFor` before it adds one.

import { MAX_ATTRIBUTES } from '../routes/attributes';

export const RESERVED_ATTRIBUTES = {
  /** The publisher's id for the message, which outlives SNS's and SQS's own. */
  id: 'sns-router.id',
  /** How many routers have passed the message on to a topic. */
  hops: 'sns-router.hops',
  /** Why a message is parked, or is a topic's dead letter. */
  unmatched: 'sns-router.unmatched',
  /** Of a request to a worker pool. */
  replyTo: 'sns-router.reply-to',
  deadline: 'sns-router.deadline',
} as const;

/** Whether the message stays within ten attributes once it has these too. */
export function hasRoomFor(attributes: object, ...names: readonly string[]): boolean {
  return new Set([...Object.keys(attributes), ...names]).size <= MAX_ATTRIBUTES;
}
