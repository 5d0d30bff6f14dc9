// Invariant: SNS is trusted with a message only on a history that was read after the message was published. So an
// instance that outlives a deploy knows of that deploy. Reads are spaced in time: under traffic a batch waits for
// the next read, and the messages that queue up behind it are covered by that read too.

import { setTimeout as sleep } from 'node:timers/promises';
import type { RouterSettings } from '../formats/settings';
import type { DiscoveryReader } from './discovery/reader';
import { PlanHistory, type PlanRecord, type SnsHistory } from './history';
import type { PlanReader } from './plan-reader';
import type { SubscriberRegistry } from './registrations';

/** SNS's clock stamps the message, and ours times the read. */
const CLOCK_SKEW_MILLIS = 100;
/** For an instance that trusts SNS with nothing, and so has no other reason to read. */
const MAX_AGE_MILLIS = 10_000;

export class FreshHistory {
  private built: { readonly record: PlanRecord; readonly history: PlanHistory } | undefined;
  private readAt = -Infinity;
  /** The history holds every plan begun before this time, in ISO text. */
  private coveredUntil = '';

  constructor(
    private readonly reader: PlanReader,
    private readonly settings: Pick<RouterSettings, 'destinations' | 'settleMillis'>,
    private readonly refreshMillis: number,
    private readonly discovery?: DiscoveryReader,
  ) {}

  /** Calls `decide`, which must be pure, and again if what it relied on was out of date. Throws if a read fails. */
  async decideWith<T>(decide: (history: SnsHistory, subscribers?: SubscriberRegistry) => T): Promise<T> {
    let fresh = false;
    const refreshOnce = async (): Promise<void> => {
      if (!fresh) await this.refresh();
      fresh = true;
    };
    if (Date.now() - this.readAt > MAX_AGE_MILLIS) await refreshOnce();
    for (;;) {
      const { record } = this.reader;
      const history = this.historyOf(record);
      let newestTrusted = '';
      let oldestDoubted = '~';
      const registry = this.discovery?.registry;
      const subscribers: SubscriberRegistry = (message, reading, unmatched) => {
        // Parking relies on it too: a subscription that the check has found must not be missed.
        const { Timestamp } = message.envelope;
        if ((unmatched || reading.visibility === 'no') && Timestamp > newestTrusted) newestTrusted = Timestamp;
        return registry?.(message, reading, unmatched);
      };
      const result = decide(
        {
          delivered(destination, message, publishedAt) {
            const verdict = history.delivered(destination, message, publishedAt);
            if (verdict === 'yes' && publishedAt > newestTrusted) newestTrusted = publishedAt;
            if (verdict === 'maybe' && publishedAt < oldestDoubted) oldestDoubted = publishedAt;
            return verdict;
          },
        },
        this.discovery && subscribers,
      );
      if (newestTrusted > this.coveredUntil) {
        await refreshOnce();
        this.coverByArrival(newestTrusted);
      }
      if (oldestDoubted !== '~') {
        // Doubt is safe on any history, so it is not worth a wait. But it repeats messages, so it is worth a read.
        if (Date.now() >= this.readAt + this.refreshMillis) await refreshOnce();
        await this.reader.reachBack(Date.parse(oldestDoubted));
      }
      if (this.reader.record === record && this.discovery?.registry === registry) return result;
    }
  }

  /** Makes sure that the parameters were read after a message of this batch was published. */
  async cover(publishedAt: string): Promise<void> {
    if (publishedAt <= this.coveredUntil) return;
    await this.refresh();
    this.coverByArrival(publishedAt);
  }

  /** The read began after this batch arrived, which needs no clock. */
  private coverByArrival(publishedAt: string): void {
    if (Date.parse(publishedAt) <= this.readAt && publishedAt > this.coveredUntil) this.coveredUntil = publishedAt;
  }

  private async refresh(): Promise<void> {
    const wait = this.readAt + this.refreshMillis - Date.now();
    if (wait > 0) await sleep(Math.min(wait, this.refreshMillis));
    const startedAt = Date.now();
    await this.reader.refresh();
    await this.discovery?.follow(this.reader.record.live);
    this.readAt = startedAt;
    this.coveredUntil = new Date(startedAt - CLOCK_SKEW_MILLIS).toISOString();
  }

  private historyOf(record: PlanRecord): PlanHistory {
    const { destinations, settleMillis } = this.settings;
    if (this.built?.record !== record)
      this.built = { record, history: new PlanHistory(record, destinations, settleMillis) };
    return this.built.history;
  }
}
