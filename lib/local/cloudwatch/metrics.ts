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
  private readonly series = new Map<string, Bucket[]>();

  add(namespace: string, name: string, dimensions: Dimensions, value: number, unit = 'Count', at = Date.now()): void {
    this.addTo(keyOf(namespace, name, dimensions), value, unit, at);
  }

  /** Adds 1 at each call. For a metric that counts every message, as it works out the key only once. */
  counter(namespace: string, name: string, dimensions: Dimensions): () => void {
    const key = keyOf(namespace, name, dimensions);
    return () => this.addTo(key, 1, 'Count', Date.now());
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
    for (const bucket of this.series.get(keyOf(namespace, name, dimensions)) ?? []) {
      if ((bucket.second + 1) * 1000 <= time || (unit && unit !== bucket.unit)) continue;
      total = total ? merge(total, bucket) : bucket;
    }
    return total && { ...total };
  }

  /** Points come nearly in order of time, so only the last bucket is tried. A second may then have several. */
  private addTo(key: string, value: number, unit: string, at: number): void {
    const buckets = this.series.get(key);
    const last = buckets?.at(-1);
    const second = Math.floor(at / 1000);
    const point = { Sum: value, SampleCount: 1, Minimum: value, Maximum: value };
    if (last?.second === second && last.unit === unit) Object.assign(last, merge(last, point));
    else if (buckets) buckets.push({ ...point, second, unit });
    else this.series.set(key, [{ ...point, second, unit }]);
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
