import type { Dimensions } from '../events';

export interface Statistics {
  Sum: number;
  SampleCount: number;
  Minimum: number;
  Maximum: number;
}

interface Bucket extends Statistics {
  readonly unit: string;
  readonly second: number;
}

/** Data points, kept per second. As in CloudWatch, a metric is its name with exactly its dimensions. */
export class Metrics {
  private readonly series = new Map<string, Map<string, Bucket>>();

  add(namespace: string, name: string, dimensions: Dimensions, value: number, unit = 'Count', at = Date.now()): void {
    const key = keyOf(namespace, name, dimensions);
    const buckets = this.series.get(key) ?? new Map<string, Bucket>();
    this.series.set(key, buckets);
    const second = Math.floor(at / 1000);
    const point = { Sum: value, SampleCount: 1, Minimum: value, Maximum: value };
    const bucket = buckets.get(`${second} ${unit}`);
    buckets.set(`${second} ${unit}`, { ...(bucket ? merge(bucket, point) : point), second, unit });
  }

  clear(): void {
    this.series.clear();
  }

  /** The total since the runtime started. */
  sum(namespace: string, name: string, dimensions: Dimensions = {}): number {
    return this.since(0, namespace, name, dimensions)?.Sum ?? 0;
  }

  since(time: number, namespace: string, name: string, dimensions: Dimensions, unit?: string): Statistics | undefined {
    let total: Statistics | undefined;
    for (const bucket of this.series.get(keyOf(namespace, name, dimensions))?.values() ?? []) {
      if ((bucket.second + 1) * 1000 <= time || (unit && unit !== bucket.unit)) continue;
      total = total ? merge(total, bucket) : bucket;
    }
    return total;
  }
}

function keyOf(namespace: string, name: string, dimensions: Dimensions): string {
  return JSON.stringify([namespace, name, Object.entries(dimensions).sort(([a], [b]) => (a < b ? -1 : 1))]);
}

function merge(a: Statistics, b: Statistics): Statistics {
  return {
    Sum: a.Sum + b.Sum,
    SampleCount: a.SampleCount + b.SampleCount,
    Minimum: Math.min(a.Minimum, b.Minimum),
    Maximum: Math.max(a.Maximum, b.Maximum),
  };
}
