// The router Lambda without one of its safeguards. Most are switched off by changing what it learns from Parameter Store.

import type { LiveState } from '../../lib/formats/live-parameter';
import { deployedHandler } from '../../lib/router/deployed';
import type { RouterHandler } from '../../lib/router/handler';
import { PlanReader } from '../../lib/router/plan-reader';
import type { Safeguard } from './stack';

const { refresh } = PlanReader.prototype;

const withLive = (changes: Partial<LiveState>) =>
  async function (this: PlanReader): Promise<void> {
    await refresh.call(this);
    const { live } = this.record;
    this.record = { ...this.record, live: live && { ...live, ...changes } };
  };

const REFRESH_WITHOUT: Record<Exclude<Safeguard, 'group-order'>, (this: PlanReader) => Promise<void>> = {
  async 'fresh-history'() {
    if (this.record.versions.length === 0) await refresh.call(this);
  },
  // A plan from before the first drift check counts as applied when it was written.
  'seen-plans': withLive({ since: Infinity }),
  'drift-delivery': withLive({ drift: new Map() }),
};

export function handlerWithout(safeguard: Safeguard): RouterHandler {
  if (safeguard === 'group-order') {
    const handler = deployedHandler(__dirname);
    return (event) => handler({ Records: event.Records.toReversed() });
  }
  PlanReader.prototype.refresh = REFRESH_WITHOUT[safeguard];
  return deployedHandler(__dirname);
}
