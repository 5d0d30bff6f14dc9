// The attributes that sns-router reserves. A raw delivery carries ten in all, so each of ours is one fewer for the
// producer. A feature asks `hasRoomFor` before it adds one. Trace context is optional: it takes only the room that is
// left, and gives it up to whatever is required.

import { MAX_ATTRIBUTES } from '../routes/attributes';
import { PAYLOAD_SIZE } from '../routes/body-pointer';
import { LATER_STOPS, NEXT_STOP } from '../routes/slip';

export const RESERVED_ATTRIBUTES = {
  /** The publisher's id for the message, which outlives SNS's and SQS's own. */
  id: 'sns-router.id',
  /** How many routers have passed the message on to a topic. */
  hops: 'sns-router.hops',
  /** Of a part of a split message: `INDEX/COUNT`. */
  part: 'sns-router.part',
  /** Only of a part of a part: the counts of the earlier splits, separated by commas. */
  splits: 'sns-router.splits',
  /** A routing slip. */
  nextStop: NEXT_STOP,
  laterStops: LATER_STOPS,
  /** Why a message is parked, or is a topic's dead letter. */
  unmatched: 'sns-router.unmatched',
  /** Of a request to a worker pool. */
  replyTo: 'sns-router.reply-to',
  deadline: 'sns-router.deadline',
  /** The size of a body that is kept in S3. The name is that of AWS's Extended Client. */
  payloadSize: PAYLOAD_SIZE,
} as const;

/** What tracing libraries put on a message. */
export const TRACE_ATTRIBUTE =
  /^(traceparent|tracestate|baggage|AWSTraceHeader|X-Amzn-Trace-Id|b3|X-B3-.+|_datadog|newrelic|sentry-trace)$/i;

/** Lower for what a trace needs more: W3C's parent, other propagators' ids, W3C's state, and then baggage. */
export function traceRank(name: string): number {
  return name === 'traceparent' ? 0 : name === 'tracestate' ? 2 : name === 'baggage' ? 3 : 1;
}

/** Whether the message stays within ten attributes once it has these too. */
export function hasRoomFor(attributes: object, ...names: readonly string[]): boolean {
  return new Set([...Object.keys(attributes), ...names]).size <= MAX_ATTRIBUTES;
}

/** The attributes, less as much trace context as must go to make room for `name`. `undefined` if that is not enough. */
export function makeRoomFor<T>(attributes: Readonly<Record<string, T>>, name: string): Record<string, T> | undefined {
  const kept = { ...attributes };
  const optional = Object.keys(kept).filter((each) => TRACE_ATTRIBUTE.test(each));
  optional.sort((a, b) => traceRank(a) - traceRank(b));
  while (!hasRoomFor(kept, name)) {
    const dropped = optional.pop();
    if (dropped === undefined) return undefined;
    delete kept[dropped];
  }
  return kept;
}
