import type { Command } from 'commander';
import { type Audit, auditSubscriptions } from '../../analysis/audit/audit';
import { subscriptionsIn } from '../../analysis/audit/template-subscriptions';
import { context } from '../context';
import { formatHeaderArguments } from '../header-arguments';
import { count, cutShort, inLine, JSON_HELP, limitOption, type OfflineOptions, printLines, section } from '../offline';
import { EXIT, printJson } from '../output';
import { readTemplates } from '../templates';

export function register(program: Command): void {
  program
    .command('audit')
    .description(
      "judge anyone's SNS subscriptions; exit 1 for a policy that SNS would refuse, or a message that nobody gets",
    )
    .argument('<path>', 'a CloudFormation or SAM template in JSON or YAML, or a cdk.out folder')
    .addOption(limitOption())
    .option('--json', JSON_HELP)
    .addHelpText('after', '\nExample:\n  cdk synth --quiet && sns-router audit cdk.out')
    .action(audit);
}

function audit(path: string, options: OfflineOptions): void {
  const { subscriptions, unread } = subscriptionsIn(readTemplates(path));
  const found = auditSubscriptions(subscriptions, unread, options.limit);
  if (options.json) printJson(found);
  else printLines(report(found));
  context().exitCode = found.ok ? EXIT.fine : EXIT.findings;
}

function report({ ok, counts, refused, overlaps, gaps, unfiltered, unjudged, omitted }: Audit): string[] {
  const list = (title: string, name: keyof Audit, lines: readonly string[]): string[] =>
    section(title, [...lines, ...cutShort(omitted[name])]);
  const total = (name: keyof Audit, items: readonly unknown[]): number => items.length + (omitted[name] ?? 0);
  return [
    `${count(counts.subscriptions, 'subscription')} to ${count(counts.topics, 'topic')}. Any that are declared elsewhere are not seen.`,
    ...list(
      'SNS would refuse',
      'refused',
      refused.flatMap(({ subscription, problems }) => [
        `  ${subscription}`,
        ...problems.map((problem) => `    ${problem}`),
      ]),
    ),
    ...list(
      'Overlaps: both get the message',
      'overlaps',
      overlaps.flatMap(({ subscriptions, sample }) => [
        `  ${subscriptions.join(' and ')}`,
        `    ${sample ? formatHeaderArguments(sample) : 'No sample was found, so there may be no such message.'}`,
      ]),
    ),
    ...list(
      'Messages that nobody gets',
      'gaps',
      gaps.flatMap(({ topic, samples, unless }) => [
        `  On ${topic}${unless.length > 0 ? `, unless one that was not judged does (${inLine(unless)})` : ''}`,
        ...samples.map((sample) => `    ${formatHeaderArguments(sample)}`),
      ]),
    ),
    ...list(
      'No filter: these get every message',
      'unfiltered',
      unfiltered.map((name) => `  ${name}`),
    ),
    ...list(
      'Not judged',
      'unjudged',
      unjudged.map(({ name, why }) => `  ${name}: ${why}`),
    ),
    '',
    `${ok ? 'OK' : 'FAILED'}: ${total('refused', refused)} refused, ${count(total('overlaps', overlaps), 'overlap')}, ${count(total('gaps', gaps), 'topic')} with gaps, ${total('unjudged', unjudged)} not judged.`,
  ];
}
