// Messages counted by type and reason, as `unmatched` and `redrive` report them.

import type { SnsMessage } from '../../aws/message';
import type { Manifest } from '../../formats/directory';
import { typeReader } from '../../routes/read-message';
import { readHeaderList } from '../../routes/read-table';
import { attributeField } from '../../routes/table';
import { readReason } from '../reasons';

export interface Group {
  /** `null` where the message has no type header. */
  readonly type: string | null;
  /** The code before the colon of a reason. */
  readonly reason: string;
  /** The sentence after it, for the first message of the group. */
  readonly detail: string;
  count: number;
}

export class Groups {
  private readonly groups = new Map<string, Group>();
  total = 0;

  add(type: string | undefined, reasonText: string): Group {
    const { code: reason, detail } = readReason(reasonText);
    const key = JSON.stringify([type, reason]);
    const group = this.groups.get(key) ?? { type: type ?? null, reason, detail, count: 0 };
    this.groups.set(key, group);
    group.count++;
    this.total++;
    return group;
  }

  /** The largest first. */
  list(): Group[] {
    return [...this.groups].sort(([a, x], [b, y]) => y.count - x.count || (a < b ? -1 : 1)).map(([, group]) => group);
  }
}

/** Reads a message's type from wherever the deployed table has it. */
export function deployedTypeReader(manifest: Manifest): (message: SnsMessage) => string | undefined {
  const field = readHeaderList(manifest.headers).find(({ name }) => name === manifest.typeHeader);
  const read = typeReader(field ?? attributeField(manifest.typeHeader, 'string'));
  return ({ envelope }) => read(envelope);
}
