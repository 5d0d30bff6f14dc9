/** Grows with each attempt, from 1. Jitter takes up to that share off, so callers that failed together spread out. */
export function backoffMillis(attempt: number, first: number, max: number, factor = 2, jitter = 0.5): number {
  return Math.min(max, first * factor ** (attempt - 1)) * (1 - jitter * Math.random());
}
