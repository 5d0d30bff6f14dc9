// The queues that a redrive reads, and what it is to do with each of their messages.

import type { SnsMessage } from '../../aws/message';
import type { ArchiveRecord } from '../../formats/archive';
import type { Manifest } from '../../formats/directory';
import { type Action, type Job, PARTS_PUBLISHED, parkReason, tableDestinationsIn } from '../../router/action';
import { recorder } from '../../router/archive-record';
import type { ArchiveWriter } from '../../router/archive-writer';
import { decideFallback, decider } from '../../router/decide';
import type { Targets } from '../../router/execute';
import { PlanHistory, type SnsHistory } from '../../router/history';
import type { Registrations } from '../../router/registrations';
import { topicSender } from '../../router/senders/topic';
import { directoryTargets } from '../../router/targets';
import type { RouteTable } from '../../routes/types';
import { quote } from '../../util/text';
import { deployedArchiveWriter } from '../archive/client';
import type { Aws } from '../aws';
import { readDeployedPlans } from '../deployed-plans';
import type { Directory } from '../find-router';
import { deployedTypeReader } from '../groups';
import { tryReadParked } from '../read-parked';
import type { ScannedMessage } from '../scan';

/** Either why the message stays, or what must be done before it is deleted and counted under its outcome. */
export type RedriveDecision = { readonly type: string | undefined } & (
  | { readonly stays: string }
  | {
      readonly outcome: 'redriven' | 'dropped' | 'parked' | 'alreadyDelivered';
      readonly job: Job;
      /** The router Lambda may never have archived the message, so the source's `archive` must take this first. */
      readonly record?: ArchiveRecord | undefined;
    }
);

export interface Source {
  readonly queueUrl: string;
  readonly targets: Targets;
  readonly archive?: ArchiveWriter | undefined;
  decide(received: ScannedMessage): RedriveDecision | Promise<RedriveDecision>;
}

export const NOT_BY_SNS: SnsHistory = { delivered: () => 'no' };
const ADDED_BY_SNS = ['RequestID', 'ErrorCode', 'ErrorMessage'];

/** The unmatched queue and the fallback's dead-letter queues, whose messages go where the table says. */
export function tableSources(
  aws: Aws,
  manifest: Manifest,
  directory: Directory,
  routes: RouteTable,
  registrations: Registrations,
): Source[] {
  const decide = decider(routes, directory, manifest);
  const typeOf = deployedTypeReader(manifest);
  let history: Promise<SnsHistory> | undefined;

  const targets = targetsOf(aws, manifest, directory);

  const archive = deployedArchiveWriter(aws, manifest);
  const recordOf = archive && recorder(routes);

  function decisionOf(received: ScannedMessage, job: Job, record?: ArchiveRecord): RedriveDecision {
    const type = typeOf(job.message);
    const missing = tableDestinationsIn(job).find((name) => !directory.has(name));
    if (missing) return { type, stays: `no-queue: the stack has no destination ${quote(missing)}` };
    const has = (wanted: Action['kind']): boolean => job.actions.some(({ kind }) => kind === wanted);
    const outcome = has('park')
      ? 'parked'
      : has('drop')
        ? 'dropped'
        : has('deliver') || has('split')
          ? 'redriven'
          : 'alreadyDelivered';
    const actions = job.actions.map((action) => ({ ...action, message: renewed(action.message, received) }));
    return { type, outcome, record, job: { ...job, actions } };
  }

  function decideParked(received: ScannedMessage): RedriveDecision {
    const { message, reason = '', delivered = [], unreadable } = tryReadParked(received);
    const type = typeOf(message);
    if (unreadable) return { type, stays: reason };
    const job = decide(message, NOT_BY_SNS, { ...registrations, subscribers: registrations.resend });
    if (!job || job.external)
      return { type, stays: 'external: its route is external, and that subscription may never have had it' };
    // All or none: the message cannot note who got it this time, so each run would send it to them again.
    const stays = parkReason(job);
    if (stays) return { type, stays };
    const reached = [...delivered, ...(registrations.takers?.(message) ?? [])];
    const actions = job.actions.filter((action) =>
      action.kind === 'split'
        ? !reached.includes(PARTS_PUBLISHED)
        : action.kind !== 'deliver' || !reached.includes(action.destination),
    );
    return decisionOf(received, { ...job, actions });
  }

  /** Does what the router Lambda would have done. With the safety net on, SNS has delivered most of these. */
  async function decideDeadLetter(received: ScannedMessage): Promise<RedriveDecision> {
    history ??= readDeployedPlans(aws.ssm, manifest, directory).then(
      ({ record, destinations }) => new PlanHistory(record, destinations, manifest.settleMillis),
    );
    const job = decideFallback(received, decide, await history, registrations);
    const idle = (): Job => ({ message: tryReadParked(received).message, actions: [], delivered: [] });
    return decisionOf(received, job ?? idle(), recordOf?.(received, job));
  }

  return [
    { queueUrl: manifest.unmatched, targets, decide: decideParked },
    { queueUrl: manifest.fallbackDlq, targets, archive, decide: decideDeadLetter },
    {
      queueUrl: manifest.fallbackSubscriptionDlq,
      targets,
      archive,
      decide: (received) => decideDeadLetter(withoutSnsNotes(received)),
    },
  ];
}

export function targetsOf({ sqs, sns }: Aws, manifest: Manifest, directory: Directory): Targets {
  const transports = { sqs, topicArn: manifest.topicArn, topicSender: (arn: string) => topicSender(sns, arn) };
  return directoryTargets(transports, manifest.unmatched, directory, 'redrive');
}

/** A FIFO queue would discard the old id as a repeat. The new one is the same in a run that follows a killed one. */
export function renewed(message: SnsMessage, { id }: ScannedMessage): SnsMessage {
  return { ...message, deduplicationId: `redrive-${id}` };
}

export function withoutSnsNotes(received: ScannedMessage): ScannedMessage {
  const own = Object.entries(received.attributes).filter(([name]) => !ADDED_BY_SNS.includes(name));
  return { ...received, attributes: Object.fromEntries(own) };
}
