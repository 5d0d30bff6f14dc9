// The filtered subscriptions of one topic, compared as sets of messages.

import { ALL, type MessageSet, NONE } from '../../compiler/diagram';
import { type Filter, filterTest } from '../../filter/subscription';
import { messageReader, type Reading } from '../../routes/read-message';
import { attributeField, type Field, type ValueType } from '../../routes/table';
import { contentOf } from '../../routes/write-message';
import { MixedSpace } from '../mixed-space';
import { branchesOf, keyConditions } from '../policy-conditions';
import { messageAt, sourceAt } from '../samples/locations';
import type { Sample } from '../samples/sample';

export interface Filtered extends Filter {
  readonly name: string;
}

const STEPS_PER_TOPIC = 10_000_000;
const GAP_SAMPLES = 3;
const read = messageReader([]);

export class TopicPolicies {
  private readonly mixed: MixedSpace;
  private readonly sets = new Map<Filtered, MessageSet>();

  constructor(private readonly subscriptions: readonly Filtered[]) {
    const keys = subscriptions.flatMap(branchesOf).flat();
    const typed = keys.flatMap((key) => keyConditions(key).types.map((type) => fieldAt(key[0], type)));
    const named = new Set(typed.map(({ name }) => name));
    const names = new Set(keys.map(([name]) => name));
    // A message needs some attribute for filters to see it, even where they ask only that others be absent.
    let spare = 'other';
    while (names.has(spare)) spare += '_';
    const untyped = [...names, spare].filter((name) => !named.has(name)).map((name) => fieldAt(name, 'string'));
    const lead = typed.find(({ type }) => type === 'string');
    this.mixed = new MixedSpace({
      headers: [...(lead ? [lead] : []), ...typed, ...untyped],
      typeHeader: lead?.name ?? '',
      filters: subscriptions,
    });
  }

  overlaps(): { pairs: [Filtered, Filtered, MessageSet][]; complete: boolean } {
    const { budget, diagrams } = this.mixed.space;
    const pairs: [Filtered, Filtered, MessageSet][] = [];
    const complete = budget.attempt(STEPS_PER_TOPIC, () => {
      for (const [at, b] of this.subscriptions.entries()) {
        for (const a of this.subscriptions.slice(0, at)) {
          budget.spend(4);
          const both = diagrams.and(this.setOf(a), this.setOf(b));
          if (both !== NONE) pairs.push([a, b, both]);
        }
      }
      return true;
    });
    return { pairs, complete: complete === true };
  }

  /** Messages of different kinds that no policy matches, and last the empty one, unless a body policy matches that. */
  gapSamples(): Sample[] {
    const { space } = this.mixed;
    const { budget, diagrams } = space;
    const kinds = budget.attempt(STEPS_PER_TOPIC, () => {
      const gap = diagrams.minus(
        this.mixed.possible(),
        diagrams.union(this.subscriptions.map((each) => this.setOf(each))),
      );
      return space.boxes(gap, 4 * GAP_SAMPLES).map((box) => diagrams.intersection(box));
    });
    const samples = (kinds ?? [ALL])
      .map((messages) => this.sample(messages, this.subscriptions, false))
      .filter((sample) => sample !== undefined);
    const empty = this.subscriptions.every((filter) => filterTest(filter)(readingOf({})) === 'no');
    return [...samples.slice(0, GAP_SAMPLES), ...(empty ? [{}] : [])];
  }

  /** A message that all of these get, or that none does. */
  sample(messages: MessageSet, subscriptions: readonly Filtered[], gets: boolean): Sample | undefined {
    const tests = subscriptions.map(filterTest);
    const onAttributes = subscriptions.some(({ scope }) => scope !== 'MessageBody');
    return this.mixed.find(messages, (sample) => {
      const reading = readingOf(sample);
      const seen = onAttributes ? reading.visibility !== 'no' : gets || Object.keys(sample).length > 0;
      return seen && tests.every((test) => test(reading) === (gets ? 'yes' : 'no'));
    });
  }

  private setOf(subscription: Filtered): MessageSet {
    const { mixed } = this;
    const messages =
      this.sets.get(subscription) ?? mixed.space.diagrams.and(mixed.filterSet(subscription), mixed.possible());
    this.sets.set(subscription, messages);
    return messages;
  }
}

function fieldAt(location: string, type: ValueType): Field {
  return { ...attributeField(location, type), source: sourceAt(location) };
}

function readingOf(sample: Sample): Reading {
  return read(contentOf(messageAt(sample)));
}
