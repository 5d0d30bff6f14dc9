import { dimensionValue, metricLine } from '../aws/emf';
import { typeReader } from '../routes/read-message';
import type { Field, Table } from '../routes/table';
import type { Job } from './action';
import type { Results } from './execute';

type Counts = Partial<Record<RouterMetric, number>>;
type RouterMetric =
  | 'Unroutable'
  | 'Rescued'
  | 'Dropped'
  | 'Repeated'
  | 'Drifted'
  | 'Retired'
  | 'FallbackUnsubscribed'
  | 'DriftCheckFailed'
  | 'ArchiveFailed'
  | 'ClaimDenied'
  | 'ClaimsIgnored'
  | 'ClaimsUnreadable';

/** A check that is this late raises its alarm. */
export const LATE_MILLIS = 10 * 60_000;
const MAX_OTHER_TYPES = 50;
/** CloudWatch finds no metric in a line that is too long, and an attribute can fill a whole message. */
const LOGGED_TYPE_LENGTH = 16_384;

/** Writes the router Lambda's log lines and metrics. */
export class Reporter {
  private readonly router: string;
  private readonly labels: TypeLabels;
  private readonly typeOf: ReturnType<typeof typeReader>;
  private quietUntil = 0;

  constructor(
    routerName: string,
    { headers, typeHeader }: Table,
    private readonly write: (line: string) => void,
  ) {
    const typeField = headers.find(({ name }) => name === typeHeader) as Field;
    this.router = dimensionValue(routerName);
    this.labels = new TypeLabels(typeField.known);
    this.typeOf = typeReader(typeField);
  }

  /** A job whose position is among `returned` comes back, and is counted then. */
  jobs(jobs: readonly Job[], results: Results, returned: Pick<Set<number>, 'has'>): void {
    const counts: Counts = {};
    const add = (metric: RouterMetric, amount: number | boolean): void => {
      if (amount) counts[metric] = (counts[metric] ?? 0) + Number(amount);
    };
    for (const [at, job] of jobs.entries()) {
      const { message, actions } = job;
      if (actions.length === 0) continue;
      const [failure, parked] = [results.failed.get(job), results.parked.get(job)];
      const { MessageId: messageId } = message.envelope;
      if (failure) this.willRetry(messageId, failure.description);
      // It is in the unmatched queue even if it comes back.
      if (parked) {
        const type = this.typeOf(message.envelope)?.slice(0, LOGGED_TYPE_LENGTH);
        const fields = { Router: this.router, Type: this.labels.of(type), type, reason: parked, messageId };
        this.write(metricLine({ Unroutable: 1 }, [['Router'], ['Router', 'Type']], fields));
      }
      if (returned.has(at)) continue;
      const deliveries = actions.filter((action) => action.kind === 'deliver');
      add(
        'Rescued',
        deliveries.some(({ rescue }) => rescue),
      );
      add(
        'Dropped',
        actions.some(({ kind }) => kind === 'drop'),
      );
      add('Repeated', deliveries.filter(({ repeat }) => repeat).length);
    }
    const denials = [...new Set(results.claimDenials)];
    if (denials.length > 0)
      this.error({ ClaimDenied: results.claimDenials.length }, 'A claim was passed over', { denials });
    if (Object.keys(counts).length > 0) this.count(counts);
  }

  /** A check that never runs cannot say so. The instances that route do, once a minute each. */
  lastCheck(checkedAt = Infinity): void {
    const now = Date.now();
    if (now - checkedAt < LATE_MILLIS || now < this.quietUntil) return;
    this.quietUntil = now + 60_000;
    const message = `The drift check has recorded nothing since ${new Date(checkedAt).toISOString()}.`;
    this.error({ DriftCheckFailed: 1 }, message);
  }

  count(counts: Counts, fields: object = {}): void {
    this.write(metricLine(counts, [['Router']], { Router: this.router, ...fields }));
  }

  error(counts: Counts, message: string, fields: object = {}): void {
    this.count(counts, { level: 'ERROR', message, ...fields });
  }

  willRetry(messageId: string, cause: string): void {
    this.log({ level: 'ERROR', message: `Will try again: ${cause.replace(/\.$/, '')}.`, messageId });
  }

  warn(message: string): void {
    this.log({ level: 'WARN', message });
  }

  log(fields: object): void {
    this.write(JSON.stringify(fields));
  }
}

/** Every distinct label is a billed metric, so only so many unknown types get their own. */
class TypeLabels {
  private readonly known: ReadonlySet<unknown>;
  private readonly others = new Set<string>();

  constructor(known: readonly unknown[]) {
    this.known = new Set(known);
  }

  of(type: string | undefined): string {
    if (!type) return '(none)';
    const label = dimensionValue(type);
    if (this.known.has(type)) return label;
    if (this.others.size < MAX_OTHER_TYPES) this.others.add(label);
    return this.others.has(label) ? label : '(other)';
  }
}
