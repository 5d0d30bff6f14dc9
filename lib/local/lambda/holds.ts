// Ends a router's hold early: it runs the drift check, and then lets the verifier have the packs that were there before.

import { decompressed, Tally } from '../../formats/counts';
import { emptyPack, readPackHeader } from '../../formats/pack';
import { CHECK_REQUEST, type CheckReply, ENVIRONMENT } from '../../formats/settings';
import type { LocalFunction } from './function';
import type { LambdaDependencies, Mapping } from './mapping';

/** What a check stored, and all that it had to go by. */
interface LastCheck extends CheckReply {
  readonly version: LocalFunction['version'];
  readonly subscriptions: string;
}

export class Holds {
  private readonly checking = new Set<Mapping>();
  private readonly last = new WeakMap<LocalFunction, LastCheck>();

  constructor(
    private readonly deps: LambdaDependencies,
    private readonly mappings: ReadonlySet<Mapping>,
  ) {}

  /** Runs every router's drift check once, and no other schedule. */
  async runChecks(): Promise<void> {
    await Promise.all(this.holds().map(([, router]) => this.check(router)));
  }

  /** It does not wait for the checks. A pack stays in its queue meanwhile, so the runtime is not idle. */
  end(): void {
    for (const [mapping, router] of this.holds()) {
      if (this.checking.has(mapping) || !mapping.hasWaiting) continue;
      this.dropSettled(mapping, router);
      if (!mapping.hasWaiting) continue;
      const startedAt = Date.now();
      this.checking.add(mapping);
      void this.check(router).then(() => {
        this.checking.delete(mapping);
        mapping.release(startedAt);
      });
    }
  }

  private async check(router: LocalFunction): Promise<void> {
    const given = { version: router.version, subscriptions: this.subscriptionsOf(router) };
    const { result } = await router.invoke(CHECK_REQUEST);
    this.last.set(router, { ...(result as CheckReply | undefined), ...given });
  }

  /**
   * With nothing changed, a check would store the same timeline, and the verifier would only count these packs.
   * Giving it their counts at once keeps an ordinary test quick.
   */
  private dropSettled({ queue }: Mapping, router: LocalFunction): void {
    const { timeline, version, subscriptions } = this.last.get(router) ?? {};
    if (!timeline || this.deps.faults.call || version !== router.version) return;
    if (subscriptions !== this.subscriptionsOf(router)) return;
    const settled = queue.drain(({ body, inFlight }) => !inFlight && readPackHeader(body)?.settledBy === timeline);
    const tally = new Tally();
    for (const { body } of settled) {
      const counts = readPackHeader(body)?.counts;
      if (counts) tally.merge(counts);
    }
    if (tally.hours.size === 0) return;
    // Through the stored form, whose size is bounded.
    const body = emptyPack({ counts: decompressed(tally.compressed()) });
    void router.invoke({ Records: [{ messageId: 'counts', body, eventSourceARN: queue.arn, attributes: {} }] });
  }

  private subscriptionsOf({ version }: LocalFunction): string {
    const all = this.deps.topics.get(version.env[ENVIRONMENT.topicArn] ?? '')?.subscriptions.values() ?? [];
    return JSON.stringify([...all].map(({ arn, settings, state }) => [arn, settings, state]));
  }

  private holds(): [Mapping, LocalFunction][] {
    return [...this.mappings]
      .filter(({ isHold, enabled }) => isHold && enabled)
      .map((mapping) => [mapping, this.deps.functions.find(mapping.deployed.name)]);
  }
}
