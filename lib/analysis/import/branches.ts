// A subscription's filter as alternatives, each a list of keys that must all match.

import { bodyBranches } from '../../filter/leaves';
import type { FilterPolicy } from '../../filter/match';
import { BODY_PREFIX } from '../../routes/grammar';
import { quote } from '../../util/text';
import { filterProblems, unknownShape } from '../audit/audit';
import type { DeclaredSubscription } from '../audit/subscriptions';
import { type KeyConditions, keyConditions } from '../policy-conditions';
import { bodyLocation } from '../samples/locations';

export interface PolicyKey {
  /** The same for all spellings of one key, and different in the two scopes. */
  readonly id: string;
  /** An attribute's name, or a path such as `body.detail.state`. */
  readonly label: string;
  readonly inBody: boolean;
  readonly entries: readonly unknown[];
  readonly conditions: KeyConditions;
}

/** A subscription with no filter has one branch, with no keys. */
export type Branches = readonly (readonly PolicyKey[])[];

/** The branches, or why no route can stand for this subscription. */
export function readBranches(subscription: DeclaredSubscription): Branches | string {
  const { skipReason, policy: given = {}, scope } = subscription;
  if (skipReason) return skipReason;
  const [refusal] = filterProblems(subscription);
  if (refusal) return `SNS would refuse its policy. ${refusal}`;
  const policy: FilterPolicy = typeof given === 'string' ? JSON.parse(given) : given;
  const inBody = scope === 'MessageBody';
  const branches = bodyBranches(policy).map((leaves) =>
    leaves.map(({ path, entries }): PolicyKey => {
      const label = (inBody ? BODY_PREFIX : '') + path.join('.');
      const conditions = keyConditions([inBody ? bodyLocation(path) : label, entries]);
      return { id: `${inBody ? 'body' : 'attribute'} ${label}`, label, inBody, entries, conditions };
    }),
  );
  const problems = branches.flatMap((branch) => branch.flatMap((key) => keyProblem(key, branch) ?? []));
  return problems[0] ?? unknownShape(policy, scope) ?? branches;
}

function keyProblem(key: PolicyKey, branch: readonly PolicyKey[]): string | undefined {
  const { id, label, inBody, entries } = key;
  if (branch.some((other) => other !== key && other.id === id))
    return `It has two conditions on ${quote(label)} at once, and which of them SNS applies is not known.`;
  if (!inBody && entries.some((entry) => entry === null || typeof entry === 'boolean'))
    return `It compares the attribute ${quote(label)} with true, false or null, which only a String.Array can hold and no header can.`;
  if (entries.includes(null)) return `It matches null at ${quote(label)}, and a table takes null for absent.`;
  return inBody && label.includes('[]')
    ? `The key ${quote(label)} holds "[]", which a header's path ignores.`
    : undefined;
}

/** Whether the filter asks for nothing that a message with no attributes, or no JSON body, lacks. */
export function matchesEmptyMessage(branches: Branches): boolean {
  return branches.some((branch) => branch.length > 0 && branch.every(({ conditions }) => conditions.absent));
}
