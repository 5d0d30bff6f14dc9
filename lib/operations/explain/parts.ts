// Follows the parts of a split message through the table, for `explain`.

import type { ListLimiter } from '../../analysis/list-limiter';
import type { Envelope } from '../../aws/envelope';
import type { SnsMessage } from '../../aws/message';
import type { Match } from '../../routes/types';

interface Fate {
  readonly match: Match;
  readonly path: {
    readonly sns: readonly string[];
    readonly function: readonly string[];
    readonly parked: string | null;
  };
  readonly parts?: ExplainedParts | undefined;
}

export interface ExplainedParts {
  readonly count: number;
  /** How many are parked, counting parts of parts. */
  readonly parked: number;
  /** Where the list is cut, those that are parked stay. */
  readonly listed: readonly (Fate & { readonly index: number })[];
}

export function explainParts(
  parts: readonly SnsMessage[],
  explain: (envelope: Envelope) => Fate,
  limiter: ListLimiter,
): ExplainedParts {
  const all = parts.map(({ envelope }, index) => {
    const { match, path, parts } = explain(envelope);
    return { index, match, path, parts };
  });
  return {
    count: all.length,
    parked: all.reduce((sum, part) => sum + parkedIn(part), 0),
    listed: limiter.takeBy('parts', all, (part) => Number(parkedIn(part) === 0)),
  };
}

/** Of a message and its parts. */
export function parkedIn({ path, parts }: Fate): number {
  return Number(path.parked !== null) + (parts?.parked ?? 0);
}
