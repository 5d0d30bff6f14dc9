import { dimensionValue, metricLine } from '../../aws/emf';
import { DISCOVERY_STALE_MILLIS, HEARTBEAT_MILLIS } from '../../formats/live-parameter';
import type { PlanRecord } from '../history';
import type { Difference } from './compare';

const MAX_SILENCE_MILLIS = 2 * HEARTBEAT_MILLIS;

/** Writes the metrics behind the alarms Drift and DriftCheck. */
export class DriftReporter {
  private quietUntil = 0;

  constructor(
    private readonly routerName: string,
    private readonly log: (line: string) => void,
  ) {}

  checked(differences: readonly Difference[]): void {
    if (differences.length > 0) this.count({ Drifted: differences.length }, { differences });
  }

  failed(cause: string): void {
    this.count({ DriftCheckFailed: 1 }, { level: 'ERROR', message: `The drift check failed: ${cause}` });
  }

  /** A check that never runs cannot say so. The instances that route do, once a minute each. */
  watch({ live, versions }: PlanRecord, discovers = false): void {
    const now = Date.now();
    const discovered = discovers ? live?.discovery?.checkedAt : undefined;
    const lastSign = discovered ?? live?.checkedAt ?? versions.at(-1)?.since ?? now;
    if (now - lastSign < (discovered ? DISCOVERY_STALE_MILLIS : MAX_SILENCE_MILLIS) || now < this.quietUntil) return;
    this.quietUntil = now + 60_000;
    this.failed(`it has recorded nothing since ${new Date(lastSign).toISOString()}.`);
  }

  private count(counts: Readonly<Record<string, number>>, fields: object): void {
    this.log(metricLine(counts, [['Router']], { Router: dimensionValue(this.routerName), ...fields }));
  }
}
