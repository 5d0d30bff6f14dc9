// Messages that put a plan's policies to the test, each with the subscriptions that our model of SNS says get it.

import type { Cover } from '../../compiler/branches';
import { buildCompilation, complementOf } from '../../compiler/compilation';
import { type Plan, planOf } from '../../compiler/compile';
import { ALL, type MessageSet, NONE } from '../../compiler/diagram';
import { filterView, matchesFilterPolicy } from '../../filter/match';
import { MAX_ATTRIBUTES } from '../../routes/attributes';
import { tableMatcher } from '../../routes/match';
import type { Table } from '../../routes/table';
import type { Match } from '../../routes/types';
import { type Sample, Sampler, sampleAttributes } from './sample';

export interface CoveringSample {
  readonly headers: Sample;
  /** What the table says. */
  readonly match: Match;
  /** The destinations whose policy matches it. */
  readonly native: readonly string[];
}

export interface Covering {
  /** Each is well-formed, visible to SNS's filters, and within raw delivery's ten attributes. */
  readonly samples: readonly CoveringSample[];
  /** The policies that the samples test, compiled with the safety net off. */
  readonly plan: Plan;
  /** The destinations for which no message was found: all their routes are dead, or only a regex or a test says. */
  readonly uncovered: readonly string[];
  /** Whether there were more to give than `max`. */
  readonly truncated: boolean;
}

const STEPS_PER_SET = 200_000;
const BOXES_PER_POLICY = 4;

/**
 * First a message for each policy and each destination. Then, for each part of each policy, messages that differ from
 * it in one header: absent, another value that matches, and one that does not.
 */
export function coveringSamples(table: Table, max = 200): Covering {
  const compiled = buildCompilation(table);
  const { space } = compiled;
  const { diagrams, budget } = space;
  const sampler = new Sampler(space, table.typeHeader);
  const match = tableMatcher(table);
  const complement = complementOf(compiled);
  const samples = new Map<string, CoveringSample>();
  let truncated = false;

  const add = (set: () => MessageSet, confirm: (sample: Sample) => boolean = () => true): void => {
    if (truncated) return;
    const sendable = (sample: Sample): boolean =>
      Object.keys(sample).length <= MAX_ATTRIBUTES && filterView(sampleAttributes(sample)) !== undefined;
    const headers = sampler.find(budget.attempt(STEPS_PER_SET, set) ?? NONE, (each) => sendable(each) && confirm(each));
    if (!headers || samples.has(JSON.stringify(headers))) return;
    truncated = samples.size >= max;
    if (truncated) return;
    const attributes = sampleAttributes(headers);
    const gets = ({ policy }: Cover): boolean => policy !== undefined && matchesFilterPolicy(policy, attributes);
    const native = [...compiled.destinations].flatMap(([name, cover]) => (gets(cover) ? name : []));
    samples.set(JSON.stringify(headers), { headers, match: match(headers), native });
  };
  const reached = (): Set<string> => new Set([...samples.values()].flatMap((sample) => sample.match.to));

  const covers = [...compiled.destinations.values(), complement].filter(({ policy }) => policy);
  for (const { messages } of covers) add(() => messages);
  for (const { rule, possible } of compiled.reaches) {
    if (truncated) break;
    const done = reached();
    if (rule.to.every((name) => done.has(name))) continue;
    add(
      () => possible,
      (sample) => match(sample).routes.includes(rule.name),
    );
  }
  for (const { messages } of covers) {
    if (truncated) break;
    for (const box of budget.attempt(STEPS_PER_SET, () => space.boxes(messages, BOXES_PER_POLICY)) ?? []) {
      for (const [at, axis] of space.axes.entries()) {
        const set = box[at] as MessageSet;
        if (set === ALL) continue;
        const varied = (values: MessageSet): MessageSet => diagrams.intersection(box.with(at, values));
        add(() => varied(axis.absent));
        add(() => varied(diagrams.and(axis.present, set)));
        add(() => varied(diagrams.minus(axis.present, set)));
      }
    }
  }
  const done = reached();
  const uncovered = [...compiled.destinations.keys()].filter((name) => !done.has(name));
  return { samples: [...samples.values()], plan: planOf(compiled, false), uncovered, truncated };
}
