// Lists that are worth trying for a set of messages, the shortest first.

import type { MessageSet } from '../../compiler/diagram';
import type { ListAxis } from '../../compiler/list-axis';
import { parseCidr } from '../../routes/address';
import { conditionTest } from '../../routes/condition';
import { type Condition, leavesOf } from '../../routes/table';
import type { StringGuesses } from './string-guesses';

/** Some element must meet each of `wanted`, and none any of `unwanted`. */
interface Answers {
  readonly wanted: readonly Condition[];
  readonly unwanted: readonly Condition[];
}

const VISITS_PER_NODE = 8;
const ANY_STRING: Condition = { op: 'prefix', text: '' };

export function* lists(axis: ListAxis, messages: MessageSet, guesses: StringGuesses): Generator<string[]> {
  for (const { wanted, unwanted } of answersIn(axis, messages)) {
    const isUnwanted = conditionTest({ op: 'any', of: unwanted });
    const elementFor = (condition: Condition): string | undefined => {
      const holds = conditionTest(condition);
      for (const guess of guessesFor(condition, guesses)) if (holds(guess) && !isUnwanted(guess)) return guess;
      return undefined;
    };
    const elements = (wanted.length > 0 ? wanted : [ANY_STRING]).map(elementFor);
    if (!elements.every((element) => element !== undefined)) continue;
    const list = [...new Set(elements)];
    yield list;
    // In a body, a list of one is also a plain string.
    if (list.length === 1) yield [...list, ...list];
  }
}

function* answersIn(axis: ListAxis, messages: MessageSet): Generator<Answers> {
  const questions = new Map([...axis.questions.values()].map(({ level, element }) => [level, element]));
  const queues: [MessageSet, Answers][][] = [[[messages, { wanted: [], unwanted: [] }]]];
  const visits = new Map<MessageSet, number>();
  for (let length = 0; length < queues.length; length++) {
    for (const [node, answers] of queues[length] ?? []) {
      if (node.level >= axis.end) {
        yield answers;
        continue;
      }
      visits.set(node, (visits.get(node) ?? 0) + 1);
      if ((visits.get(node) as number) > VISITS_PER_NODE) continue;
      const element = questions.get(node.level);
      const { wanted, unwanted } = answers;
      for (const [from, to, child] of axis.diagrams.lazyRuns(node, node.level)) {
        const add = (next: Answers): void => {
          queues[next.wanted.length] ??= [];
          queues[next.wanted.length]?.push([child, next]);
        };
        if (element && from === 0) add({ wanted, unwanted: [...unwanted, element] });
        if (to > 1) add(element ? { wanted: [...wanted, element], unwanted } : answers);
      }
    }
  }
}

function guessesFor(element: Condition, guesses: StringGuesses): Iterable<string> {
  if (element.op === 'in') return element.values.map(String);
  const patterns = leavesOf(element).filter((leaf) => 'text' in leaf);
  const constraints = patterns.flatMap((pattern) =>
    pattern.op === 'prefix' ? [] : ((pattern.op === 'cidr' ? parseCidr(pattern.text) : pattern) ?? []),
  );
  return guesses.of(patterns.find(({ op }) => op === 'prefix')?.text ?? '', constraints);
}
