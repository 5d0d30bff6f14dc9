import { setTimeout as sleep } from 'node:timers/promises';
import { type Sample, sampleAttributes } from '../../analysis/samples/sample';
import { matchesFilterPolicy } from '../../filter/match';
import { mapConcurrently } from '../../util/concurrency';
import type { PolicyCase, ProbeCases } from './cases';
import { QUESTIONS, type Question } from './questions';
import type { ProbeTopic, SubscribeResult } from './topic';

export interface ProbeResult extends PolicyCase {
  readonly refusal?: string;
  /** How many samples our model says that the policy matches. */
  readonly predicted: number;
  readonly missing: readonly Sample[];
  readonly unexpected: readonly Sample[];
}

export interface Answer extends Omit<Question, 'attributes'> {
  readonly delivered: boolean;
  readonly refusal?: string;
}

export interface ProbeReport {
  readonly results: readonly ProbeResult[];
  readonly answers: readonly Answer[];
}

type Options = { readonly signal: AbortSignal; readonly waitSeconds: number };

const PARALLEL_CALLS = 25;

/** Creates the topic and compares what SNS delivers with the model. The caller removes the topic, whatever happens. */
export async function runProbe(topic: ProbeTopic, cases: ProbeCases, options: Options): Promise<ProbeReport> {
  const { policies, samples } = cases;
  const { signal, waitSeconds } = options;
  const each = <T, R>(items: readonly T[], step: (item: T, at: number) => Promise<R>): Promise<R[]> =>
    mapConcurrently(items, PARALLEL_CALLS, (item, at) => {
      if (signal.aborted) throw new Error('Stopped before there was a result.');
      return step(item, at);
    });
  await topic.create();
  const subscribed = await each(policies, ({ policy }) => topic.subscribe(policy));
  const asked = await each(QUESTIONS, ({ policy }) => topic.subscribe(policy));
  await sleep(waitSeconds * 1000, undefined, { signal }).catch(() => {});
  await each(samples, (sample, at) => topic.publish(sampleAttributes(sample), String(at)));
  await each(QUESTIONS, ({ attributes, id }) => topic.publish(attributes, id));

  const answers = each(QUESTIONS, async ({ attributes: _, ...question }, at): Promise<Answer> => {
    const subscription = asked[at] as SubscribeResult;
    if ('refusal' in subscription) return { ...question, ...subscription, delivered: false };
    return { ...question, delivered: (await topic.collect(subscription.queueUrl, waitSeconds)).has(question.id) };
  });
  const results = each(policies, async (tested, at): Promise<ProbeResult> => {
    const subscription = subscribed[at] as SubscribeResult;
    const matches = (sample: Sample): boolean => matchesFilterPolicy(tested.policy, sampleAttributes(sample));
    const predicted = samples.filter(matches).length;
    if ('refusal' in subscription) return { ...tested, ...subscription, predicted, missing: [], unexpected: [] };
    const arrived = await topic.collect(subscription.queueUrl, waitSeconds);
    const wrong = samples.filter((sample, index) => matches(sample) !== arrived.has(String(index)));
    return { ...tested, predicted, missing: wrong.filter(matches), unexpected: wrong.filter((one) => !matches(one)) };
  });
  // Both end before the caller removes the queues.
  await Promise.allSettled([results, answers]);
  return { results: await results, answers: await answers };
}

export function isAsPredicted({ refusal, missing, unexpected }: ProbeResult): boolean {
  return refusal === undefined && missing.length + unexpected.length === 0;
}
