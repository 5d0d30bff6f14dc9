// Retired queues. Their messages go to the destination of the same name, or else where the table says.

import { rawRefusal } from '../../aws/envelope';
import { fromEnveloped, fromRaw, type SnsMessage } from '../../aws/message';
import type { OwnQueue } from '../../formats/inventory';
import { FALLBACK } from '../../formats/plan-parameter';
import { type DestinationSettings, reachesRawQueue } from '../../formats/settings';
import { MEMORY_MILLIS } from '../../formats/timeline';
import { type Job, parkJob } from '../../router/action';
import { decider } from '../../router/decide';
import { observedHistory, type SnsHistory } from '../../router/history';
import { quote } from '../../util/text';
import type { Aws } from '../aws';
import type { RunningRouter } from '../deployed-router';
import { discovered } from '../discovery';
import { deployedTypeReader } from '../groups';
import type { ScannedMessage } from '../scan';
import { keptByRouter } from './destination-sources';
import { decisionOf, fallbackSource, type RedriveDecision, type Source, targetsOf, withoutSnsNotes } from './sources';

export function retiredSources(aws: Aws, router: RunningRouter, queues: readonly OwnQueue[]): Source[] {
  const { manifest, directory, claims } = router;
  const [decide, typeOf] = [decider(router), deployedTypeReader(manifest)];
  const targets = targetsOf(aws, manifest, directory);
  const fallback = fallbackSource(aws, router, targets);
  const registrations = { claims, subscribers: discovered(router)?.resend };
  const readsSubject = router.table.headers.some(({ source }) => source.kind === 'subject');

  function sourceOf(queue: OwnQueue): Source {
    if (queue.name === FALLBACK) return fallback(queue.url, queue.undelivered === true);
    const successor = router.destinations.get(router.currentName(queue.name));
    const history = sharedHistory(router, queue.name);

    function decideRetired(received: ScannedMessage): RedriveDecision {
      const { message, whole } = readRetired(queue, manifest.topicArn, received);
      const type = typeOf(message);
      if (successor) return decisionOf(directory, type, received, jobFor(successor, message));
      if (readsSubject && !whole) {
        const fix = `Deploy a destination named ${quote(queue.name)}, and run this again`;
        return { type, stays: `no-subject: the table reads the subject, which raw delivery has lost. ${fix}` };
      }
      const job = decide(message, history, registrations);
      if (!job.external) return decisionOf(directory, type, received, job);
      return { type, stays: 'external: its route is external, and that subscription may never have had it' };
    }
    return { queueUrl: queue.url, targets, decide: decideRetired };
  }
  return queues.map((queue) => ({ ...sourceOf(queue), retired: true }));
}

/** A queue can hold both forms, if `rawMessageDelivery` or the destination's kind once changed. */
function readRetired(
  { raw, undelivered }: OwnQueue,
  TopicArn: string,
  stored: ScannedMessage,
): { readonly message: SnsMessage; readonly whole: boolean } {
  const kept = keptByRouter(stored);
  if (kept) return { message: kept.message, whole: true };
  const received = undelivered ? withoutSnsNotes(stored) : stored;
  const enveloped = Object.keys(received.attributes).length === 0 && fromEnveloped(received.body, received.system);
  if (enveloped && (!raw || enveloped.envelope.TopicArn === TopicArn)) return { message: enveloped, whole: true };
  return { message: fromRaw(received, { TopicArn }), whole: false };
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
