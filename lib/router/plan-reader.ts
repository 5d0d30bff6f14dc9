// Keeps a `PlanRecord` up to date. A plan never changes once written, so each version is read once.

import type { SSMClient } from '@aws-sdk/client-ssm';
import { NAMES_PER_CALL, readParameters } from '../aws/parameters';
import { readLive } from '../formats/live-parameter';
import type { PlanVersion } from '../formats/plan-parameter';
import { type PlanRecord, seenAt } from './history';

export interface PlanSource {
  readonly plan: string;
  readonly live?: string | undefined;
  /** The claims record, whose version says when to list the claims again. */
  readonly claimsRecord?: string | undefined;
  readonly settleMillis: number;
}

export class PlanReader {
  /** It is replaced when it changes, and only then. */
  record: PlanRecord = { versions: [], live: undefined };
  claimsVersion: number | undefined;
  private liveValue: string | undefined;
  /** No earlier version can be read. */
  private complete = false;

  constructor(
    private readonly ssm: SSMClient,
    private readonly source: PlanSource,
  ) {}

  /** One call. */
  async refresh(): Promise<void> {
    const { plan, live, claimsRecord } = this.source;
    const found = await readParameters(this.ssm, [plan, live || [], claimsRecord ?? []].flat());
    this.claimsVersion = found.find(({ name }) => name === claimsRecord)?.version;
    const [latest, state] = [plan, live].map((wanted) => found.find(({ name }) => name === wanted));
    if (!latest) throw new Error(`The parameter ${plan} is missing. The stack must create it again.`);
    const known = this.record.versions.at(-1);
    // A read can be stale, and so older than the one before it.
    if (!known || latest.since > known.since || (latest.since === known.since && latest.version > known.version)) {
      const follows = latest.version === (known?.version ?? 0) + 1;
      this.complete &&= follows;
      this.record = { ...this.record, versions: follows ? [...this.record.versions, latest] : [latest] };
    }
    if (state && state.value !== this.liveValue) {
      this.liveValue = state.value;
      this.record = { ...this.record, live: readLive(state.value, state.since) };
    }
  }

  /** Reads earlier versions, until all that may have been live at this time are known. */
  async reachBack(time: number): Promise<void> {
    const { plan, settleMillis } = this.source;
    while (!this.complete && !(seenAt(this.record, 0, settleMillis) + settleMillis <= time)) {
      const { version: first } = this.record.versions[0] as PlanVersion;
      const names = Array.from({ length: Math.min(NAMES_PER_CALL, first - 1) }, (_, at) => `${plan}:${first - 1 - at}`);
      const found = (await readParameters(this.ssm, names)).sort((a, b) => a.version - b.version);
      // Only an unbroken run of versions says what was live when.
      const earlier = found.filter(({ version }, at) => version + found.length - at === first);
      this.complete = earlier.length < NAMES_PER_CALL;
      if (earlier.length > 0) this.record = { ...this.record, versions: [...earlier, ...this.record.versions] };
    }
  }
}
