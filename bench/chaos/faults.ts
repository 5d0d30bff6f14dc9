import type { Faults } from '../../lib/local/runtime';
import { seeded } from '../measure';

export interface Injected {
  throttled: number;
  failedEntries: number;
  lostReplies: number;
  kills: number;
  doubleDeliveries: number;
  denials: number;
  laggingPolicies: number;
}

/** Sets every fault, and counts each as it strikes. `denied` holds the URLs of the queues that deny access now. */
export function inject(faults: Faults, seed: number, denied: ReadonlySet<string>, mostLagMillis: number): Injected {
  const injected: Injected = {
    throttled: 0,
    failedEntries: 0,
    lostReplies: 0,
    kills: 0,
    doubleDeliveries: 0,
    denials: 0,
    laggingPolicies: 0,
  };
  const count = (fault: keyof Injected, strikes: boolean): boolean => {
    injected[fault] += Number(strikes);
    return strikes;
  };
  // Each has its own sequence, so the nth call meets the same fate however the processes interleave.
  let streams = 0;
  const chance = (fault: keyof Injected, percent: number): (() => boolean) => {
    const random = seeded(seed + 7919 * ++streams);
    return () => count(fault, random(100) < percent);
  };
  const [throttle, loseReply] = [chance('throttled', 2), chance('lostReplies', 1)];
  const lag = seeded(seed);
  const halfFails = seeded(seed + 1);
  const failing = new WeakMap<object, boolean>();

  faults.call = () => (throttle() ? 'throttle' : loseReply() ? 'lose-reply' : undefined);
  // One batch in twenty loses every other entry.
  faults.failEntry = (call, { Id }) => {
    if (!failing.has(call)) failing.set(call, halfFails(20) === 0);
    return count('failedEntries', failing.get(call) === true && Number(Id) % 2 === 0);
  };
  faults.killFunction = chance('kills', 2);
  faults.deliverTwice = chance('doubleDeliveries', 1);
  faults.denyQueue = (name) =>
    count(
      'denials',
      [...denied].some((url) => url.endsWith(`/${name}`)),
    );
  faults.policyDelayMs = () => {
    injected.laggingPolicies++;
    return lag(mostLagMillis);
  };
  return injected;
}
