// One room's member list: the answer to a join, and the joins and leaves since. The answer comes straight back and
// the frames come through a queue, so either can be the older. A frame that is older never changes the list.

import type { Ack, Frame, UserAddress } from '../../formats/signalling-frames';

interface Change {
  readonly present: boolean;
  /** An older server gives none. */
  readonly revision: number | undefined;
}

const MAX_CHANGES = 1000;

export class MemberList {
  /** Unknown until a join is answered. */
  members: Set<UserAddress> | undefined;
  private revision = 0;
  /** The last that was heard of each user since the last join was sent. */
  private readonly changes = new Map<UserAddress, Change>();

  /** A join is about to be sent, so its answer covers all that has been heard. */
  expectAnswer(): void {
    this.changes.clear();
  }

  /** The membership has ended. The room may be made anew before the next, and count its revisions from 1 again. */
  lapse(): void {
    this.changes.clear();
    this.revision = 0;
  }

  /** Takes the answer to a join. Gives those who turn out to have left. */
  reset({ members = [], revision = 0 }: Ack): UserAddress[] {
    const before = this.members ?? [];
    const now = new Set(members);
    for (const [user, change] of this.changes) {
      if ((change.revision ?? Infinity) > revision) now[change.present ? 'add' : 'delete'](user);
    }
    [this.members, this.revision] = [now, revision];
    return [...before].filter((user) => !now.has(user));
  }

  /** Takes a join or a leave. False if the app should not hear of it, because it would mislead. */
  apply({ type, from, revision }: Frame): boolean {
    const present = type === 'join';
    const wasPresent = this.members?.has(from) ?? false;
    const known = Math.max(this.revision, this.changes.get(from)?.revision ?? 0);
    if (revision !== undefined && revision <= known) return present && wasPresent;
    this.changes.delete(from);
    this.changes.set(from, { present, revision });
    if (this.changes.size > MAX_CHANGES) this.changes.delete(this.changes.keys().next().value as UserAddress);
    this.members?.[present ? 'add' : 'delete'](from);
    return present || wasPresent;
  }
}
