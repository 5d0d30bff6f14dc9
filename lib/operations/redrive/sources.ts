// The queues that a redrive reads, and what it is to do with each of their messages.

import type { SnsMessage } from '../../aws/message';
import type { Directory, Manifest } from '../../formats/directory';
import type { Owed } from '../../formats/pack';
import { type Job, labelOf, parkReason, tableDestinationsIn } from '../../router/action';
import { decideFallback, decider } from '../../router/decide';
import { Results, type Targets } from '../../router/execute';
import { expectedHistory, NOT_BY_SNS } from '../../router/history';
import { type Hold, holdQueue } from '../../router/hold';
import { owedReader, withCurrentNames } from '../../router/owed';
import type { Sender } from '../../router/senders/sender';
import { topicSender } from '../../router/senders/topic';
import { directoryTargets } from '../../router/targets';
import { quote } from '../../util/text';
import { finalDecision, settler } from '../../verifier/settle';
import type { Aws } from '../aws';
import type { RunningRouter } from '../deployed-router';
import { discovered } from '../discovery';
import { deployedTypeReader } from '../groups';
import { tryReadParked } from '../read-parked';
import type { ScannedMessage } from '../scan';
import { pacedForEmail } from './email-pace';

type RedriveOutcome = 'redriven' | 'dropped' | 'parked' | 'alreadyDelivered';

/** Either why the message stays, or what must be done before it is deleted and counted under its outcome. */
export type RedriveDecision = { readonly type: string | undefined } & (
  | { readonly stays: string }
  | {
      readonly outcome: RedriveOutcome;
      readonly job: Job;
      /** What the verifier has yet to do for it. The source's `hold` must take this first. */
      readonly owed?: Owed | undefined;
    }
);

export interface Source {
  readonly queueUrl: string;
  readonly targets: Targets;
  readonly hold?: Hold | undefined;
  /** Its dead-letter queue is retired with it, so a message that our receives move there is still found. */
  readonly retired?: boolean | undefined;
  decide(received: ScannedMessage): RedriveDecision;
}

const ADDED_BY_SNS = ['RequestID', 'ErrorCode', 'ErrorMessage'];

/** The unmatched queue and the fallback's dead-letter queues, whose messages go where the table says. */
export function tableSources(aws: Aws, router: RunningRouter): Source[] {
  const { manifest, directory, claims } = router;
  const [decide, typeOf, subscribers] = [decider(router), deployedTypeReader(manifest), discovered(router)];

  function decideParked(received: ScannedMessage): RedriveDecision {
    const { message, reason = '', delivered = [], unreadable } = tryReadParked(received);
    const type = typeOf(message);
    if (unreadable) return { type, stays: reason };
    const job = decide(message, NOT_BY_SNS, { claims, subscribers: subscribers?.resend });
    if (job.external)
      return { type, stays: 'external: its route is external, and that subscription may never have had it' };
    // All or none: the message cannot note who got it this time, so each run would send it to them again.
    const stays = parkReason(job);
    if (stays) return { type, stays };
    const reached = [...delivered.map(router.currentName), ...(subscribers?.takers(message) ?? [])];
    const actions = job.actions.filter((action) => !reached.includes(labelOf(action)));
    return decisionOf(directory, type, received, { ...job, actions });
  }

  const targets = targetsOf(aws, manifest, directory);
  const fallback = fallbackSource(aws, router, targets);
  return [
    { queueUrl: manifest.unmatched, targets, decide: decideParked },
    fallback(manifest.fallbackDlq, false),
    fallback(manifest.fallbackSubscriptionDlq, true),
  ];
}

/** Does what the router would have done, or what the verifier could not. The verifier then does the rest. */
export function fallbackSource(
  aws: Aws,
  router: RunningRouter,
  targets: Targets,
): (queueUrl: string, undelivered: boolean) => Source {
  const { manifest, directory, claims } = router;
  const [decide, settle, typeOf] = [decider(router), settler(router), deployedTypeReader(manifest)];
  const owedOf = owedReader(router, manifest.archive !== undefined);
  const history = expectedHistory(router.destinations, router.timeline?.body);
  const registrations = { claims, subscribers: discovered(router)?.registry };

  function decideDeadLetter(received: ScannedMessage): RedriveDecision {
    const { message, owed: stored } = tryReadParked(received);
    if (!stored) {
      const job = decideFallback(received, decide, history, registrations);
      return decisionOf(directory, typeOf(job.message), received, job, owedOf(job, new Results())[0]);
    }
    const owed = withCurrentNames(router, stored);
    const job = settle(message, { ...owed, published: undefined }, 0, { history, registrations });
    const rest = {
      unverified: job.delivered,
      published: owed.published,
      archive: finalDecision(owed, job, new Results()),
    };
    const isOwed = rest.archive || rest.published || rest.unverified.length > 0;
    return decisionOf(directory, typeOf(message), received, job, isOwed ? rest : undefined);
  }

  const hold = holdQueue(aws.sqs, manifest.hold);
  return (queueUrl, undelivered) => ({
    queueUrl,
    targets,
    hold,
    decide: (received) => decideDeadLetter(undelivered ? withoutSnsNotes(received) : received),
  });
}

export function decisionOf(
  directory: Directory,
  type: string | undefined,
  received: ScannedMessage,
  job: Job,
  owed?: Owed,
): RedriveDecision {
  const missing = tableDestinationsIn(job).find((name) => !directory.has(name));
  if (missing) return { type, stays: `no-queue: the stack has no destination ${quote(missing)}` };
  const actions = job.actions.map((action) => ({ ...action, message: renewed(action.message, received) }));
  return { type, outcome: outcomeOf(job), owed, job: { ...job, actions } };
}

function outcomeOf({ actions }: Job): RedriveOutcome {
  const kinds = new Set(actions.map(({ kind }) => kind));
  if (kinds.has('park')) return 'parked';
  if (kinds.has('drop')) return 'dropped';
  return kinds.has('deliver') || kinds.has('split') ? 'redriven' : 'alreadyDelivered';
}

/** The sources of one run share these, and so their pace. */
export function targetsOf({ sqs, sns }: Aws, manifest: Manifest, directory: Directory): Targets {
  const mailed = new Set(
    [...directory.values()].map((entry) => entry.kind === 'topic' && entry.email && entry.topicArn),
  );
  const senderTo = (arn: string): Sender =>
    mailed.has(arn) ? pacedForEmail(topicSender(sns, arn)) : topicSender(sns, arn);
  const transports = { sqs, topicArn: manifest.topicArn, topicSender: senderTo };
  return directoryTargets(transports, manifest.unmatched, directory);
}

/** A FIFO queue would discard the old id as a repeat. The new one is the same in a run that follows a killed one. */
export function renewed(message: SnsMessage, { id }: ScannedMessage): SnsMessage {
  return { ...message, deduplicationId: `redrive-${id}` };
}

export function withoutSnsNotes(received: ScannedMessage): ScannedMessage {
  const own = Object.entries(received.attributes).filter(([name]) => !ADDED_BY_SNS.includes(name));
  return { ...received, attributes: Object.fromEntries(own) };
}
