// What is counted of one message.

import type { Envelope } from '../../aws/envelope';
import { type Counted, countedType, DROPPED, PARKED } from '../../formats/counts';
import { type Reading, typeReader } from '../../routes/read-message';
import type { Field, Table } from '../../routes/table';
import { type Action, type Job, parkReason } from '../action';
import { type Results, reachedBy } from '../execute';
import { publishedAt } from '../published-at';

export type CountedReader = (envelope: Envelope, receivers: readonly string[], reading?: Reading) => Counted;

/** With the message's `reading`, it does not parse the body again. */
export function countedReader({ headers, typeHeader }: Table): CountedReader {
  const field = headers.find(({ name }) => name === typeHeader) as Field;
  const typeOf = typeReader(field);
  let now = 0;
  return (envelope, receivers, reading) => {
    const value = reading?.values[typeHeader];
    const isRead = typeof value === 'string' || (reading && !reading.malformed && value === undefined);
    // An envelope that SNS did not write can hold anything as its time.
    const time = publishedAt(envelope) || Infinity;
    if (time > now) now = Date.now();
    const at = Math.min(time, now);
    return { type: countedType(isRead ? (value as string | undefined) : typeOf(envelope)), at, receivers };
  };
}

/** Of a job that has been run. A destination counts once it is owed the message, and a claim once it has it. */
export function receiversOf(job: Job, results: Results): readonly string[] {
  if (job.actions.length === 0) return job.delivered;
  const undone = results.undone.get(job) ?? [];
  const isUnsentClaim = (action: Action): boolean => 'queue' in action && undone.includes(action);
  const deliveries = job.actions.filter(({ kind }) => kind === 'deliver');
  const parked = results.parked.has(job);
  const sent = reachedBy(job, results).filter((_, at) => !isUnsentClaim(deliveries[at] as Action));
  // It was parked for a refusal. Of several destinations, the results do not say whose.
  const refused = parked && parkReason(job) === undefined && sent.length === 1;
  return [
    ...job.delivered,
    ...(refused ? [] : sent),
    ...(parked ? [PARKED] : []),
    ...(job.actions.some(({ kind }) => kind === 'drop') ? [DROPPED] : []),
  ];
}
