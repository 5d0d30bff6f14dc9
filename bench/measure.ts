export interface Result {
  readonly what: string;
  readonly value: number;
  readonly unit: string;
  readonly atLeast?: number;
  readonly atMost?: number;
}

const ROUNDS = 15;
const ROUND_MILLIS = 60;

export function cpuMillis(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Runs per CPU second of each job. They take turns, and the best round of each counts, so that noise hits all alike. */
export async function rates<K extends string>(jobs: Record<K, () => unknown>): Promise<Record<K, number>> {
  const best = {} as Record<K, number>;
  for (let round = 0; round < ROUNDS; round++) {
    for (const name of Object.keys(jobs) as K[]) {
      const start = cpuMillis();
      let runs = 0;
      // Asking for CPU time is a system call, so the clock says when to ask again.
      for (let left = ROUND_MILLIS; left > 0; left = ROUND_MILLIS - (cpuMillis() - start)) {
        for (const end = performance.now() + left; performance.now() < end; runs++) await jobs[name]();
      }
      best[name] = Math.max(best[name] ?? 0, (runs * 1000) / (cpuMillis() - start));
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
