// The fallback's dead letters. A redrive does what the router would have done, or what the verifier could not. The
// verifier then does the rest.

import type { Owed } from '../../formats/pack';
import type { Job } from '../../router/action';
import { decideFallback, decider } from '../../router/decide';
import { Results, type Targets } from '../../router/execute';
import { expectedHistory } from '../../router/history';
import { owedReader, withCurrentNames } from '../../router/owed';
import type { Parked } from '../../router/parked';
import { queueSender } from '../../router/senders/queue';
import { finalDecision, settler } from '../../verifier/settle';
import type { Aws } from '../connection/aws';
import { discovered } from '../deployed/discovery';
import type { RunningRouter } from '../deployed/router';
import type { ScannedMessage } from '../queues/scan';
import { tryReadParked, withoutSnsNotes } from '../queues/stored';
import { without } from './served';
import { decisionOf, type RedriveDecision, type Source } from './sources';

export function fallbackSource(
  aws: Aws,
  router: RunningRouter,
  targets: Targets,
): (queueUrl: string, undelivered: boolean) => Source {
  const { manifest, claims } = router;
  const [decide, settle] = [decider(router), settler(router)];
  const owedOf = owedReader(router, manifest.archive !== undefined);
  const history = expectedHistory(router.destinations, router.timeline?.body);
  const registrations = { claims, subscribers: discovered(router)?.registry };

  function workFor(received: ScannedMessage, stored: Parked): [Job, Owed | undefined] {
    if (!stored.owed) {
      const job = decideFallback(received, decide, history, registrations);
      return [job, owedOf(job, new Results())[0]];
    }
    const owed = withCurrentNames(router, stored.owed);
    const job = settle(stored.message, { ...owed, published: undefined }, 0, { history, registrations });
    const rest = {
      unverified: job.delivered,
      published: owed.published,
      archive: finalDecision(owed, job, new Results()),
    };
    return [job, rest.archive || rest.published || rest.unverified.length > 0 ? rest : undefined];
  }

  function decideDeadLetter(received: ScannedMessage): RedriveDecision {
    const stored = tryReadParked(received);
    const [job, owed] = workFor(received, stored);
    const left = without(job, (stored.delivered ?? []).map(router.currentName));
    return { ...decisionOf(targets, received, left, { owed }), stored };
  }

  const holdQueue = { sqs: aws.sqs, url: manifest.hold };
  const keeper = { sender: queueSender(aws.sqs, manifest.fallbackDlq), raw: false };
  return (queueUrl, undelivered) => ({
    queueUrl,
    targets,
    holdQueue,
    keeper: [queueUrl, manifest.fallbackDlq].some((url) => url.endsWith('.fifo')) ? undefined : keeper,
    decide: (received) => decideDeadLetter(undelivered ? withoutSnsNotes(received) : received),
  });
}
