// Keeps an instance's knowledge of the other subscriptions in step with the live parameter. It has a bundle of its own.

import type { SSMClient } from '@aws-sdk/client-ssm';
import type { LiveState } from '../../formats/live-parameter';
import type { Table } from '../../routes/table';
import type { SubscriberRegistry } from '../registrations';
import { subscriberRegistry } from './registry';
import { loadDiscovery } from './store';
import { Subscribers } from './subscribers';

export class DiscoveryReader {
  /** Absent while nothing is known, and messages are then parked. */
  registry: SubscriberRegistry | undefined;
  private known: { readonly digest: string; readonly subscribers: Subscribers } | undefined;

  constructor(
    private readonly ssm: SSMClient,
    private readonly liveParameter: string,
    private readonly table: Table,
  ) {}

  /** Makes a call only if the live parameter names something new. */
  async follow(live: LiveState | undefined): Promise<void> {
    const { digest, checkedAt = 0 } = live?.discovery ?? {};
    if (digest !== this.known?.digest) {
      const stored = digest === undefined ? undefined : await loadDiscovery(this.ssm, this.liveParameter);
      this.known =
        stored && stored.digest === digest
          ? { digest, subscribers: new Subscribers(stored.discovery, checkedAt) }
          : undefined;
      this.registry = this.known && subscriberRegistry(this.known.subscribers, this.table);
    }
    if (this.known) this.known.subscribers.checkedAt = checkedAt;
  }
}
