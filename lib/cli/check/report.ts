// The findings of `check` for a person: how the table compiles, then what to look at, and last the summary.

import type { Findings, PolicyUse } from '../../analysis/check/check';
import type { ArchiveCost, Cost, CostRange, FixedCost } from '../../analysis/check/cost';
import type { Evidence } from '../../analysis/check/evidence';
import type { Compilation } from '../../compiler/compilation';
import { FILTER_LIMITS } from '../../filter/limits';
import { describeMatch } from '../../operations/explain/sentences';
import { counted, printable, quote } from '../../util/text';
import { formatHeaderArguments } from '../options/header-arguments';
import { columns } from '../terminal/output';
import { indent, NO_SAMPLE, section } from '../terminal/text';
import type { CheckResult } from './verdict';

const HANDLERS = { native: 'SNS', 'partly-native': 'SNS and Lambda', function: 'Lambda', dead: 'never matches' };
const SCOPES = { MessageAttributes: 'attributes', MessageBody: 'body' };
const COST_TITLE = 'Dollars per million messages, from full batches to single ones (us-east-1 list prices)';

export function checkReport(findings: CheckResult, { table, reaches }: Compilation): string[] {
  const { counts, omitted } = findings;
  const withSamples = <T extends Evidence>(items: readonly T[], title: (item: T) => string): string[] =>
    items.flatMap((item) => [`  ${title(item)}`, example(item)]);
  const example = ({ sample, match }: Evidence): string =>
    `    ${sample && match ? `${formatHeaderArguments(sample, table.headers)} ${describeMatch(match)}` : NO_SAMPLE}`;
  const overlaps = withSamples(findings.overlaps, ({ takenBy, route }) => `${quote(takenBy)} before ${quote(route)}`);
  const values = withSamples(
    findings.unmatchedValues,
    ({ header, value, always }) => `${header} ${quote(value)}${always ? '' : ', depending on the other headers'}`,
  );
  const absent = withSamples(
    findings.absentHeaders,
    ({ route, header }) => `${quote(route)} does not take a message without ${header}`,
  );
  // What is certain is among the refusals.
  const isWarning = (finding: object): boolean => !('certain' in finding && finding.certain);
  const warnings = (list: 'soleMatches' | 'slipOverlaps' | 'tapOverlaps' | 'externalOverlaps'): string[] =>
    withSamples([...findings[list]].filter(isWarning), ({ warning }) => warning);
  const sentences = (list: 'headerWarnings' | 'splitWarnings' | 'blanketDrops'): string[] =>
    indent([...findings[list]].filter(isWarning).map(({ warning }) => warning));
  const dead = findings.dead.flatMap((each) => [
    `  ${quote(each.route)}: ${each.why}`,
    ...(each.sample ? [example(each)] : []),
  ]);

  // Behind a test, or where the sets are only bounds, samples are found by luck, and having none says nothing.
  const inconclusive = new Set(reaches.flatMap(({ rule, exact }) => (rule.test || !exact ? rule.name : [])));
  const unreached = findings.routes
    .filter(({ route, path, sample }) => !sample && path !== 'dead' && !inconclusive.has(route))
    .map(({ route }) => quote(route));
  return [
    `${counted(counts.routes, 'route')} to ${counted(counts.destinations, 'destination')}: ${counts.native} by SNS, ${counts['partly-native']} by both, ${counts.function} by the router Lambda, ${counts.dead} dead.`,
    ...section('Routes', routeLines(findings), omitted.routes),
    ...section('Filter policies', policyLines(findings), omitted.policies),
    ...section(COST_TITLE, [
      ...costLines(findings.cost),
      `  Counting the traffic adds ${range(findings.countingCost)}.`,
      archiveLine(findings.archiveCost),
    ]),
    ...section('Dollars a month with no traffic, with default props', fixedCostLines(findings.fixedCost)),
    ...section('Overlaps, which the earlier route wins', overlaps, omitted.overlaps),
    ...section('Known values that match nothing', values, omitted.unmatchedValues),
    ...section('Headers under "not", which fails where the header is absent', absent, omitted.absentHeaders),
    ...section('Warning: headers that may never match', sentences('headerWarnings'), omitted.headerWarnings),
    ...section('Warning: splits', sentences('splitWarnings'), omitted.splitWarnings),
    ...section('Warning: drops that hide unmatched messages', sentences('blanketDrops'), omitted.blanketDrops),
    ...section('Warning: routes that hide unmatched messages', warnings('soleMatches'), omitted.soleMatches),
    ...section(
      'Warning: external routes that take from later ones',
      warnings('externalOverlaps'),
      omitted.externalOverlaps,
    ),
    ...section("Warning: routes that take a slip's messages", warnings('slipOverlaps'), omitted.slipOverlaps),
    ...section("Warning: routes that take a tap's messages", warnings('tapOverlaps'), omitted.tapOverlaps),
    ...section('Routes that may be dead, as no message was found that reaches them', indent(unreached)),
    ...section('Notes', indent(findings.notes)),
    ...section('Routes that can never match', dead, omitted.dead),
    ...section('Failed examples', indent(findings.failedExamples), omitted.failedExamples),
    ...section(
      'Why synth would refuse the table',
      indent(findings.refusals.map(({ message }) => message)),
      omitted.refusals,
    ),
    '',
    summary(findings),
  ];
}

