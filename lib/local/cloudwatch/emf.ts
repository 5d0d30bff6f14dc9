// CloudWatch's embedded metric format. One invalid value in a log line discards all of its metrics.

import { isObject, tryParseJson } from '../../util/json';
import { messageOf, quote } from '../../util/text';
import type { ServiceContext } from '../service';

type Json = Readonly<Record<string, unknown>>;

const HOUR_MS = 3_600_000;
const MAX_LINE_BYTES = 1_048_576;

export function extractMetrics(deps: ServiceContext, functionName: string, line: string): void {
  const root = line.startsWith('{') && line.includes('"_aws"') ? tryParseJson(line) : undefined;
  if (!isObject(root) || !isObject(root._aws)) return;
  let points: ReturnType<typeof pointsOf>;
  try {
    if (Buffer.byteLength(line) > MAX_LINE_BYTES) throw new Error('The line is over 1 MB.');
    points = pointsOf(root, root._aws);
  } catch (error) {
    deps.emit({ type: 'metric-rejected', functionName, reason: messageOf(error), line });
    return;
  }
  for (const { namespace, name, dimensions, value, unit, at } of points) {
    deps.metrics.add(namespace, name, dimensions, value, unit, at);
    deps.emit({ type: 'metric', namespace, name, dimensions, value });
  }
}

function pointsOf(root: Json, { Timestamp: at, CloudWatchMetrics }: Json) {
  const now = Date.now();
  if (typeof at !== 'number' || at < now - 14 * 24 * HOUR_MS || at > now + 2 * HOUR_MS) {
    throw new Error('Timestamp must be in milliseconds, from two weeks back to two hours ahead.');
  }
  return list('CloudWatchMetrics', CloudWatchMetrics).flatMap((directive) => {
    const { Namespace, Dimensions, Metrics } = Object(directive) as Json;
    const namespace = text('Namespace', Namespace, 255);
    const sets = list('Dimensions', Dimensions).map((set) => dimensionsOf(root, set));
    return list('Metrics', Metrics, 100).flatMap((metric) => {
      const { Name, Unit = 'None' } = Object(metric) as Json;
      const name = text('A metric name', Name, 255);
      return list(`The values of ${name}`, [root[name]].flat(), 100).flatMap((value) => {
        if (typeof value !== 'number') throw new Error(`The metric ${name} must be a number, not ${quote(value)}.`);
        return (sets.length > 0 ? sets : [{}]).map((dimensions) => ({
          namespace,
          name,
          dimensions,
          value,
          unit: String(Unit),
          at,
        }));
      });
    });
  });
}

function dimensionsOf(root: Json, set: unknown): Record<string, string> {
  const names = list('A dimension set', set, 30).map((name) => text('A dimension name', name, 250));
  if (names.some((name) => name.startsWith(':'))) throw new Error('A dimension name may not start with a colon.');
  return Object.fromEntries(names.map((name) => [name, text(`The dimension ${name}`, root[name], 1024)]));
}

function list(what: string, value: unknown, max = Number.POSITIVE_INFINITY): unknown[] {
  if (!Array.isArray(value)) throw new Error(`${what} must be an array.`);
  if (value.length > max) throw new Error(`${what} may hold ${max} items.`);
  return value;
}

function text(what: string, value: unknown, max: number): string {
  if (typeof value === 'string' && value.length <= max && /^[ -~]+$/.test(value) && value.trim()) return value;
  throw new Error(`${what} must be 1 to ${max} printable ASCII characters and not blank, but is ${quote(value)}.`);
}
