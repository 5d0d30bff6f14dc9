// The filtered subscriptions of one topic, compared as sets of messages.

import { ALL, type MessageSet, NONE } from '../../compiler/diagram';
import { type FilterPolicy, filterView, matchesFilterPolicy } from '../../filter/match';
import { attributeField } from '../../routes/table';
import { MixedSpace } from '../mixed-space';
import { keyConditions, keysOf } from '../policy-conditions';
import { type Sample, sampleAttributes } from '../samples/sample';

export interface Filtered {
  readonly name: string;
  readonly policy: FilterPolicy;
}

const STEPS_PER_TOPIC = 10_000_000;
const GAP_SAMPLES = 3;

export class TopicPolicies {
  private readonly mixed: MixedSpace;
  private readonly sets = new Map<Filtered, MessageSet>();

  constructor(private readonly subscriptions: readonly Filtered[]) {
    const policies = subscriptions.map(({ policy }) => policy);
    const keys = policies.flatMap(keysOf);
    const typed = keys.flatMap(([name, entries]) =>
      keyConditions(entries).types.map((type) => attributeField(name, type)),
    );
    const named = new Set(typed.map(({ name }) => name));
    const names = new Set(keys.map(([name]) => name));
    // A message needs some attribute for filters to see it, even where they ask only that others be absent.
    let spare = 'other';
    while (names.has(spare)) spare += '_';
    const untyped = [...names, spare].filter((name) => !named.has(name)).map((name) => attributeField(name, 'string'));
    const typeHeader = typed.find(({ type }) => type === 'string')?.name ?? '';
    this.mixed = new MixedSpace({ headers: [...typed, ...untyped], typeHeader, policies });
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

  /** Messages of different kinds that no policy matches, and last the one with no attributes, which none ever does. */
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
    return [...samples.slice(0, GAP_SAMPLES), {}];
  }

  /** A message that all of these get, or that none does. */
  sample(messages: MessageSet, subscriptions: readonly Filtered[], gets: boolean): Sample | undefined {
    return this.mixed.find(messages, (sample) => {
      const attributes = sampleAttributes(sample);
      return (
        filterView(attributes) !== undefined &&
        subscriptions.every(({ policy }) => matchesFilterPolicy(policy, attributes) === gets)
      );
    });
  }

  private setOf(subscription: Filtered): MessageSet {
    const { mixed } = this;
    const messages =
      this.sets.get(subscription) ?? mixed.space.diagrams.and(mixed.policySet(subscription.policy), mixed.possible());
    this.sets.set(subscription, messages);
    return messages;
  }
}
