// The findings of `check` for a person: how the table compiles, then what to look at, and last the verdict.

import type { Findings, PolicyUse } from '../analysis/check/check';
import type { Cost, CostRange } from '../analysis/check/cost';
import type { Evidence } from '../analysis/check/survey';
import type { Compilation } from '../compiler/compilation';
import { FILTER_LIMITS } from '../filter/limits';
import { quote } from '../util/text';
import { formatHeaderArguments } from './header-arguments';
import { count, cutShort, fateOf, section } from './offline';
import { columns } from './output';

const HANDLERS = { native: 'SNS', 'partly-native': 'SNS and function', function: 'function', dead: 'never matches' };

export function checkReport(findings: Findings, { table, reaches }: Compilation): string[] {
  const { counts, omitted } = findings;
  const example = ({ sample, match }: Evidence): string =>
    sample && match
      ? `    ${formatHeaderArguments(sample, table.headers)} ${fateOf(match)}`
      : '    No sample was found, so there may be no such message.';
  const list = (title: string, name: keyof Findings, lines: readonly string[]): string[] =>
    section(title, [...lines, ...cutShort(omitted[name])]);

  // Behind a test, or where the sets are only bounds, samples are found by luck, and having none says nothing.
  const excused = new Set(reaches.flatMap(({ rule, exact }) => (rule.test || !exact ? rule.name : [])));
  const unreached = findings.routes.filter(
    ({ route, path, sample }) => !sample && path !== 'dead' && !excused.has(route),
  );
  return [
    `${count(counts.routes, 'route')} to ${count(counts.destinations, 'destination')}: ${counts.native} by SNS, ${counts['partly-native']} by both, ${counts.function} by the function, ${counts.dead} dead.`,
    ...list('Routes', 'routes', routeLines(findings)),
    ...list('Filter policies', 'policies', policyLines(findings)),
    ...section(
      'Dollars per million messages, from full batches to single ones (us-east-1 list prices)',
      costLines(findings.cost),
    ),
    ...list(
      'Overlaps, which the earlier route wins',
      'overlaps',
      findings.overlaps.flatMap((each) => [`  ${quote(each.takenBy)} before ${quote(each.route)}`, example(each)]),
    ),
    ...list(
      'Known values that match nothing',
      'unmatchedValues',
      findings.unmatchedValues.flatMap((each) => [
        `  ${each.header} ${quote(each.value)}${each.always ? '' : ', depending on the other headers'}`,
        example(each),
      ]),
    ),
    ...list(
      'Headers under "not", which fails where the header is absent',
      'absentHeaders',
      findings.absentHeaders.flatMap((each) => [
        `  ${quote(each.route)} does not take a message without ${each.header}`,
        example(each),
      ]),
    ),
    ...section(
      'Routes that may be dead, as no message was found that reaches them',
      unreached.map(({ route }) => `  ${quote(route)}`),
    ),
    ...section(
      'Notes',
      findings.notes.map((note) => `  ${note}`),
    ),
    ...list(
      'Routes that can never match',
      'dead',
      findings.dead.flatMap((each) => [`  ${quote(each.route)}: ${each.why}`, ...(each.sample ? [example(each)] : [])]),
    ),
    ...list(
      'Failed examples',
      'failedExamples',
      findings.failedExamples.map((text) => `  ${text}`),
    ),
    '',
    verdict(findings),
  ];
}

function routeLines({ routes }: Findings): string[] {
  const rows = routes.flatMap(({ route, path, why, fix }) => [
    [route, HANDLERS[path], why],
    ...(fix ? [['', '', `To make it native: ${fix}`]] : []),
  ]);
  return columns(rows, '  ');
}

function policyLines({ policies, fallback }: Findings): string[] {
  const row = (name: string, { policy, keys, combinations, wildcardPoints, bytes }: PolicyUse): string[] =>
    policy
      ? [
          name,
          `${keys}/${FILTER_LIMITS.policyKeys}`,
          `${combinations}/${FILTER_LIMITS.policyCombinations}`,
          `${wildcardPoints}/${FILTER_LIMITS.wildcardPoints}`,
          `${bytes}/${FILTER_LIMITS.policyBytes}`,
        ]
      : [name, 'none'];
  const heading = ['', 'keys', 'combinations', 'wildcard points', 'bytes'];
  return columns(
    [heading, ...policies.map((use) => row(use.destination, use)), row('(fallback, net off)', fallback)],
    '  ',
  );
}

function costLines(cost: Cost | null): string[] {
  if (!cost) return ['  Not estimated for a FIFO router, whose prices depend on the size of the messages.'];
  const range = ({ busy, quiet }: CostRange): string =>
    [...new Set([busy, quiet])].map((each) => each.toFixed(2)).join(' to ');
  const row = (label: string, by: 'bySns' | 'byFunction'): string[] => [
    label,
    range(cost.withNet[by]),
    range(cost.withoutNet[by]),
  ];
  return columns(
    [['', 'with the net', 'without'], row('delivered by SNS', 'bySns'), row('by the function', 'byFunction')],
    '  ',
  );
}

function verdict({ ok, counts, failedExamples, omitted }: Findings): string {
  const failed = failedExamples.length + (omitted.failedExamples ?? 0);
  const examples =
    counts.examples === 0
      ? 'no examples to run'
      : `${counts.examples - failed} of ${count(counts.examples, 'example')} passed`;
  return `${ok ? 'OK' : 'FAILED'}: ${count(counts.dead, 'dead route')}, ${examples}.`;
}
