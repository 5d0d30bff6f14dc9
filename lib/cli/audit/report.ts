import type { Audit } from '../../analysis/audit/audit';
import { counted, inLine } from '../../util/text';
import { formatMessageArguments } from '../options/message-arguments';
import { indent, NO_SAMPLE, section } from '../terminal/text';

export function auditReport(audit: Audit, live = false): string[] {
  const { ok, complete, counts, mistakes, refused, overlaps, gaps, unfiltered, unjudged, omitted } = audit;
  const verdict = ok ? (complete ? 'OK' : 'INCOMPLETE') : 'FAILED';
  const total = (name: keyof Audit, items: readonly unknown[]): number => items.length + (omitted[name] ?? 0);
  const mistaken = mistakes.flatMap(({ name, problems }) => [name, ...indent(problems)]);
  const wrong = total('mistakes', mistakes);
  const refusals = refused.flatMap(({ subscription, problems }) => [subscription, ...indent(problems)]);
  const pairs = overlaps.flatMap(({ subscriptions, sample }) => [
    subscriptions.join(' and '),
    `  ${sample ? formatMessageArguments(sample) : NO_SAMPLE}`,
  ]);
  const lost = gaps.flatMap(({ topic, samples, unless }) => [
    `On ${topic}${unless.length > 0 ? `, unless one of these gets them: ${inLine(unless)}` : ''}`,
    ...indent(samples.map((sample) => formatMessageArguments(sample))),
  ]);
  return [
    `${counted(counts.subscriptions, 'subscription')} to ${counted(counts.topics, 'topic')}.${live ? '' : ' Any that are declared elsewhere are not seen.'}`,
    ...section('Mistakes in the template', indent(mistaken), omitted.mistakes),
    ...section('SNS would refuse', indent(refusals), omitted.refused),
    ...section('Overlaps: both get the message', indent(pairs), omitted.overlaps),
    ...section('Messages that nobody gets', indent(lost), omitted.gaps),
    ...section('No filter: these get every message', indent(unfiltered), omitted.unfiltered),
    ...section('Not judged', indent(unjudged.map(({ name, why }) => `${name}: ${why}`)), omitted.unjudged),
    '',
    `${verdict}: ${wrong > 0 ? `${wrong} with mistakes, ` : ''}${total('refused', refused)} refused, ${counted(total('overlaps', overlaps), 'overlap')}, ${counted(total('gaps', gaps), 'topic')} with gaps, ${total('unjudged', unjudged)} not judged.`,
  ];
}
