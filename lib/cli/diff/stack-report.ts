// The difference between a deployed stack and a synthesized one, as Markdown and as JSON.

import { code } from '../../analysis/diff/markdown';
import type { Departure } from '../../analysis/diff/stack/effects';
import type { StackDifference } from '../../operations/diff/stack-diff';
import { omittedNote } from '../terminal/text';
import { diffReport, section, trafficReport } from './report';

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
