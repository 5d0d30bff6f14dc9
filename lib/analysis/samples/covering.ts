// Messages that put a plan's policies to the test, each with the subscriptions that our model of SNS says get it.

import { buildCompilation, complementOf } from '../../compiler/compilation';
import { type Plan, planOf, type SubscriptionPlan } from '../../compiler/compile';
import { ALL, type MessageSet, NONE } from '../../compiler/diagram';
import { passesFilter } from '../../filter/subscription';
import { MAX_ATTRIBUTES } from '../../routes/attributes';
import { tableMatcher } from '../../routes/match';
import { messageReader } from '../../routes/read-message';
import { readsOnlyAttributes, type Table } from '../../routes/table';
import type { Match } from '../../routes/types';
import { contentOf, messageWith } from '../../routes/write-message';
import { type Sample, Sampler } from './sample';

export interface CoveringSample {
  readonly headers: Sample;
  /** What the table says. */
  readonly match: Match;
  /** The destinations whose policy matches it. */
  readonly native: readonly string[];
}

export interface Covering {
  /** Each is well-formed, has no attribute that breaks SNS's filters, and is within raw delivery's ten attributes. */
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
  const complement = { ...complementOf(compiled), scope: 'MessageAttributes' } as const;
  const read = messageReader(table.headers);
  const samples = new Map<string, CoveringSample>();
  let truncated = false;

  const sendable = (sample: Sample): boolean => {
    const { attributeCount, irregular, visibility } = read(contentOf(messageWith(table.headers, sample)));
    return attributeCount <= MAX_ATTRIBUTES && !irregular && (visibility !== 'no' || !readsOnlyAttributes(table));
  };
  const gets = ({ policy, scope }: SubscriptionPlan, sample: Sample): boolean =>
    policy !== undefined && passesFilter({ policy, scope }, messageWith(table.headers, sample));

  const add = (set: () => MessageSet, confirm: (sample: Sample) => boolean = () => true): void => {
    if (truncated) return;
    const headers = sampler.find(budget.attempt(STEPS_PER_SET, set) ?? NONE, (each) => sendable(each) && confirm(each));
    if (!headers || samples.has(JSON.stringify(headers))) return;
    truncated = samples.size >= max;
    if (truncated) return;
    const native = [...compiled.destinations].flatMap(([name, cover]) => (gets(cover, headers) ? name : []));
    samples.set(JSON.stringify(headers), { headers, match: match(headers), native });
  };
  const reached = (): Set<string> => new Set([...samples.values()].flatMap((sample) => sample.match.to));

  const covers = [...compiled.destinations.values(), complement].filter(({ policy }) => policy);
  for (const cover of covers)
    add(
      () => cover.messages,
      (sample) => gets(cover, sample),
    );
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
