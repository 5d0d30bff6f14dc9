// What SNS has done with a message. It is certain to have delivered it to a subscription only if every state that the
// subscription may have had at the publish takes the message. The timeline's spans already include the time that a
// change takes to show in a listing, and to settle.

import type { Delivered } from '../filter/match';
import { type Filter, filterTest } from '../filter/subscription';
import { doubtTest } from '../filter/unrecorded';
import type { DestinationSettings } from '../formats/settings';
import type { Subscribed, Timeline, Track } from '../formats/timeline';
import type { Reading } from '../routes/read-message';
import { canonicalJson } from '../util/json';

export interface SnsHistory {
  delivered(destination: string, message: Reading, publishedAt: number): Delivered;
}

type StateTest = (message: Reading) => Delivered;
type TrackTest = (message: Reading, publishedAt: number) => Delivered;

export const NOT_BY_SNS: SnsHistory = { delivered: () => 'no' };

const NO: StateTest = () => 'no';
const MAYBE: StateTest = () => 'maybe';

/** The rule. `testOf` says what one state does with a message. */
export function trackTest({ spans }: Pick<Track, 'spans'>, testOf: (state: Subscribed) => StateTest): TrackTest {
  const tests = spans.map(({ from, until = Infinity, state }) => ({
    from,
    until,
    test: state === 'absent' ? NO : state === 'unknown' ? MAYBE : testOf(state),
  }));
  return (message, publishedAt) => {
    let verdict: Delivered | undefined;
    for (const { from, until, test } of tests) {
      if (!(from <= publishedAt && publishedAt < until)) continue;
      const own = test(message);
      if (verdict !== undefined && own !== verdict) return 'maybe';
      verdict = own;
    }
    return verdict ?? 'maybe';
  };
}

/** For a policy that someone else wrote, some matches are in doubt. */
export function cautiousTest(filter: Filter): StateTest {
  const test = filterTest(filter);
  let inDoubt: ReturnType<typeof doubtTest> | undefined;
  return (message) => {
    const verdict = test(message);
    inDoubt ??= doubtTest(filter);
    return verdict === 'yes' && inDoubt(message) ? 'maybe' : verdict;
  };
}

/** Equal for filters that SNS treats alike. */
export function filterKey({ policy, scope = 'MessageAttributes' }: Filter): string {
  return canonicalJson(Object.keys(policy).length === 0 ? {} : [policy, scope]);
}

/**
 * For the router, which must decide at once: what the plan and the timeline so far agree on. With no timeline it goes
 * by the plan. The verifier mends whatever that gets wrong.
 */
export function expectedHistory(
  destinations: ReadonlyMap<string, DestinationSettings>,
  timeline?: Timeline,
): SnsHistory {
  return historyOf((name) => {
    const destination = destinations.get(name);
    const planned = destination?.subscription ? filterTest(destination.subscription) : NO;
    if (!timeline || !destination) return planned;
    const track = trackOf(timeline, name, destination);
    if (!track) return (message) => (planned(message) === 'no' ? 'no' : 'maybe');
    const { spans } = track;
    const agreed = trackTest(track, stateTests(destination));
    const latest = spans.at(-1)?.state;
    // Usually the plan is among the states, and need not be tested twice.
    const plannedSince = typeof latest === 'object' && isPlanned(latest, destination) ? spans.at(-1)?.from : undefined;
    return (message, publishedAt) => {
      const verdict = agreed(message, publishedAt);
      return publishedAt >= (plannedSince ?? Infinity) || verdict === planned(message) ? verdict : 'maybe';
    };
  });
}

/** For the verifier: what the timeline alone says, of messages published by `coveredUntil`. */
export function observedHistory(
  destinations: ReadonlyMap<string, DestinationSettings>,
  timeline: Timeline | undefined,
  coveredUntil: number,
): SnsHistory {
  return historyOf((name) => {
    const destination = destinations.get(name);
    const track = timeline && trackOf(timeline, name, destination);
    if (!track) return destination?.subscription ? MAYBE : NO;
    const test = trackTest(track, stateTests(destination));
    return (message, publishedAt) => (publishedAt <= coveredUntil ? test(message, publishedAt) : 'maybe');
  });
}

/** Each destination's test is compiled on first use. */
function historyOf(compile: (destination: string) => TrackTest): SnsHistory {
  const tests = new Map<string, TrackTest>();
  return {
    delivered(destination, message, publishedAt) {
      let test = tests.get(destination);
      if (!test) {
        test = compile(destination);
        tests.set(destination, test);
      }
      return test(message, publishedAt);
    },
  };
}

/** It goes by the queue, which a rename keeps and a replacement does not. Of a destination that has left, only the name is known. */
function trackOf({ tracks }: Timeline, name: string, own: DestinationSettings | undefined): Track | undefined {
  return tracks.findLast(({ destination }) => (own ? destination?.target === own.target : destination?.name === name));
}

function stateTests(destination: DestinationSettings | undefined): (state: Subscribed) => StateTest {
  return (state) => {
    if (!destination) return cautiousTest(state);
    if (isPlanned(state, destination)) return filterTest(state);
    const test = cautiousTest(state);
    // In another form, it is not the delivery that the consumer expects.
    return state.raw === destination.raw ? test : (message) => (test(message) === 'no' ? 'no' : 'maybe');
  };
}

function isPlanned(state: Subscribed, { raw, subscription }: DestinationSettings): boolean {
  return subscription !== undefined && state.raw === raw && filterKey(state) === filterKey(subscription);
}
