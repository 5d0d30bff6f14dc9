import type { Faults } from '../../lib/local/runtime';
import { seeded } from '../measure';
import type { Traffic } from './traffic';

export interface Injected {
  throttled: number;
  failedEntries: number;
  lostReplies: number;
  kills: number;
  doubleDeliveries: number;
  denials: number;
  laggingPolicies: number;
  throttledParameterCalls: number;
  stoppedDeploys: number;
  /** Only with an archive. */
  s3Errors?: number;
  /** How long after a deploy began an old instance was still at work. */
  oldInstanceSeconds: number;
}

/** The faults that last for part of a run. */
export interface Conditions {
  /** The URLs of the queues that deny access. */
  readonly denied: Set<string>;
  /** While it is set, old instances stay alive, and no process is killed. */
  oldInstancesSince?: number | undefined;
  parameterStoreBusy?: boolean;
  /** A deploy stops before this destination's subscription. */
  stopBefore?: string | undefined;
}

/** Counted in calls. It outlasts the retries of several batches. */
const S3_OUTAGE = { from: 50, to: 350 };

/** Sets every fault, and counts each as it strikes. */
export function inject(
  faults: Faults,
  { seed, stride }: Traffic,
  conditions: Conditions,
  mostLagMillis: number,
): Injected {
  const injected: Injected = {
    throttled: 0,
    failedEntries: 0,
    lostReplies: 0,
    kills: 0,
    doubleDeliveries: 0,
    denials: 0,
    laggingPolicies: 0,
    throttledParameterCalls: 0,
    stoppedDeploys: 0,
    oldInstanceSeconds: 0,
  };
  const count = (fault: keyof Injected, strikes: boolean): boolean => {
    injected[fault] = (injected[fault] ?? 0) + Number(strikes);
    return strikes;
  };
  // Each has its own sequence, so the nth call meets the same fate however the processes interleave.
  let streams = 0;
  const chance = (fault: keyof Injected, percent: number): (() => boolean) => {
    const random = seeded(seed + 7919 * ++streams);
    return () => count(fault, random(100_000) < percent * 1000);
  };
  const [throttle, loseReply] = [chance('throttled', 2), chance('lostReplies', 1)];
  // A new process costs as much as a thousand messages, so a long run kills fewer.
  const [kill, busy] = [chance('kills', stride > 1 ? 0.5 : 2), chance('throttledParameterCalls', 50)];
  const s3Error = chance('s3Errors', 5);
  let s3Calls = 0;
  const lag = seeded(seed);
  const halfFails = seeded(seed + 1);
  const failing = new WeakMap<object, boolean>();

  faults.enforceQuotas = true;
  faults.call = ({ service }) => {
    if (service === 's3') {
      const down = ++s3Calls > S3_OUTAGE.from && s3Calls <= S3_OUTAGE.to;
      if (count('s3Errors', down) || s3Error()) return 'throttle';
    }
    if (throttle() || (service === 'ssm' && conditions.parameterStoreBusy && busy())) return 'throttle';
    return loseReply() ? 'lose-reply' : undefined;
  };
  // One batch in twenty loses every other entry.
  faults.failEntry = (call, { Id }) => {
    if (!failing.has(call)) failing.set(call, halfFails(20) === 0);
    return count('failedEntries', failing.get(call) === true && Number(Id) % 2 === 0);
  };
  faults.killFunction = () => !conditions.oldInstancesSince && kill();
  faults.keepOldInstances = () => {
    const since = conditions.oldInstancesSince;
    if (since) injected.oldInstanceSeconds = Math.floor((Date.now() - since) / 1000);
    return since !== undefined;
  };
  faults.stopDeploy = ({ type, logicalId }) => {
    const { stopBefore } = conditions;
    return count('stoppedDeploys', type === 'AWS::SNS::Subscription' && !!stopBefore && logicalId.includes(stopBefore));
  };
  faults.deliverTwice = chance('doubleDeliveries', 1);
  faults.denyQueue = (name) =>
    count(
      'denials',
      [...conditions.denied].some((url) => url.endsWith(`/${name}`)),
    );
  faults.policyDelayMs = () => {
    injected.laggingPolicies++;
    return lag(mostLagMillis);
  };
  return injected;
}
