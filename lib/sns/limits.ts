/** What SNS and SQS accept. Where AWS leaves a figure open, this is the cautious reading. */
export const LIMITS = {
  /** Keys in one filter policy, repeats across `$or` branches counted. */
  policyKeys: 5,
  policyCombinations: 150,
  policyBytes: 262_144,
  wildcardPoints: 100,
  wildcardStars: 3,
  policiesPerTopic: 200,
  subscriptionsPerFifoTopic: 100,
  /** Attributes on an SQS message, and so on a raw delivery. */
  attributes: 10,
  batchEntries: 10,
  /** A message, and a whole batch, on a topic that keeps SNS's default size. */
  topicBytes: 262_144,
  /** A message, and a whole batch, in SQS. */
  queueBytes: 1_048_576,
} as const;

/** Words that SNS refuses as keys inside `$or`. */
export const RESERVED_KEYS: ReadonlySet<string> = new Set(
  `exactly equals-ignore-case prefix suffix anything-but exists wildcard numeric cidr = < <= > >= regex not-wildcard
   not-equals-ignore-case date-after date-on-or-after date-before date-on-or-before in-date-range
   ip-address-in-range ip-address-not-in-range`.split(/\s+/),
);
