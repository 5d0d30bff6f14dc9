// Finds the retired queues, and counts what they hold. `status` and `redrive` read them the same way, so they know of a
// queue as soon as it has left the directory.

import type { SQSClient } from '@aws-sdk/client-sqs';
import type { SSMClient } from '@aws-sdk/client-ssm';
import { queueKey } from '../../aws/addresses';
import { isQueueMissing } from '../../aws/errors';
import { readDirectoriesBetween, type VersionedDirectory } from '../../aws/parameters';
import { describeQueue, totalDepth } from '../../aws/queue-depth';
import type { RouterState } from '../../aws/state-table';
import { type Inventory, type RetiredQueue, type RouterQueues, takeInventory } from '../../formats/inventory';
import { FALLBACK } from '../../formats/plan-parameter';
import { latestState } from '../../formats/timeline';
import type { Instance } from '../../router/instance';
import { mapConcurrently } from '../../util/concurrency';
import { digest } from '../../util/digest';
import { messageOf } from '../../util/text';
import { DEPLOY_MILLIS } from './observe-own';

export interface RetiredReading {
  readonly queue: RetiredQueue;
  /** In flight too. It is unknown where there is an `error`. */
  readonly waiting?: number | undefined;
  readonly error?: string | undefined;
}

const CONCURRENCY = 8;

/** It leaves out those that have been deleted. */
export async function readRetired(
  { sqs, ssm }: { readonly sqs: SQSClient; readonly ssm: SSMClient },
  before: Inventory | undefined,
  router: RouterQueues,
  { entries, versions }: VersionedDirectory,
): Promise<Pick<Inventory, 'current'> & { readonly readings: readonly RetiredReading[] }> {
  const unread = await readDirectoriesBetween(ssm, before?.versions ?? {}, versions);
  const { current, retired } = takeInventory(before, router, entries, unread, Date.now());
  const readings = await mapConcurrently(retired, CONCURRENCY, async (queue): Promise<RetiredReading[]> => {
    try {
      return [{ queue, waiting: totalDepth((await describeQueue(sqs, queue.url)).depth) }];
    } catch (error) {
      return isQueueMissing(error) ? [] : [{ queue, error: messageOf(error) }];
    }
  });
  return { current, readings: readings.flat() };
}

/** It never rejects. */
export async function checkRetired(
  instance: Instance,
  ssm: SSMClient,
  { inventory: before, timeline }: RouterState,
  directory: VersionedDirectory,
): Promise<void> {
  const { report, sqs } = instance;
  // A deploy has changed the directory and not yet this function, which may be reading only a part of it.
  if (instance.settings.destinations.some(({ name }) => name !== FALLBACK && !directory.entries.has(name))) return;
  const failed = (cause: string): void =>
    report.error({ DriftCheckFailed: 1 }, `The drift check could not read the retired queues: ${cause}`);
  try {
    const { current, readings } = await readRetired({ sqs, ssm }, before?.body, routerQueues(instance), directory);
    const holding = readings.flatMap(({ queue: { name, url }, waiting }) => (waiting ? { name, url, waiting } : []));
    const total = holding.reduce((sum, { waiting }) => sum + waiting, 0);
    if (total > 0) report.count({ Retired: total }, { retired: holding });
    const [error] = readings.flatMap(({ error }) => error ?? []);
    if (error) failed(error);

    const subscribed = new Set(
      timeline?.body.tracks.flatMap((track) => (latestState(track) === 'absent' ? [] : track.key)),
    );
    // An empty queue can still fill: from SNS or an old instance while a deploy ends, or as another's dead-letter queue.
    const mayFill = ({ queue, waiting }: RetiredReading): boolean =>
      waiting !== 0 || subscribed.has(queueKey(queue.url)) || Date.now() < queue.since + DEPLOY_MILLIS;
    const names = new Set(readings.filter(mayFill).map(({ queue }) => queue.name));
    const retired = readings.map(({ queue }) => queue).filter(({ name }) => names.has(name));
    const body: Inventory = { versions: directory.versions, current, retired };
    if (digest(body) !== before?.digest) await instance.stateTable.write('inventory', before, { body, mark: null });
  } catch (error) {
    failed(messageOf(error));
  }
}

function routerQueues(instance: Instance): RouterQueues {
  return {
    fallback: instance.variable('fallbackQueue'),
    fallbackDlq: instance.variable('fallbackDlq'),
    fallbackSubscriptionDlq: instance.variable('fallbackSubscriptionDlq'),
    hold: instance.variable('holdQueue'),
  };
}
