/** What SNS accepts of filter policies. Where AWS leaves a figure open, this is the cautious reading. */
export const FILTER_LIMITS = {
  /** Keys in one filter policy, repeats across `$or` branches counted. */
  policyKeys: 5,
  policyCombinations: 150,
  policyBytes: 262_144,
  wildcardPoints: 100,
  wildcardStars: 3,
  policiesPerTopic: 200,
} as const;

/** Words that SNS refuses as keys inside `$or`. */
export const RESERVED_KEYS: ReadonlySet<string> = new Set(
  `exactly equals-ignore-case prefix suffix anything-but exists wildcard numeric cidr = < <= > >= regex not-wildcard
   not-equals-ignore-case date-after date-on-or-after date-before date-on-or-before in-date-range
   ip-address-in-range ip-address-not-in-range`.split(/\s+/),
);
