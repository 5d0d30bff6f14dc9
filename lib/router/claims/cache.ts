// The claims as one instance knows them. It lists them only when a message needs them, and only if the scheduled check
// has recorded a change or its list is old. So calls grow with time, and not with traffic.

import type { Table } from '../../routes/table';
import { messageOf } from '../../util/text';
import type { FreshHistory } from '../fresh-history';
import type { Registry } from '../registrations';
import type { Claims } from './read';
import { claimRegistry } from './registry';

/** It keeps the promise of two minutes where the scheduled check is late, or does not run. */
const REFRESH_MILLIS = 90_000;
/** While reads fail, an older list is not used. */
const MAX_AGE_MILLIS = 120_000;
const RETRY_MILLIS = 10_000;

export interface ClaimSource {
  readonly table: Table;
  readonly history: Pick<FreshHistory, 'decideWith' | 'cover'>;
  /** Of the claims record, as last read with the plan. */
  recordVersion(): number | undefined;
  read(): Promise<Claims>;
  failed(cause: string): void;
}

export class ClaimCache {
  private known: Registry | undefined;
  private version: number | undefined;
  private readAt = -Infinity;
  private failedAt = -Infinity;
  /** When the newest message of this batch that needs the claims was published. */
  private neededFor: string | undefined;

  constructor(private readonly source: ClaimSource) {}

  readonly registry: Registry = (message, reading) => {
    const { Timestamp } = message.envelope;
    if (this.neededFor === undefined || Timestamp > this.neededFor) this.neededFor = Timestamp;
    return this.known
      ? this.known(message, reading)
      : [{ kind: 'defer', message, reason: 'the claims cannot be read' }];
  };

  /** As `FreshHistory`'s, and it decides again if the claims that it used were out of date. */
  async decideWith<T>(decide: Parameters<typeof FreshHistory.prototype.decideWith<T>>[0]): Promise<T> {
    const { history } = this.source;
    const used = this.known;
    this.neededFor = undefined;
    const result = await history.decideWith(decide);
    if (this.neededFor === undefined) return result;
    await history.cover(this.neededFor);
    await this.refresh();
    return this.known === used ? result : history.decideWith(decide);
  }

  private async refresh(): Promise<void> {
    const [now, version] = [Date.now(), this.source.recordVersion()];
    if (version === this.version && now - this.readAt < REFRESH_MILLIS) return;
    try {
      if (now - this.failedAt >= RETRY_MILLIS) {
        this.known = claimRegistry(this.source.table, (await this.source.read()).active);
        [this.version, this.readAt] = [version, now];
      }
    } catch (error) {
      this.failedAt = Date.now();
      this.source.failed(messageOf(error));
    }
    if (now - this.readAt > MAX_AGE_MILLIS) this.known = undefined;
  }
}
