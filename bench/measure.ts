export interface Result {
  readonly what: string;
  readonly value: number;
  readonly unit: string;
  readonly atLeast?: number;
  readonly atMost?: number;
}

const ROUNDS = 9;
const ROUND_MILLIS = 60;

/** Runs per second of each job. They take turns, and the best round of each counts, so that noise hits all alike. */
export async function rates<K extends string>(jobs: Record<K, () => unknown>): Promise<Record<K, number>> {
  const best = {} as Record<K, number>;
  for (let round = 0; round < ROUNDS; round++) {
    for (const name of Object.keys(jobs) as K[]) {
      const start = performance.now();
      let runs = 0;
      for (; performance.now() - start < ROUND_MILLIS; runs++) await jobs[name]();
      best[name] = Math.max(best[name] ?? 0, (runs * 1000) / (performance.now() - start));
    }
  }
  return best;
}

/** Whole numbers below a bound, the same ones in every run. */
export function seeded(seed: number): (bound: number) => number {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

export function times<T>(count: number, make: (at: number) => T): T[] {
  return Array.from({ length: count }, (_, at) => make(at));
}
