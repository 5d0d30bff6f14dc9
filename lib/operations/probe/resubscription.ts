// The drift check tells by its ARN that a subscription was deleted and made again between two readings.

import { isDenial } from '../../aws/errors';
import { messageOf } from '../../util/text';
import type { Answer, Findings } from './checks';
import { type Pacing, pause, throwIfStopped } from './pacing';
import type { ProbeTopic } from './topic';

const QUESTION = { id: 'resubscribed-arn', question: 'Does a subscription get a new ARN when it is made again?' };
/** No message of the probe has this attribute. */
const FILTER = { policy: { probe_unused: ['x'] } };

export async function probeResubscription(topic: ProbeTopic, pacing: Pacing): Promise<Findings> {
  return { checks: [], answers: [{ ...QUESTION, ...(await resubscribe(topic, pacing)) }] };
}

async function resubscribe(topic: ProbeTopic, pacing: Pacing): Promise<Pick<Answer, 'answer' | 'detail'>> {
  const queue = await topic.createQueue();
  const first = await topic.subscribe(FILTER, queue);
  if ('refusal' in first) return { answer: 'not-checked', detail: first.refusal };
  try {
    await topic.unsubscribe(first.arn);
  } catch (error) {
    if (isDenial(error)) return { answer: 'not-checked', detail: messageOf(error) };
    throw error;
  }
  await pause(pacing);
  throwIfStopped(pacing.signal);
  const second = await topic.subscribe(FILTER, queue);
  if ('refusal' in second) return { answer: 'not-checked', detail: second.refusal };
  return { answer: second.arn === first.arn ? 'no' : 'yes' };
}
