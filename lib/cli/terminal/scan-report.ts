import type { Group } from '../../operations/selection/groups';
import { quote } from '../../util/text';
import { columns } from './output';

const MAX_SHOWN = 50;

/** A line for each group, followed by its details. */
export function groupLines<G extends Group>(
  groups: readonly G[],
  details?: (group: G) => string[],
  max = MAX_SHOWN,
): string[] {
  const shown = groups.slice(0, max);
  const label = (type: string | null): string => (type === null ? '(no type)' : quote(type));
  const rows = shown.map(({ count, type, reason, detail }) => [String(count), label(type), `${reason}: ${detail}`]);
  return [
    ...columns(rows, '  ').flatMap((line, at) => [line, ...(details?.(shown[at] as G) ?? [])]),
    ...(groups.length > max ? [`  ...and ${groups.length - max} more, which --json lists.`] : []),
  ];
}

export function unreachedLines(unreached: number): string[] {
  const causes = 'the run was stopped, another consumer holds them, or messages left in the queue block them';
  return unreached > 0 ? [`About ${unreached} more were not reached: ${causes}.`] : [];
}
