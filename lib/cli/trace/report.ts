// A trace, for a person.

import { queueName } from '../../operations/trace/queues';
import type { Gap, Step, Trace } from '../../operations/trace/types';
import { append } from '../../util/collections';
import { counted, quote } from '../../util/text';
import { columns } from '../terminal/output';

const GAPS_OF_A_KIND = 5;

export function traceReport({ steps, gaps }: Trace): string[] {
  const rows = columns(steps.map((step) => [step.at, step.id, step.state, summaryOf(step)]));
  const story = steps.flatMap((step, at) => [rows[at] as string, ...detailsOf(step)]);
  return [...(steps.length > 0 ? [...story, '', ...whereNow(steps), ''] : []), 'Not looked at', ...gapLines(gaps)];
}

export function notFound({ id, looked: { archive, queues }, otherIds }: Trace): string {
  const places = [
    ...(archive ? [`${counted(archive.messages)} of the archive since ${archive.since}`] : []),
    `${counted(queues.messages)} in the unmatched, dead-letter and retired queues`,
  ];
  const others = otherIds.length > 0 ? ` Among their ids are ${otherIds.map(quote).join(', ')}.` : '';
  const search = archive ? ' To search by content, run find with name=value or body.PATH=value.' : '';
  return `${quote(id)} was not found. It read ${places.join(', and ')}.${others}${search}`;
}

function summaryOf({ destination, routes = [], queue }: Step): string {
  if (queue) return `in ${queueName({ ...queue, destination })}`;
  const by = routes.length > 0 ? `by route ${routes.join(', ')}` : '';
  return destination === undefined ? by : `to ${destination} ${by}`;
}

function detailsOf({ at, reason, error, errorCode, queue, publishedAt, doubt }: Step): string[] {
  const unrecorded = queue?.kind === 'dlq' && !reason ? 'none was recorded' : undefined;
  const rows = {
    published: publishedAt === at ? undefined : publishedAt,
    reason,
    error: error === undefined ? unrecorded : `${error}${errorCode ? ` (${errorCode})` : ''}`,
    'not certain': doubt,
  };
  return Object.entries(rows).flatMap(([name, text]) => (text === undefined ? [] : `    ${name}: ${text}`));
}

function whereNow(steps: readonly Step[]): string[] {
  const stuck = new Map<string, string[]>();
  for (const { id, queue, destination } of steps) if (queue) append(stuck, queueName({ ...queue, destination }), id);
  if (stuck.size === 0) return ['Now: in none of the unmatched, dead-letter and retired queues that were read.'];
  return [...stuck].map(([name, ids]) => `Now: ${ids.length === 1 ? ids[0] : counted(ids.length)} in ${name}.`);
}

function gapLines(gaps: readonly Gap[]): string[] {
  const byCode = new Map<string, string[]>();
  for (const { code, detail } of gaps) append(byCode, code, `  ${detail}`);
  return [...byCode.values()].flatMap((lines) => [
    ...lines.slice(0, GAPS_OF_A_KIND),
    ...(lines.length > GAPS_OF_A_KIND ? [`  ...and ${lines.length - GAPS_OF_A_KIND} more, which --json lists.`] : []),
  ]);
}
