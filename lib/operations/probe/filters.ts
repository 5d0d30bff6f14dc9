// Tries the assumptions and asks the questions about filters, each on a subscription of its own.

import { ASSUMPTIONS, deliveryProblems } from './assumptions';
import { type Answer, type Check, type Findings, verdictOf } from './checks';
import { each, type Pacing, pause } from './pacing';
import { QUESTIONS } from './questions';
import type { ProbeTopic, SubscribeResult } from './topic';

export async function probeFilters(topic: ProbeTopic, pacing: Pacing): Promise<Findings> {
  const assumed = await each(pacing, ASSUMPTIONS, (filter) => topic.subscribe(filter));
  const asked = await each(pacing, QUESTIONS, (filter) => topic.subscribe(filter));
  await pause(pacing);
  const messages = [
    ...ASSUMPTIONS.flatMap(({ matches, misses }) => [...matches, ...misses]),
    ...QUESTIONS.map(({ id, message }) => ({ body: id, ...message })),
  ];
  await each(pacing, messages, (message) => topic.publish(message));

  const checks = await each(pacing, ASSUMPTIONS, async (tested, at): Promise<Check> => {
    const subscription = assumed[at] as SubscribeResult;
    const problems =
      'refusal' in subscription
        ? [subscription.refusal]
        : deliveryProblems(tested, await topic.collect(subscription.queueUrl, pacing.waitSeconds));
    return { id: tested.id, assumption: tested.assumption, ...verdictOf(problems) };
  });
  const answers = await each(pacing, QUESTIONS, async ({ message, ...question }, at): Promise<Answer> => {
    const subscription = asked[at] as SubscribeResult;
    if ('refusal' in subscription) return { ...question, ...subscription, answer: 'no' };
    const arrived = await topic.collect(subscription.queueUrl, pacing.waitSeconds);
    return { ...question, answer: arrived.has(message.body ?? question.id) ? 'yes' : 'no' };
  });
  return { checks, answers };
}
