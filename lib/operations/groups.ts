// Messages counted by type and reason, as `unmatched` and `redrive` report them.

import type { Message } from '../aws/message';
import { columns } from '../cli/output';
import { quote } from '../util/text';

export interface Group {
  /** `null` where the message has no type header. */
  readonly type: string | null;
  /** The code before the colon of a reason. */
  readonly reason: string;
  /** The sentence after it, for the first message of the group. */
  readonly detail: string;
  count: number;
}

const MAX_SHOWN = 50;

export class Groups {
  private readonly groups = new Map<string, Group>();
  total = 0;

  add(type: string | undefined, why: string): Group {
    const [reason = '', ...rest] = why.split(': ');
    const key = JSON.stringify([type, reason]);
    const group = this.groups.get(key) ?? { type: type ?? null, reason, detail: rest.join(': '), count: 0 };
    this.groups.set(key, group);
    group.count++;
    this.total++;
    return group;
  }

  /** The largest first. */
  list(): Group[] {
    return [...this.groups].sort(([a, x], [b, y]) => y.count - x.count || (a < b ? -1 : 1)).map(([, group]) => group);
  }

  /** A line for each group, and below it whatever `more` gives. */
  lines(more: (group: Group) => string[] = () => []): string[] {
    const shown = this.list().slice(0, MAX_SHOWN);
    const heads = columns(
      shown.map(({ count, type, reason, detail }) => [
        String(count),
        type === null ? '(no type)' : quote(type),
        `${reason}: ${detail}`,
      ]),
      '  ',
    );
    const others = this.groups.size - shown.length;
    return [
      ...shown.flatMap((group, at) => [heads[at] as string, ...more(group)]),
      ...(others > 0 ? [`  ...and ${others} more, which --json lists.`] : []),
    ];
  }
}

export function typeOf({ envelope: { MessageAttributes = {} } }: Message, typeHeader: string): string | undefined {
  return Object.hasOwn(MessageAttributes, typeHeader) ? MessageAttributes[typeHeader]?.Value : undefined;
}

export function unreachedLines(unreached: number): string[] {
  if (unreached === 0) return [];
  return [
    `About ${unreached} more were not reached: the run was stopped, another reader holds them, or they are behind messages that stay.`,
  ];
}
