// What is ticked in a reading, as the flags of a command.

import type { Reading } from '../../reading';
import type { RepairRequest } from '../../requests';
import { NO_TYPE } from '../data/format';

export type Choice = Pick<Extract<RepairRequest, { command: 'discard' }>, 'type' | 'reason' | 'id'>;
export type Group = Reading['groups'][number];
/** For each group of which anything is ticked, the ids of its ticked messages, or all. */
export type Ticked = ReadonlyMap<Group, ReadonlySet<string> | 'all'>;

const MAX_IDS = 1000;
const FEW_TYPES = 5;

/** Flags that name these messages and no other that was read, or else why there are none. */
export function choiceOf({ groups, unreached }: Reading, ticked: Ticked): Choice | string {
  const chosen = [...ticked.keys()];
  const type = [...new Set(chosen.map((group) => group.type ?? NO_TYPE))];
  const reason = [...new Set(chosen.map((group) => group.reason))];
  const ofReasons = groups.filter((group) => reason.includes(group.reason));
  const isWhole = (group: Group): boolean => ticked.get(group) === 'all';
  if (type.length > FEW_TYPES && unreached === 0 && ofReasons.every(isWhole)) return { reason };
  if (ofReasons.filter((group) => type.includes(group.type ?? NO_TYPE)).every(isWhole)) return { type, reason };

  const id = [
    ...new Set(
      [...ticked].flatMap(([{ messages }, ids]) => (ids === 'all' ? messages.map((each) => each.id) : [...ids])),
    ),
  ];
  const isListed = [...ticked].every(([group, ids]) => ids !== 'all' || group.messages.length === group.count);
  if (isListed && id.length <= MAX_IDS) return { type, reason, id };
  return 'One repair cannot name exactly these. Choose whole groups that have the same reason, or up to 1,000 single messages.';
}

export function countOf(ticked: Ticked): number {
  let total = 0;
  for (const [group, ids] of ticked)
    total += ids === 'all' ? group.count : group.messages.filter(({ id }) => ids.has(id)).length;
  return total;
}
