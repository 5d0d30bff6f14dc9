import { type AgedStatus, occupiedQueues } from '../../operations/status/ages';
import { columns } from '../terminal/output';
import type { Shorten } from '../terminal/text';

export function ageLines(status: AgedStatus, short: Shorten): string[] {
  if (status.ageError) return [`The ages of the oldest messages were not read. ${status.ageError}`];
  const rows = occupiedQueues(status)
    .sort(([, a], [, b]) => (b.oldestSeconds ?? 0) - (a.oldestSeconds ?? 0))
    .map(([name, { oldestSeconds }]) => [
      name,
      oldestSeconds === undefined ? 'unknown' : `at least ${duration(oldestSeconds)}`,
    ]);
  return rows.length > 0 ? ['Age of the oldest message', ...short(columns(rows, '  '))] : [];
}

/** In its two largest units, rounded down. */
function duration(seconds: number): string {
  const counts = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const first = counts.findIndex((count, at) => count > 0 || at === 3);
  const parts = counts.map((count, at) => `${count}${'dhms'[at]}`);
  return parts.slice(first, first + 2).join(' ');
}
