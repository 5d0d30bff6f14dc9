import { dimensionValue, metricLine } from '../aws/emf';
import { typeReader } from '../routes/read-message';
import type { Field, Table } from '../routes/table';
import type { Job } from './action';
import type { Results } from './execute';

type RouterMetric = 'Unroutable' | 'Rescued' | 'Dropped' | 'Repeated';

const MAX_OTHER_TYPES = 50;
/** CloudWatch finds no metric in a line that is too long, and an attribute can fill a whole message. */
const LOGGED_TYPE_LENGTH = 16_384;

/** Turns finished jobs into log lines. A job that failed comes back, and is counted when it succeeds. */
export function reporter(
  routerName: string,
  { headers, typeHeader }: Table,
): (jobs: readonly Job[], results: Results) => string[] {
  const Router = dimensionValue(routerName);
  const typeField = headers.find(({ name }) => name === typeHeader) as Field;
  const [labels, typeOf] = [new TypeLabels(typeField.known), typeReader(typeField)];

  return (jobs, results) => {
    const lines: string[] = [];
    const counts: Partial<Record<RouterMetric, number>> = {};
    const count = (metric: RouterMetric, amount: number | boolean | undefined): void => {
      if (amount) counts[metric] = (counts[metric] ?? 0) + Number(amount);
    };
    for (const job of jobs) {
      const { message, actions } = job;
      const [failure, parked] = [results.failed.get(job), results.parked.get(job)];
      const { MessageId: messageId } = message.envelope;
      if (failure) {
        lines.push(JSON.stringify({ level: 'ERROR', message: `Will try again: ${failure.description}.`, messageId }));
        continue;
      }
      if (parked) {
        const type = typeOf(message.envelope)?.slice(0, LOGGED_TYPE_LENGTH);
        const fields = { Router, Type: labels.of(type), type, reason: parked, messageId };
        lines.push(metricLine({ Unroutable: 1 }, [['Router'], ['Router', 'Type']], fields));
      }
      const deliveries = actions.filter((action) => action.kind === 'deliver');
      count(
        'Rescued',
        deliveries.some(({ rescue }) => rescue),
      );
      count(
        'Dropped',
        actions.some(({ kind }) => kind === 'drop'),
      );
      count('Repeated', deliveries.filter(({ repeat }) => repeat).length);
    }
    const denials = [...new Set(results.claimDenials)];
    if (denials.length > 0) {
      const fields = { Router, level: 'ERROR', message: 'A claim was passed over', denials };
      lines.push(metricLine({ ClaimDenied: results.claimDenials.length }, [['Router']], fields));
    }
    if (Object.keys(counts).length > 0) lines.push(metricLine(counts, [['Router']], { Router }));
    return lines;
  };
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
