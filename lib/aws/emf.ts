// Metrics, written as log lines in CloudWatch's embedded metric format.

import { escapeUnit } from '../util/text';

export const NAMESPACE = 'SnsRouter';
const DIMENSION_LENGTH = 1024;

/** CloudWatch discards a metric whose dimension is blank, too long, or anything but printable ASCII. */
export function dimensionValue(text: string): string {
  const escaped = text.slice(0, DIMENSION_LENGTH + 1).replace(/^ +$/.test(text) ? / /g : /[^ -~]/g, escapeUnit);
  return escaped.length > DIMENSION_LENGTH ? `${escaped.slice(0, DIMENSION_LENGTH - 3)}...` : escaped;
}

/** One log line that counts under each set of dimensions. `fields` holds their values, and anything else to log. */
export function metricLine(
  counts: Readonly<Record<string, number>>,
  dimensions: readonly (readonly string[])[],
  fields: Readonly<Record<string, unknown>>,
): string {
  const Metrics = Object.keys(counts).map((Name) => ({ Name, Unit: 'Count' }));
  const _aws = {
    Timestamp: Date.now(),
    CloudWatchMetrics: [{ Namespace: NAMESPACE, Dimensions: dimensions, Metrics }],
  };
  return JSON.stringify({ _aws, ...fields, ...counts });
}

/** Lambda's JSON log format wraps what `console.log` writes, and CloudWatch would not find the metrics in it. */
export function writeLine(line: string): void {
  process.stdout.write(`${line}\n`);
}
