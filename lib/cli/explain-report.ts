import type { Correction, Failure, NearRoute } from '../analysis/explain/near-routes';
import { quote } from '../util/text';
import type { Explanation, Step } from './explanation';
import { cutShort, fateOf, inLine, section } from './offline';
import { columns } from './output';

const RESULTS = {
  matched: 'MATCHES',
  continued: 'MATCHES, and continues',
  'test-failed': 'no: its test returned false',
};

export function explainReport(explanation: Explanation): string[] {
  const { headers, match, steps, nearest, omitted } = explanation;
  const given = Object.entries(headers).map(([name, value]) => `${name} ${quote(value)}`);
  const result = ({ result, failed }: Step): string =>
    result === 'failed' ? `no: ${failures(failed)}` : RESULTS[result];
  return [
    `A message with ${inLine(given) || 'no headers'} ${fateOf(match)}.`,
    ...section('Routes, in order', [
      ...columns(
        steps.map((step) => [step.route, result(step)]),
        '  ',
      ),
      ...cutShort(omitted.steps),
    ]),
    ...section(
      'Path',
      pathLines(explanation).map((line) => `  ${line}`),
    ),
    ...section(
      'Nearest routes',
      columns(
        nearest.map((near) => [near.route, nearness(near)]),
        '  ',
      ),
    ),
  ];
}

function pathLines({ match, path }: Explanation): string[] {
  const stray = match.outcome === 'unmatched' ? ' all the same, as a filter policy matches' : '';
  return [
    !path.visible &&
      "SNS's filters may not see it: it has no String or Number attribute, or one with a quote, a backslash, a control character or a custom type.",
    path.sns.length > 0 && `SNS delivers it to ${inLine(path.sns)}${stray}.`,
    path.function.length > 0 && `The function delivers it to ${inLine(path.function)}.`,
    path.parked !== null &&
      `The function keeps it in the unmatched queue, and counts it in Unroutable (${path.parked}).`,
    match.outcome === 'dropped' && 'The function drops it, and counts it in Dropped.',
    match.outcome === 'external' && 'A subscription outside this router handles it.',
    path.lostWithoutNet && 'With safetyNet: false the function might never see it.',
  ].filter((line) => line !== false);
}

function failures(failed: readonly Failure[]): string {
  const failure = ({ header, condition, actual }: Failure): string =>
    `${header} is ${actual === null ? 'absent' : quote(actual)}, and it needs ${quote(condition)}`;
  return failed.map(failure).join('; ');
}

function nearness({ corrections, failed }: NearRoute): string {
  return corrections.length > 0 ? `would match with ${corrections.map(correction).join(' and ')}` : failures(failed);
}

function correction({ kind, header, given, value }: Correction): string {
  const cause = {
    'letter-case': 'the letter case differs',
    spaces: 'without the spaces around it',
    typo: 'a typo?',
    'data-type': `sent as a ${typeof value === 'number' ? 'Number' : 'String'} attribute`,
    'header-name': `the message calls it ${quote(given)}`,
  }[kind];
  return `${header} ${quote(value)} (${cause})`;
}
