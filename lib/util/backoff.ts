/** Doubles with each attempt, from 1. The jitter keeps callers that failed together from coming back together. */
export function backoffMillis(attempt: number, first: number, max: number): number {
  return Math.min(max, first * 2 ** (attempt - 1)) * (0.5 + Math.random() / 2);
}
