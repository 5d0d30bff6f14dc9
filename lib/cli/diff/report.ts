// A difference of tables or of stacks, as Markdown that also reads well in a terminal.
// Users' text appears only in code spans.

import type { Difference } from '../../analysis/diff/diff';
import { code } from '../../analysis/diff/markdown';
import type { Move } from '../../analysis/diff/moves';
import type { Risk } from '../../analysis/diff/settling';
import type { Departure } from '../../analysis/diff/stack/effects';
import type { Sample } from '../../analysis/samples/sample';
import type { StackDifference } from '../../operations/diff/stack-diff';
import type { TrafficDifference } from '../../operations/diff/traffic';
import { describeMatch } from '../../operations/explain/sentences';
import type { Field } from '../../routes/table';
import { grouped, inLine } from '../../util/text';
import { formatMessageArguments } from '../options/message-arguments';
import { omittedNote } from '../terminal/text';

const SETTLING = 'Until the change has settled, such a message may reach its old queue as well.';

export function diffReport(difference: Difference, declared: readonly Field[]): string[] {
  const { moves, omitted } = difference;
  const shown = (sample: Sample): string => code(formatMessageArguments(sample, declared));
  const places = (names: readonly string[]): string => inLine(names.map(code));

  const moveLines = ({ leaves, reaches, sample, before, after }: Move): string[] => {
    const title =
      leaves.length > 0 && reaches.length > 0
        ? `From ${places(leaves)} to ${places(reaches)}`
        : leaves.length > 0
          ? `No longer to ${places(leaves)}`
          : `Also to ${places(reaches)}`;
    if (!sample || !before || !after)
      return [`- ${title}, possibly: patterns or tests differ, but no sample was found.`];
    return [
      `- ${title}, such as ${shown(sample)}`,
      `  - Before: it ${describeMatch(before, code)}.`,
      `  - After: it ${describeMatch(after, code)}.`,
    ];
  };
  const names = (
    label: string,
    list: keyof Difference & `${'queues' | 'routes' | 'splits'}${string}`,
    advice = '',
  ): string[] => {
    const more = omitted[list] ? ` and ${omitted[list]} more` : '';
    return difference[list].length > 0 ? [`- ${label}: ${difference[list].map(code).join(', ')}${more}${advice}`] : [];
  };
  const risks = (list: 'repeated' | 'lostWithoutNet'): string[] => [
    ...difference[list].map(
      ({ destination, sample }: Risk) =>
        `- ${code(destination)}, ${sample ? `such as ${shown(sample)}` : 'possibly: no sample was found'}`,
    ),
    ...omittedNote(omitted[list], '- '),
  ];

  const notes = difference.notes.map((note) => `- ${note}`);
  const verdict = moves.some(({ sample }) => sample)
    ? 'Messages change'
    : difference.moved
      ? 'Messages may change'
      : 'No message changes';
  return [
    `### ${verdict} destination`,
    ...section(
      'This takes more than one deploy',
      difference.warnings.map((warning) => `- ${warning}`),
    ),
    ...(difference.warnings.length > 0 && moves.length > 0 ? ['', '#### Messages that move'] : []),
    ...(moves.length > 0 ? ['', ...moves.flatMap(moveLines), '', SETTLING] : []),
    ...section('Routes and queues', [
      ...names('Routes added', 'routesAdded'),
      ...names('Routes changed', 'routesChanged'),
      ...names('Splits that give other parts', 'splitsChanged', '. Run `explain` to see where the parts go.'),
      ...names('Routes removed', 'routesRemoved'),
      ...names('Queues added', 'queuesAdded'),
      ...names('Queues removed', 'queuesRemoved', '. `redrive --retired` moves what they still hold.'),
    ]),
    ...section('Filter policies that change scope', [
      ...difference.scopeChanges.map(
        ({ destination, before, after }) => `- ${code(destination)}: from ${before} to ${after}`,
      ),
      ...omittedNote(omitted.scopeChanges, '- '),
    ]),
    ...section('While it settles, these queues may get a message twice', risks('repeated')),
    ...section('With `safetyNet: false`, these queues may miss a message while it settles', risks('lostWithoutNet')),
    ...section('Notes', notes),
  ];
}

export function trafficReport(traffic: TrafficDifference | undefined, max: number): string[] {
  if (!traffic) return [];
  const { messages, moved, notes } = traffic;
  const total = moved.reduce((sum, { count }) => sum + count, 0);
  const lines = moved.slice(0, max).map(({ from, to, count, sample }) => {
    return `- ${grouped(count)} from ${inLine(from.map(code))} to ${inLine(to.map(code))}, such as ${code(sample)}`;
  });
  return section('Real traffic', [
    messages === 0
      ? 'The archive holds no message of that time.'
      : `${grouped(total)} of ${grouped(messages)} archived messages would move.`,
    ...(lines.length > 0 ? ['', ...lines, ...omittedNote(moved.length - lines.length, '- ')] : []),
    ...notes.flatMap((note) => ['', note]),
  ]);
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', `#### ${title}`, '', ...lines] : [];
}

export function stackDiffJson({ routers, ...rest }: StackDifference): object {
  return { ...rest, routers: routers.map(({ router, difference, traffic }) => ({ router, ...difference, traffic })) };
}

export function stackDiffReport(result: StackDifference, max: number): string[] {
  const { stack, oneDeploy, obstacles, steps, queuesLeaving, routers, notes } = result;
  const items = (lines: readonly string[]): string[] => lines.map((line) => `- ${line}`);
  return [
    `## ${code(stack)} ${oneDeploy ? 'can take this change in one deploy' : 'cannot safely take this change in one deploy'}`,
    ...section('Why', items(obstacles.map(({ why }) => why))),
    ...section(
      'Steps',
      steps.map((step, at) => `${at + 1}. ${step}`),
    ),
    ...(steps.some((step) => step.includes('old app')) ? ['', 'The old app is the code that is deployed now.'] : []),
    ...section('Queues that leave the stack', [
      ...items(queuesLeaving.slice(0, max).map(departureLine)),
      ...omittedNote(Math.max(0, queuesLeaving.length - max), '- '),
    ]),
    ...(queuesLeaving.some(({ retained }) => retained)
      ? ['', "After the deploy, `sns-router redrive --retired` moves what a router's old queues still hold."]
      : []),
    ...section('Notes', items(notes)),
    ...routers.flatMap(({ router, difference, headers, traffic }) => {
      // The stack's own sections say all this, and go by its resources and props.
      const rest = { ...difference, warnings: [], queuesRemoved: [], queuesAdded: [], lostWithoutNet: [] };
      return ['', `## Router ${code(router)}`, '', ...diffReport(rest, headers), ...trafficReport(traffic, max)];
    }),
  ];
}

function departureLine({ name, change, retained, physicalId }: Departure): string {
  const fate = retained ? 'It keeps its messages' : 'CloudFormation deletes it with its messages, so drain it first';
  const subject = name.replace(/^t/, 'T');
  return `${subject} is ${change}. ${fate}${physicalId ? `: ${code(physicalId)}` : '.'}`;
}
