// Retired queues. Their messages go to the destination of the same name, or else where the table says.

import { rawRefusal } from '../../aws/envelope';
import type { SnsMessage } from '../../aws/message';
import type { OwnQueue } from '../../formats/inventory';
import { FALLBACK } from '../../formats/plan-parameter';
import { type DestinationSettings, reachesRawQueue } from '../../formats/settings';
import { MEMORY_MILLIS } from '../../formats/timeline';
import { type Job, parkJob, parkReason } from '../../router/action';
import { decider } from '../../router/decide';
import { observedHistory, type SnsHistory } from '../../router/history';
import { quote } from '../../util/text';
import type { Aws } from '../connection/aws';
import { discovered } from '../deployed/discovery';
import type { RunningRouter } from '../deployed/router';
import { targetsOf } from '../deployed/targets';
import type { ScannedMessage } from '../queues/scan';
import { retiredMessage } from '../queues/stored';
import { fallbackSource } from './fallback-source';
import { decisionOf, EXTERNAL, type RedriveDecision, type Source } from './sources';

export function retiredSources(aws: Aws, router: RunningRouter, queues: readonly OwnQueue[]): Source[] {
  const { manifest, directory, claims } = router;
  const [decide, subscribers] = [decider(router), discovered(router)];
  const targets = targetsOf(aws, manifest, directory, subscribers?.current);
  const fallback = fallbackSource(aws, router, targets);
  const registrations = { claims, subscribers: subscribers?.resend([]) };
  const readsSubject = router.table.headers.some(({ source }) => source.kind === 'subject');

  function sourceOf(queue: OwnQueue): Source {
    if (queue.name === FALLBACK) return fallback(queue.url, queue.undelivered === true);
    const successor = router.destinations.get(router.currentName(queue.name));
    const history = sharedHistory(router, queue.name);

    function decideRetired(received: ScannedMessage): RedriveDecision {
      const { message, whole } = retiredMessage(queue, manifest.topicArn, received);
      if (successor) return decisionOf(targets, received, jobFor(successor, message));
      if (readsSubject && !whole) {
        const fix = `Deploy a destination named ${quote(queue.name)}, and run this again`;
        return { message, stays: `no-subject: the table reads the subject, which raw delivery has lost. ${fix}` };
      }
      const job = decide(message, history, registrations);
      if (job.external) return { message, stays: EXTERNAL };
      const stored = { message, reason: parkReason(job), delivered: job.delivered };
      return { ...decisionOf(targets, received, job), stored };
    }
    const keeper = queue.url.endsWith('.fifo') ? undefined : { sender: targets.unmatched, raw: true };
    return { queueUrl: queue.url, targets, keeper, decide: decideRetired };
  }
  return queues.map((queue) => ({ ...sourceOf(queue), retired: true }));
}

function jobFor(destination: DestinationSettings, message: SnsMessage): Job {
  const { envelope } = message;
  const refusal = reachesRawQueue(destination) && rawRefusal(envelope);
  if (refusal) return parkJob(message, refusal);
  return { message, actions: [{ kind: 'deliver', message, destination: destination.name }], delivered: [] };
}

/**
 * Which destinations got a message beside the one that has left, so that they need no second copy. A message may have
 * been published long before it entered its queue, so one counts only if SNS would have served it at every earlier time.
 */
function sharedHistory({ destinations, timeline }: RunningRouter, retired: string): SnsHistory {
  const observed = observedHistory(destinations, timeline?.body, timeline?.mark.coveredUntil ?? 0);
  const changesOf = (name: string): number[] =>
    (timeline?.body.tracks ?? [])
      .filter(({ destination }) => destination?.name === name)
      .flatMap(({ spans }) => spans.flatMap(({ from, until = from }) => [from, until]));
  return {
    delivered(destination, reading, sentAt) {
      const oldest = Date.now() - MEMORY_MILLIS;
      const times = [oldest, ...changesOf(destination).filter((time) => oldest < time && time < sentAt), sentAt];
      const certain =
        observed.delivered(retired, reading, sentAt) === 'yes' &&
        times.every((time) => observed.delivered(destination, reading, time) === 'yes');
      return certain ? 'yes' : 'no';
    },
  };
}
