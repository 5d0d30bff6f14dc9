// Forces deliveries to fail, and looks for them in the subscription's dead-letter queue.

import { MAX_ATTRIBUTES } from '../../routes/attributes';
import { type Answer, type Findings, verdictOf } from './checks';
import { manyAttributes, probeMessage } from './messages';
import { each, type Pacing, pause } from './pacing';
import type { ProbeMessage, ProbeTopic } from './topic';

const PLAIN = probeMessage('dead-letter', manyAttributes(1));
/** It has no room for the attributes that SNS may add to a dead letter. */
const FULL = probeMessage('dead-letter-full', manyAttributes(MAX_ATTRIBUTES));
const TOO_FULL = probeMessage('dead-letter-too-full', manyAttributes(MAX_ATTRIBUTES + 1));

export async function probeDeadLetters(topic: ProbeTopic, pacing: Pacing): Promise<Findings> {
  const [closed, deadLetters] = [await topic.createQueue({ closed: true }), await topic.createQueue()];
  const subscription = await topic.subscribe({ policy: { probe_0: ['x'] } }, closed, deadLetters);
  await pause(pacing);
  await each(pacing, [PLAIN, FULL, TOO_FULL], (message) => topic.publish(message));
  const arrived = await topic.collect(deadLetters.queueUrl, pacing.waitSeconds);

  function problemsOf({ body, attributes = {} }: ProbeMessage): string[] {
    if ('refusal' in subscription) return [subscription.refusal];
    const kept = arrived.get(body);
    if (!kept) return ['it did not arrive there'];
    const lost = Object.keys(attributes).filter((name) => kept[name]?.StringValue !== attributes[name]?.StringValue);
    return lost.length > 0 ? [`it lost the attributes ${lost.join(', ')}`] : [];
  }
  const ask = (id: string, question: string, yes: unknown): Answer => ({ id, question, answer: yes ? 'yes' : 'no' });
  return {
    checks: [
      {
        id: 'dead-letter',
        assumption: "A message that a queue denies goes to the subscription's dead-letter queue",
        ...verdictOf(problemsOf(PLAIN)),
      },
      {
        id: 'dead-letter-ten-attributes',
        assumption: 'A dead letter keeps all of its ten attributes',
        ...verdictOf(problemsOf(FULL)),
      },
    ],
    answers: [
      ask('dead-letter-reason', 'Does SNS add ErrorCode to a dead letter?', arrived.get(PLAIN.body)?.ErrorCode),
      ask(
        'dead-letter-eleven',
        'Does a raw message with 11 attributes become a dead letter?',
        arrived.has(TOO_FULL.body),
      ),
    ],
  };
}