function routeLines({ routes }: Findings): string[] {
  const rows = routes.flatMap(({ route, path, why, fix, description }) => [
    [route, HANDLERS[path], why],
    ...(description ? [['', '', `Description: ${printable(description)}`]] : []),
    ...(fix ? [['', '', `To make it native: ${fix}`]] : []),
  ]);
  return columns(rows, '  ');
}

function policyLines({ policies, fallback }: Findings): string[] {
  const hasScopes = policies.some(({ scope }) => scope === 'MessageBody');
  const row = (name: string, { policy, scope, keys, combinations, wildcardPoints, bytes }: PolicyUse): string[] =>
    policy
      ? [
          name,
          `${keys}/${FILTER_LIMITS.policyKeys}`,
          `${combinations}/${FILTER_LIMITS.policyCombinations}`,
          `${wildcardPoints}/${FILTER_LIMITS.wildcardPoints}`,
          `${bytes}/${FILTER_LIMITS.policyBytes}`,
          ...(hasScopes ? [keys === 0 ? 'no filter' : SCOPES[scope]] : []),
        ]
      : [name, 'none'];
  const heading = ['', 'keys', 'combinations', 'wildcard points', 'bytes', ...(hasScopes ? ['scope'] : [])];
  const rows = policies.map((use) => row(use.destination, use));
  return columns([heading, ...rows, row('(fallback, safety net off)', fallback)], '  ');
}

function range({ busy, quiet }: CostRange): string {
  return [...new Set([busy, quiet])].map((each) => each.toFixed(2)).join(' to ');
}

function archiveLine({ writes, storagePerMonth, messageKb }: ArchiveCost): string {
  return `  An archive adds ${range(writes)}, and up to ${storagePerMonth.toFixed(2)} a month to keep messages of ${messageKb} KB.`;
}

function fixedCostLines(cost: FixedCost): string[] {
  const { total, alarms, alarmMetrics, dashboard, driftCheck, polling, withoutDeadLetterExpiry } = cost;
  return indent([
    `${total.toFixed(2)}: alarms on ${alarmMetrics} metrics ${alarms.toFixed(2)}, dashboard ${dashboard.toFixed(2)}, drift check ${driftCheck.toFixed(2)}, polling ${polling.toFixed(2)}.`,
    `${withoutDeadLetterExpiry.toFixed(2)} with alarms: { deadLetterExpiry: false }.`,
  ]);
}

function costLines(cost: Cost | null): string[] {
  if (!cost) return ['  Not estimated for a FIFO router, whose prices depend on the size of the messages.'];
  const row = (label: string, by: 'bySns' | 'byFunction'): string[] => [
    label,
    range(cost.withNet[by]),
    range(cost.withoutNet[by]),
  ];
  const heading = ['', 'with the safety net', 'without'];
  const { bodyFilters: body, unfilteredFallback } = cost;
  const remarks = [
    `Publishing in batches of ten saves ${cost.batchedPublishSaving.toFixed(2)}.`,
    body &&
      `Each figure includes ${body.dollars.toFixed(2)} for ${counted(body.subscriptions, 'body filter')} on messages of ${body.messageKb} KB (--message-kb).`,
    body &&
      `With bodyFilters: false the router Lambda delivers their messages, for ${range(body.byFunctionInstead)} in all.`,
    cost.splits &&
      'A message that is split costs about the second row, and each of its parts costs as a message of its own.',
    unfilteredFallback &&
      'safetyNet: false saves nothing: with a body or subject header, the fallback keeps no filter.',
  ].filter((remark) => remark !== undefined);
  return [
    ...columns([heading, row('delivered by SNS', 'bySns'), row('by the router Lambda', 'byFunction')], '  '),
    ...indent(remarks),
  ];
}

function summary({ verdict, refusals, uncompared, counts, failedExamples, omitted }: CheckResult): string {
  const failed = failedExamples.length + (omitted.failedExamples ?? 0);
  const examples =
    counts.examples === 0
      ? 'no examples to run'
      : `${counts.examples - failed} of ${counted(counts.examples, 'example')} passed`;
  const parts = [counted(counts.dead, 'dead route'), examples];
  if (uncompared > 0) parts.push(`${counted(uncompared, 'route')} not compared`);
  if (refusals.length > 0) parts.push('synth would refuse the table');
  return `${verdict.toUpperCase()}: ${parts.join(', ')}.`;
}
