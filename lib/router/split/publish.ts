import type { EntryFailure } from '../../aws/batch';
import type { SnsMessage } from '../../aws/message';
import { type Job, partsIn } from '../action';
import { type Sender, sendAll } from '../senders/sender';

/** Gives a failure for each job with a part that may not have arrived. A passing one outranks a refusal. */
export async function publishParts(
  jobs: readonly Job[],
  sender: Sender,
  published: Set<SnsMessage>,
): Promise<Map<Job, EntryFailure>> {
  const sendsOf = (job: Job): { job: Job; part: SnsMessage; sender: Sender; entry: unknown }[] =>
    partsIn(job).map((part) => ({ job, part, sender, entry: sender.entryOf(part) }));
  const failures = new Map<Job, EntryFailure>();
  const publish = async (sends: ReturnType<typeof sendsOf>): Promise<void> => {
    const failed = await sendAll(sends);
    for (const send of sends) if (!failed.has(send)) published.add(send.part);
    for (const [{ job }, failure] of failed)
      if (failure.kind !== 'invalid' || !failures.has(job)) failures.set(job, failure);
  };
  // One entry of a batch can fail while a later one succeeds, and nothing could then restore the order. So on a FIFO
  // topic a part is sent only once the one before it has arrived.
  const publishInOrder = async (job: Job): Promise<void> => {
    for (const send of sendsOf(job)) if (!failures.has(job)) await publish([send]);
  };
  if (sender.address.endsWith('.fifo')) await Promise.all(jobs.map(publishInOrder));
  else await publish(jobs.flatMap(sendsOf));
  return failures;
}
