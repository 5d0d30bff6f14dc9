// Compares what SNS delivers for a table's policies with what the model predicts.

import type { Sample } from '../../analysis/samples/sample';
import type { SubscriptionState } from '../../aws/subscriptions';
import { passesFilter } from '../../filter/subscription';
import { messageWith } from '../../routes/write-message';
import { messageOf } from '../../util/text';
import type { PolicyCase, ProbeCases } from './cases';
import { type Check, readBackProblems, type Verdict, verdictOf } from './checks';
import { each, type Pacing, pause } from './pacing';
import type { ProbeMessage, ProbeTopic, SubscribeResult } from './topic';

export interface ProbeResult extends PolicyCase {
  readonly refusal?: string;
  /** How many samples our model says that the policy matches. */
  readonly predicted: number;
  readonly missing: readonly Sample[];
  readonly unexpected: readonly Sample[];
}

export async function probePolicies(
  topic: ProbeTopic,
  { policies, samples, fields }: ProbeCases,
  pacing: Pacing,
): Promise<{ results: ProbeResult[]; readBack: Check }> {
  // A message is known by its body, so each has its own.
  const messages = samples.map((sample, at): ProbeMessage => {
    const { body = '{}', ...rest } = messageWith(fields, sample);
    return { ...rest, body: JSON.stringify({ ...JSON.parse(body), probe_sample: at }) };
  });
  const subscribed = await each(pacing, policies, (filter) => topic.subscribe(filter));
  await pause(pacing);
  await each(pacing, messages, (message) => topic.publish(message));

  const results = await each(pacing, policies, async (tested, at): Promise<ProbeResult> => {
    const subscription = subscribed[at] as SubscribeResult;
    const matches = messages.map((message) => passesFilter(tested, message));
    const predicted = matches.filter(Boolean).length;
    if ('refusal' in subscription) return { ...tested, ...subscription, predicted, missing: [], unexpected: [] };
    const arrived = await topic.collect(subscription.queueUrl, pacing.waitSeconds);
    const delivered = messages.map(({ body }) => arrived.has(body));
    return {
      ...tested,
      predicted,
      missing: samples.filter((_, index) => matches[index] && !delivered[index]),
      unexpected: samples.filter((_, index) => delivered[index] && !matches[index]),
    };
  });

  const filtered = policies.flatMap((filter, at) => {
    const subscription = subscribed[at] as SubscribeResult;
    return 'arn' in subscription && Object.keys(filter.policy).length > 0 ? { ...filter, ...subscription } : [];
  });
  const verdict = await topic.read(filtered.map(({ arn }) => arn)).then(
    (states) => verdictOf(filtered.flatMap((filter, at) => readBackProblems(filter, states[at] as SubscriptionState))),
    (error): Verdict => ({ status: 'not-checked', detail: messageOf(error) }),
  );
  return { results, readBack: { id: 'read-back', assumption: 'SNS returns a policy as it was given', ...verdict } };
}

export function isAsPredicted({ refusal, missing, unexpected }: ProbeResult): boolean {
  return refusal === undefined && missing.length + unexpected.length === 0;
}
