// Works out how many drops must be counted, from what the queues were given and which invocations were killed.
// The run has discovery, so the router holds each such message, and the verifier drops it.

import { type Held, readPack, readPackHeader } from '../../lib/formats/pack';
import type { FinishedInvocation, RuntimeEvent } from '../../lib/local/events';
import { recordsOf, returnedBy } from './strikes';
import { DROPPED_TYPE } from './table';
import { identify } from './traffic';

export interface DropAudit {
  readonly dueInMetric: number;
  readonly inMetric: number;
  readonly dueInRedrive: number;
  readonly inRedrive: number;
  /** Published, and never given to anything that could count it. */
  readonly unseen: number;
}

export interface FallbackQueues {
  readonly hold: string;
  readonly fallbackDlq: string;
  readonly fallbackSubscriptionDlq: string;
}

export function miscounted({ dueInMetric, inMetric, dueInRedrive, inRedrive, unseen }: DropAudit): number {
  return Math.abs(dueInMetric - inMetric) + Math.abs(dueInRedrive - inRedrive) + unseen;
}

export class Drops {
  private dueInMetric = 0;
  private dueInRedrive = 0;
  private readonly unseen = new Set<number>();

  constructor(private readonly urls: FallbackQueues) {}

  observe(event: RuntimeEvent): void {
    if (event.type === 'published' && event.attributes.type?.StringValue === DROPPED_TYPE)
      this.unseen.add(identify(event.body).number);
    if (event.type !== 'enqueued') return;
    const { queueUrl, published, body } = event;
    const { hold, fallbackDlq, fallbackSubscriptionDlq } = this.urls;
    // One that the verifier holds again says whom it has reached, and is the same copy.
    const held = queueUrl === hold ? undecidedIn(body).filter(({ owed }) => !owed.reached) : [];
    const isDead = queueUrl === fallbackDlq && isDropped(body);
    const isUndelivered =
      queueUrl === fallbackSubscriptionDlq && published?.attributes.type?.StringValue === DROPPED_TYPE;
    this.dueInMetric += held.length;
    if (isDead || isUndelivered) this.dueInRedrive++;
    for (const text of [...held.map(({ envelope }) => envelope), ...(isDead || isUndelivered ? [body] : [])])
      this.unseen.delete(identify(JSON.parse(text).Message).number);
  }

  /** The verifier had counted all that it did not give back, and the whole batch now comes again. */
  killed(invocation: FinishedInvocation): void {
    const returned = new Set(returnedBy(invocation));
    for (const record of recordsOf(invocation.event))
      if (!returned.has(record)) this.dueInMetric += undecidedIn(record.body).length;
  }

  close(inMetric: number, inRedrive: number): DropAudit {
    const { dueInMetric, dueInRedrive, unseen } = this;
    return { dueInMetric, inMetric, dueInRedrive, inRedrive, unseen: unseen.size };
  }
}

/** The messages to drop that a pack leaves to the verifier. */
function undecidedIn(body: string): Held[] {
  return readPackHeader(body) ? readPack(body).filter(({ owed, envelope }) => owed.reroute && isDropped(envelope)) : [];
}

function isDropped(envelope: string): boolean {
  return envelope.includes(`"${DROPPED_TYPE}"`) && JSON.parse(envelope).MessageAttributes?.type?.Value === DROPPED_TYPE;
}
