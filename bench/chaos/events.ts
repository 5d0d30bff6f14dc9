// What happens when. Time is counted in messages, so that a fault strikes the same traffic on any machine.

import type { Runtime } from '../../lib/local/runtime';
import type { Conditions } from './faults';
import { BACKLOG_RUN } from './traffic';

export const DRIFTING = 'review';

/** It happens once `count` messages have been published. Reaching it takes at least `minutes`. */
export type ChaosEvent = readonly [count: number, minutes: number, what: string, happen: () => unknown];

export interface Controls extends Pick<Runtime, 'idle'> {
  readonly conditions: Conditions;
  readonly fallbackUrl: string;
  urlOf(destination: string): string;
  /** It does not wait for its own end, so publishing goes on through a deploy. */
  deploy(version: 'old' | 'new'): void;
  deleteSubscription(queueUrl: string): Promise<void>;
}

export function eventsFor(messages: number, fifo: boolean, controls: Controls): ChaosEvent[] {
  const { conditions, idle, urlOf } = controls;
  /** What a queue denies waits for the redrive, so `offset` is a share of a run of limited size. */
  const at = (percent: number, offset = 0): number =>
    Math.round((messages * percent + Math.min(messages, BACKLOG_RUN) * offset) / 100);
  const deny = (url: string) => () => conditions.denied.add(url);
  const allow = (): void => conditions.denied.clear();
  const set = (changes: Partial<Conditions>) => () => Object.assign(conditions, changes);
  const deploy = (version: 'old' | 'new', changes: Partial<Conditions>): void => {
    Object.assign(conditions, changes);
    controls.deploy(version);
  };

  // A FIFO router feeds fulfilment wholly by the function, so it has no subscription.
  const stopBefore = fifo ? 'review' : 'fulfilment';

  return [
    [at(10), 0, 'a queue that SNS feeds denies access', deny(urlOf('review'))],
    [at(10, 5), 0, 'so does one that the function feeds', deny(urlOf('sandbox'))],
    [at(10, 15), 0, 'both allow it again, once the function has failed on its backlog', () => idle().then(allow)],
    [
      at(27),
      0,
      'the new table is deployed, and old instances live on',
      () => deploy('new', { oldInstancesSince: Date.now() }),
    ],
    [at(44), 1.05, 'the old instances end', set({ oldInstancesSince: undefined })],
    [at(45), 0, 'a rollback stops half-way', () => deploy('old', { stopBefore })],
    [at(62), 1.05, 'the rollback is completed', () => idle().then(() => deploy('old', { stopBefore: undefined }))],
    [at(70, -5), 0, 'the fallback queue denies access', deny(controls.fallbackUrl)],
    [
      at(70),
      0,
      'the new table is deployed again, while Parameter Store throttles',
      () => deploy('new', { parameterStoreBusy: true }),
    ],
    [at(70, 2), 0, 'the fallback queue allows access', allow],
    [at(78), 0.25, 'Parameter Store recovers', set({ parameterStoreBusy: false })],
    [at(80), 0, 'a subscription is deleted', () => controls.deleteSubscription(urlOf(DRIFTING))],
    [at(100), 2, 'all are published', idle],
  ];
}
