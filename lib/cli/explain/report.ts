import type { Explained, ExplainedParts, Explanation, SlipExplanation } from '../../operations/explain/explanation';
import { describeMatch, nearnessText, stepText, stopText } from '../../operations/explain/sentences';
import { MAX_STOPS } from '../../routes/slip';
import { counted, inLine, printable, quote } from '../../util/text';
import { columns } from '../terminal/output';
import { indent, omittedNote, section } from '../terminal/text';

const SENDERS = { sns: 'SNS', function: 'the router Lambda' };

export function receiverLines({ receivers, path, parts }: Explanation, limit: number): string[] {
  const rows = receivers.slice(0, limit).map(({ name, kind, by }) => [name, `${kind}, from ${SENDERS[by]}`]);
  const fate = [
    path.parked !== null && 'It is kept in the unmatched queue.',
    path.dropped && 'It is dropped.',
    parts !== undefined && `It is split into ${counted(parts.count, 'part')}.`,
  ].filter((sentence) => sentence !== false);
  if (receivers.length === 0) return [['Nobody that the router knows of gets it.', ...fate].join(' ')];
  const omitted = omittedNote(receivers.length - rows.length);
  return [`It goes to ${counted(receivers.length, 'receiver')}:`, ...columns(rows, '  '), ...omitted, ...fate];
}

export function explainReport(explanation: Explained): string[] {
  const { headers, match, steps, nearest, omitted, slip } = explanation;
  const given = Object.entries(headers).map(([name, value]) => `${name} ${quote(value)}`);
  const tried = columns(steps.map((step) => [step.route, stepText(step)]));
  const near = columns(nearest.map((each) => [each.route, nearnessText(each)]));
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
    parts !== undefined && `The router Lambda publishes its ${counted(parts.count, 'part')} to the topic.`,
    match.outcome === 'split' && !parts && 'To follow its parts, give a body that can be split, as with --body.',
    path.dropped && 'The router Lambda drops it, and counts it in Dropped.',
    match.outcome === 'external' && 'A subscription outside this router handles it.',
    path.lostWithoutNet && 'With safetyNet: false the router Lambda might never see it.',
  ].filter((line) => line !== false);
}

function partLines({ count: total, listed }: ExplainedParts, parent = ''): string[] {
  const lines = listed.flatMap(({ index, match, path, parts }) => {
    const by = [path.sns.length > 0 && 'SNS', path.function.length > 0 && 'the router Lambda']
      .filter(Boolean)
      .join(' and ');
    const parked = path.parked === null ? '' : ` It is parked (${path.parked}).`;
    const name = `${parent}#${index}`;
    const line = `  ${name} ${describeMatch(match)}${by && `, by ${by}`}.${parked}`;
    return parts ? [`${line} It has ${counted(parts.count, 'part')}.`, ...partLines(parts, name)] : line;
  });
  return [...lines, ...omittedNote(total - listed.length)];
}

function slipReport(slip: SlipExplanation | undefined): string[] {
  if (!slip) return [];
  const { stops, unvisited, tooLong } = slip;
  const rows = stops.map((each, at) => [`${at + 1}. ${printable(each.stop)}`, stopText(each)]);
  return section('Stops, if each step forwards it unchanged', [
    ...columns(rows, '  '),
    ...indent(tooLong ? [`forward refuses it there: a slip may have ${MAX_STOPS} stops.`] : []),
    ...indent(unvisited.length > 0 ? [`It never reaches ${inLine(unvisited.map(printable))}.`] : []),
  ]);
}
