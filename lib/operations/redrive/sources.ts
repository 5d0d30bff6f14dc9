// The queues that a redrive reads, and what it is to do with each of their messages.

import { fromEnveloped, fromRaw, type Message } from '../../aws/message';
import { readPlanVersions } from '../../aws/parameters';
import type { Manifest } from '../../formats/directory';
import { readPlan } from '../../formats/plan-parameter';
import { decider } from '../../router/decide';
import { PlanHistory, type SnsHistory } from '../../router/history';
import { type Outgoing, outgoing } from '../../router/outgoing';
import { parkedForms } from '../../router/parked';
import type { RouteTable } from '../../routes/types';
import { digest } from '../../util/digest';
import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import type { Aws } from '../aws';
import type { Directory } from '../find-router';
import { typeOf } from '../groups';
import { tryReadParked } from '../read-parked';
import type { ScannedMessage } from '../scan';

export interface Target {
  /** A destination's name. The unmatched queue has none. */
  readonly name?: string;
  readonly queueUrl: string;
  readonly entry: Outgoing;
}

/** Either why the message stays, or what must be sent before it is deleted and counted under its outcome. */
export type Verdict = { readonly type: string | undefined } & (
  | { readonly stays: string }
  | { readonly outcome: 'redriven' | 'dropped' | 'parked' | 'alreadyDelivered'; readonly targets: readonly Target[] }
);

export interface Source {
  readonly queueUrl: string;
  judge(received: ScannedMessage): Verdict | Promise<Verdict>;
}

const NOT_BY_SNS: SnsHistory = { delivered: () => 'no' };
const ADDED_BY_SNS = ['RequestID', 'ErrorCode', 'ErrorMessage'];

/** The unmatched queue and the fallback's dead-letter queues, whose messages go where the table says. */
export function tableSources(aws: Aws, manifest: Manifest, directory: Directory, routes: RouteTable): Source[] {
  const decide = decider(routes, directory);
  let history: Promise<SnsHistory> | undefined;

  function sending(received: ScannedMessage, message: Message, names: readonly string[], dropped?: boolean): Verdict {
    const type = typeOf(message, manifest.typeHeader);
    const targets: Target[] = [];
    for (const name of names) {
      const queue = directory.get(name);
      if (!queue) return { type, stays: `no-queue: the stack has no destination ${quote(name)}` };
      targets.push({ name, queueUrl: queue.url, entry: outgoing(renewed(message, received), queue) });
    }
    return { type, targets, outcome: dropped ? 'dropped' : names.length > 0 ? 'redriven' : 'alreadyDelivered' };
  }

  function judgeParked(received: ScannedMessage): Verdict {
    const { message, reason = '', delivered = [], unreadable } = tryReadParked(received);
    const type = typeOf(message, manifest.typeHeader);
    if (unreadable) return { type, stays: reason };
    const { send, park, dropped } = decide(message.envelope, NOT_BY_SNS);
    // All or none: the message cannot note who got it this time, so each run would send it to them again.
    if (park) return { type, stays: park };
    if (send.length === 0 && !dropped) {
      return { type, stays: 'external: its route is external, and that subscription may never have had it' };
    }
    return sending(
      received,
      message,
      send.filter((name) => !delivered.includes(name)),
      dropped,
    );
  }

  /** Does what the function would have done. With the safety net on, SNS has delivered most of these. */
  async function judgeFallback(received: ScannedMessage): Promise<Verdict> {
    const enveloped = fromEnveloped(received.body, received.system);
    const message = enveloped ?? fromRaw(received);
    history ??= readHistory(aws, manifest, directory);
    const { send, park, reaches, dropped } = decide(message.envelope, enveloped ? await history : NOT_BY_SNS);
    const verdict = sending(received, message, send, dropped);
    if (!park || 'stays' in verdict) return verdict;
    // Left in a FIFO queue, it would block its group.
    const [entry] = parkedForms(message, park, reaches);
    if (!entry) return { type: verdict.type, stays: park };
    return { ...verdict, outcome: 'parked', targets: [...verdict.targets, { queueUrl: manifest.unmatched, entry }] };
  }

  return [
    { queueUrl: manifest.unmatched, judge: judgeParked },
    { queueUrl: manifest.fallbackDlq, judge: judgeFallback },
    { queueUrl: manifest.fallbackSubscriptionDlq, judge: (received) => judgeFallback(withoutSnsNotes(received)) },
  ];
}

/** A destination's dead-letter queues, whose messages go back to it as they are. */
export function destinationSources(manifest: Manifest, directory: Directory, name: string): Source[] {
  const queue = directory.get(name);
  if (!queue)
    throw new Error(`The router has no destination ${quote(name)}. ${suggestion(name, [...directory.keys()])}`);
  const { url, dlq, subscriptionDlq, sharedDlq, raw, fifo } = queue;

  function judge(received: ScannedMessage): Verdict {
    const message = fromRaw(received);
    const type = typeOf((!raw && fromEnveloped(received.body, {})) || message, manifest.typeHeader);
    const from = received.system.DeadLetterQueueSourceArn;
    // In the router's own, another source is this destination's queue from before it was replaced.
    if (sharedDlq && from?.includes(':sqs:') && !url.endsWith(`/${from.split(':').slice(-2).join('/')}`)) {
      return { type, stays: `other-queue: it is a dead letter of ${from}` };
    }
    const entry = outgoing(renewed(message, received), { raw: true, fifo });
    return { type, outcome: 'redriven', targets: [{ name, queueUrl: url, entry }] };
  }

  return [
    ...(dlq ? [{ queueUrl: dlq, judge }] : []),
    { queueUrl: subscriptionDlq, judge: (received) => judge(withoutSnsNotes(received)) },
  ];
}

/** A FIFO queue would discard the old id as a repeat. The new one is the same in a run that follows a killed one. */
function renewed(message: Message, { id }: ScannedMessage): Message {
  return { ...message, deduplicationId: `redrive-${id}` };
}

function withoutSnsNotes(received: ScannedMessage): ScannedMessage {
  const own = Object.entries(received.attributes).filter(([name]) => !ADDED_BY_SNS.includes(name));
  return { ...received, attributes: Object.fromEntries(own) };
}

/** A policy that the parameter holds only as a digest vouches for nothing here, which gives repeats and no loss. */
async function readHistory({ ssm }: Aws, manifest: Manifest, directory: Directory): Promise<SnsHistory> {
  const versions = (await readPlanVersions(ssm, manifest.plan)).sort((a, b) => a.version - b.version);
  const latest = readPlan(versions.at(-1)?.value ?? '');
  const destinations = [...directory].map(([name, { raw, fifo }]) => {
    const entry = latest.get(name);
    const subscription =
      entry && 'policy' in entry ? { ...entry, digest: digest([entry.target, entry.policy]) } : undefined;
    return { name, raw, fifo, subscription };
  });
  return new PlanHistory(versions, destinations, manifest.settleMillis);
}
