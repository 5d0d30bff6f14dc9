// The unmatched queue for a person, and as routes to paste.

import type { Manifest } from '../../formats/directory';
import type { MessageSample, UnmatchedSummary } from '../../operations/queues/unmatched';
import { messageReader } from '../../routes/read-message';
import { readHeaderList } from '../../routes/read-table';
import { type Field, TABLE_LIMITS } from '../../routes/table';
import { counted, inLine, quote } from '../../util/text';
import { groupLines, unreachedLines } from '../terminal/scan-report';

export interface SuggestedRoute {
  readonly name: string;
  readonly when: Readonly<Record<string, string>>;
  readonly to: string;
}

/** Past these, it no longer fits a screen. */
const MAX_GROUPS = { withSamples: 6, alone: 15 };
const MAX_DESTINATION_LENGTH = 70;

export function unmatchedLines(summary: UnmatchedSummary, { headers }: Manifest, all: boolean): string[] {
  const { total, distinct, skipped, unreached, oldest, groups } = summary;
  const lifted = readHeaderList(headers).filter(({ source }) => source.kind !== 'attribute');
  const repeats = distinct < total ? ` with ${counted(distinct, 'distinct id')}` : '';
  return [
    `${counted(total, 'unmatched message')}${repeats}${oldest ? `, the oldest parked at ${oldest}:` : '.'}`,
    ...(all || groups.length <= MAX_GROUPS.withSamples
      ? groupLines(groups, ({ samples }) => samples.flatMap((sample) => sampleLines(sample, lifted)), Infinity)
      : summaryLines(groups)),
    ...(skipped > 0 ? [`${counted(skipped)} of other types.`] : []),
    ...unreachedLines(unreached),
  ];
}

function summaryLines(groups: UnmatchedSummary['groups']): string[] {
  const byReason = new Map<string, number>();
  for (const { reason, count } of groups) byReason.set(reason, (byReason.get(reason) ?? 0) + count);
  const rest = groups.slice(MAX_GROUPS.alone);
  const messages = rest.reduce((sum, { count }) => sum + count, 0);
  return [
    ...groupLines(groups.slice(0, MAX_GROUPS.alone)),
    ...(rest.length > 0 ? [`  ...and ${counted(messages)} in ${counted(rest.length, 'smaller group')}.`] : []),
    `By reason: ${inLine([...byReason].map(([reason, count]) => `${count} ${reason}`))}.`,
    '--all lists every group with samples, and --type one type.',
  ];
}

/** One for each type that lacks only a route, the commonest first. Each has a destination of its own. */
export function suggestedRoutes({ groups }: UnmatchedSummary, { typeHeader }: Manifest): SuggestedRoute[] {
  const [name, to] = [uniqueNamer(), uniqueNamer()];
  return groups.flatMap(({ type, reason }) => {
    if (!type || reason !== 'no-route') return [];
    const words = type.match(/[a-z\d]+/gi)?.join('-') ?? 'unnamed';
    return {
      name: name(`new ${type}`.slice(0, TABLE_LIMITS.routeNameLength - 10)),
      when: Object.fromEntries([[typeHeader, type]]),
      to: to(words.slice(0, MAX_DESTINATION_LENGTH)),
    };
  });
}

function uniqueNamer(): (wanted: string) => string {
  const taken = new Set<string>();
  return (wanted) => {
    let name = wanted;
    for (let count = 2; taken.has(name); count++) name = `${wanted}-${count}`;
    taken.add(name);
    return name;
  };
}

function sampleLines(sample: MessageSample, lifted: readonly Field[]): string[] {
  const { MessageId, Timestamp, MessageAttributes = {}, Message } = sample;
  const headers = Object.entries(MessageAttributes).map(([name, { Type, Value }]) =>
    Type === 'Number' ? `${name}=${Value}` : `${name}=${quote(Value)}${Type === 'String' ? '' : ` (${Type})`}`,
  );
  const { values } = messageReader(lifted)(sample);
  for (const { name } of lifted) if (name in values) headers.push(`${name}=${quote(values[name])}`);
  return [`      ${Timestamp}  ${MessageId}  ${headers.join(' ') || '(no attributes)'}`, `        ${quote(Message)}`];
}
