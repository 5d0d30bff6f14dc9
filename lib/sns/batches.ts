import { LIMITS } from './limits';

/** Splits items, in order, into batches that SNS and SQS take. One that is too large by itself gets its own. */
export function splitBatches<T>(items: readonly T[], bytesOf: (item: T) => number, mostBytes: number): T[][] {
  const batches: T[][] = [];
  let bytes = 0;
  for (const item of items) {
    const size = bytesOf(item);
    const last = batches.at(-1);
    if (last && last.length < LIMITS.batchEntries && bytes + size <= mostBytes) {
      last.push(item);
      bytes += size;
    } else {
      batches.push([item]);
      bytes = size;
    }
  }
  return batches;
}
