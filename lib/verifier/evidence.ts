// What the verifier knows of SNS and of the claims, and whether that is enough for a pack.

import type { RouterState } from '../aws/state-table';
import type { PackHeader } from '../formats/pack';
import type { Timeline } from '../formats/timeline';
import { observedHistory } from '../router/history';
import type { Instance } from '../router/instance';
import { LATE_MILLIS } from '../router/report';
import { Subscribers } from '../router/subscribers';
import type { Recorded } from './check/advance';
import type { Check } from './check/check';
import { subscriberRegistry } from './discovery/registry';
import type { Evidence } from './settle';

/** After this long, the plans stand in for the reading. */
const PATIENCE_MILLIS = 3_600_000;

/** `wait`: there is no reading yet. `settled`: nothing has changed since the router decided, so it need not be opened. */
export type Verdict = Evidence | 'wait' | 'settled';

export class EvidenceReader {
  private standIn: Recorded | undefined;
  private readonly subscribers = new WeakMap<Timeline, Subscribers>();

  constructor(
    private readonly instance: Instance,
    private readonly check: Pick<Check, 'standIn'>,
  ) {}

  /** Reads what these packs need, and gives the verdict on each. */
  async forPacks(headers: readonly PackHeader[]): Promise<(header: PackHeader) => Verdict> {
    const { instance } = this;
    const waitingIn = ({ timeline }: RouterState): PackHeader[] =>
      headers.filter((header) => header.waits && !this.covers(timeline, header));
    const state = await instance.cache.atLeast((cached) => waitingIn(cached).length === 0);
    const oldest = Math.min(...waitingIn(state).map(({ at }) => at));
    if (Date.now() - oldest > LATE_MILLIS) {
      const message = `The drift check has taken no reading of SNS since ${new Date(oldest).toISOString()}.`;
      instance.report.error({ DriftCheckFailed: 1 }, message);
    }
    const isOverdue = ({ at }: PackHeader): boolean => Date.now() - at > PATIENCE_MILLIS;
    const overdue = new Set(waitingIn(state).filter(isOverdue));
    const { checkedAt = 0 } = this.standIn?.mark ?? {};
    if (overdue.size > 0 && Date.now() - checkedAt >= instance.pacing('refreshMillis'))
      this.standIn = await this.check.standIn(state.timeline);

    const [read, planned] = [state.timeline, overdue.size > 0 ? this.standIn : undefined].map((timeline) =>
      this.evidenceOf(timeline, state),
    ) as [Evidence, Evidence];
    return (header) => {
      if (overdue.has(header)) return planned;
      if (header.waits && !this.covers(state.timeline, header)) return 'wait';
      // No plan stands in for another team's subscription.
      const { digest, mark } = state.timeline ?? {};
      const seen = !instance.router.discoverSubscriptions || header.at <= (mark?.listedUntil ?? 0);
      return seen && digest !== undefined && header.settledBy === digest ? 'settled' : read;
    };
  }

  /** With discovery, a first reading that takes several checks must be complete, unless SNS denies it altogether. */
  private covers(timeline: Recorded | undefined, { at }: PackHeader): boolean {
    if (!timeline || at > timeline.mark.coveredUntil) return false;
    const { body, mark } = timeline;
    const denied = mark.listedUntil < mark.coveredUntil;
    return !this.instance.router.discoverSubscriptions || denied || body.discovery?.unread.length === 0;
  }

  private evidenceOf(timeline: Recorded | undefined, state: RouterState): Evidence {
    const { destinations, discoverSubscriptions } = this.instance.router;
    const others = timeline && discoverSubscriptions ? this.subscribersIn(timeline) : undefined;
    return {
      history: observedHistory(destinations, timeline?.body, timeline?.mark.coveredUntil ?? 0),
      registrations: { claims: this.instance.claimsIn(state), subscribers: others && subscriberRegistry(others) },
      others,
    };
  }

  private subscribersIn({ body, mark }: Recorded): Subscribers {
    const subscribers = this.subscribers.get(body) ?? new Subscribers(body, 0);
    this.subscribers.set(body, subscribers);
    subscribers.listedUntil = mark.listedUntil;
    return subscribers;
  }
}
