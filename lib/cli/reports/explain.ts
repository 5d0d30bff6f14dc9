import type { Correction, Failure, NearRoute } from '../../analysis/explain/near-routes';
import type { Explanation, Step } from '../../operations/explain/explanation';
import type { ExplainedParts } from '../../operations/explain/parts';
import type { SlipExplanation, Stop } from '../../operations/explain/slip';
import { MAX_STOPS } from '../../routes/slip';
import { inLine, printable, quote } from '../../util/text';
import { columns } from '../output';
import { count, describeMatch, indent, omittedNote, section } from './text';

const RESULTS = {
  matched: 'MATCHES',
  continued: 'MATCHES, and continues',
  tapped: 'takes a copy, which is not a match',
  'test-failed': 'no: its test returned false',
};

const SENDERS = { sns: 'SNS', function: 'the router Lambda' };

export function receiverLines({ receivers, path, parts }: Explanation, limit: number): string[] {
  const rows = receivers.slice(0, limit).map(({ name, kind, by }) => [name, `${kind}, from ${SENDERS[by]}`]);
  const fate = [
    path.parked !== null && 'It is kept in the unmatched queue.',
    path.dropped && 'It is dropped.',
    parts !== undefined && `It is split into ${count(parts.count, 'part')}.`,
  ].filter((sentence) => sentence !== false);
  if (receivers.length === 0) return [['Nobody that the router knows of gets it.', ...fate].join(' ')];
  const omitted = omittedNote(receivers.length - rows.length);
  return [`It goes to ${count(receivers.length, 'receiver')}:`, ...columns(rows, '  '), ...omitted, ...fate];
}

export function explainReport(explanation: Explanation, slip: SlipExplanation | undefined): string[] {
  const { headers, match, steps, nearest, omitted } = explanation;
  const given = Object.entries(headers).map(([name, value]) => `${name} ${quote(value)}`);
  const result = ({ result, failed }: Step): string =>
    result === 'failed' ? `no: ${failures(failed)}` : RESULTS[result];
  const tried = columns(steps.map((step) => [step.route, result(step)]));
  const near = columns(nearest.map((each) => [each.route, nearness(each)]));
  return [
    `A message with ${inLine(given) || 'no headers'} ${describeMatch(match)}.`,
    ...section('Routes, in order', indent(tried), omitted.steps),
    ...section('Path', indent(pathLines(explanation))),
    ...section('Parts', explanation.parts ? partLines(explanation.parts) : []),
    ...section('Nearest routes', indent(near)),
    ...slipReport(slip),
  ];
}

function pathLines({ match, path, parts }: Explanation): string[] {
  const wrong = path.sns.filter((name) => !match.to.includes(name));
  const { subscribers = [] } = path;
  const anyway = wrong.length > 0 ? ' anyway, because a filter policy matches' : '';
  return [
    path.filtersAttributes &&
      path.visibility === 'no' &&
      `SNS's filters${path.sns.length > 0 ? ' on attributes' : ''} cannot see it: it has no String or Number attribute, or one with a quote, a backslash or a control character.`,
    path.filtersAttributes &&
      path.visibility === 'unknown' &&
      "Unverified: SNS's filters may take an attribute with a labelled type for absent, or not see the message at all.",
    path.sns.length > 0 &&
      `SNS ${path.visibility === 'unknown' ? 'may deliver' : 'delivers'} it to ${inLine(path.sns)}${anyway}.`,
    path.visibility === 'unknown' &&
      wrong.length > 0 &&
      `The table does not name ${inLine(wrong)} for it. Send declared headers without a label.`,
    path.unverified.length > 0 && `Unverified: SNS's body filter may deliver it to ${inLine(path.unverified)}.`,
    subscribers.length > 0 && `SNS delivers it to ${inLine(subscribers)}, outside this router.`,
    path.function.length > 0 && `The router Lambda delivers it to ${inLine(path.function)}.`,
    path.parked !== null &&
      `The router Lambda keeps it in the unmatched queue, and counts it in Unroutable (${path.parked}).`,
    parts !== undefined && `The router Lambda publishes its ${count(parts.count, 'part')} to the topic.`,
    match.outcome === 'split' && !parts && 'To follow its parts, give a body that can be split, as with --body.',
    path.dropped && 'The router Lambda drops it, and counts it in Dropped.',
    match.outcome === 'external' && 'A subscription outside this router handles it.',
    path.lostWithoutNet && 'With safetyNet: false the router Lambda might never see it.',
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

function partLines({ count: total, listed }: ExplainedParts, parent = ''): string[] {
  const lines = listed.flatMap(({ index, match, path, parts }) => {
    const by = [path.sns.length > 0 && 'SNS', path.function.length > 0 && 'the router Lambda']
      .filter(Boolean)
      .join(' and ');
    const parked = path.parked === null ? '' : ` It is parked (${path.parked}).`;
    const name = `${parent}#${index}`;
    const line = `  ${name} ${describeMatch(match)}${by && `, by ${by}`}.${parked}`;
    return parts ? [`${line} It has ${count(parts.count, 'part')}.`, ...partLines(parts, name)] : line;
  });
  return [...lines, ...omittedNote(total - listed.length)];
}

function slipReport(slip: SlipExplanation | undefined): string[] {
  if (!slip) return [];
  const { stops, unvisited, tooLong } = slip;
  const rows = stops.map((each, at) => [`${at + 1}. ${printable(each.stop)}`, fateAt(each)]);
  return section('Stops, if each step forwards it unchanged', [
    ...columns(rows, '  '),
    ...indent(tooLong ? [`forward refuses it there: a slip may have ${MAX_STOPS} stops.`] : []),
    ...indent(unvisited.length > 0 ? [`It never reaches ${inLine(unvisited.map(printable))}.`] : []),
  ]);
}

function fateAt({ stop, reached, match, path }: Stop): string {
  if (path.parked !== null) return `is parked (${path.parked})`;
  if (!reached) return `misses this stop, and ${describeMatch(match)}`;
  return `${describeMatch(match)}, by ${path.function.includes(stop) ? 'the router Lambda' : 'SNS'}`;
}
