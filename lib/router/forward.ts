import type { SQSClient } from '@aws-sdk/client-sqs';
import type { Message } from '../aws/message';
import type { Delivery } from '../formats/settings';
import { reason } from '../routes/match';
import { append } from '../util/collections';
import { quote } from '../util/text';
import type { Decision } from './decide';
import { outgoing } from './outgoing';
import { parkedForms } from './parked';
import { sendAll } from './send';

export interface Job {
  readonly message: Message;
  readonly decision: Decision;
  /** Why it is in the unmatched queue, once it is. */
  parked?: string;
  /** Why it must be tried again. */
  failure?: string;
}

export interface Queues {
  readonly unmatchedUrl: string;
  destination(name: string): (Delivery & { readonly url: string }) | undefined;
}

/** Carries out the decisions, in no particular order, and notes on each job how it went. */
export async function forward(sqs: SQSClient, queues: Queues, jobs: readonly Job[]): Promise<void> {
  const sends = jobs.flatMap((job) =>
    job.decision.send.flatMap((name) => {
      const queue = queues.destination(name);
      if (queue) return { job, name, queueUrl: queue.url, entry: outgoing(job.message, queue) };
      job.failure = `the queue of ${quote(name)} is not in the directory`;
      return [];
    }),
  );
  const refusals = new Map<Job, { readonly name: string; readonly why: string }[]>();
  for (const [{ job, name }, { code, detail, refused }] of await sendAll(sqs, sends)) {
    const what = `the queue of ${quote(name)} answered ${code}: ${quote(detail)}`;
    if (refused) append(refusals, job, { name, why: reason('refused', what) });
    else job.failure = what;
  }

  let parking = jobs.flatMap((job) => {
    const refused = refusals.get(job) ?? [];
    const why = job.decision.park ?? refused[0]?.why;
    if (why === undefined || job.failure) return [];
    const delivered = job.decision.reaches?.filter((name) => !refused.some((refusal) => refusal.name === name));
    return { job, why, forms: parkedForms(job.message, why, delivered) };
  });
  // Should SQS refuse a form for a reason that we did not foresee, the next may still keep the message.
  while (parking.length > 0) {
    const attempts = parking.flatMap(({ job, why, forms: [entry, ...forms] }) => {
      if (entry) return { job, why, forms, entry, queueUrl: queues.unmatchedUrl };
      job.failure = 'the unmatched queue takes it in no form';
      return [];
    });
    const failures = await sendAll(sqs, attempts);
    parking = attempts.filter((attempt) => {
      const failure = failures.get(attempt);
      if (!failure) attempt.job.parked = attempt.why;
      else if (!failure.refused)
        attempt.job.failure = `the unmatched queue answered ${failure.code}: ${quote(failure.detail)}`;
      return failure?.refused;
    });
  }
}
