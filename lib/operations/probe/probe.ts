import { setTimeout as sleep } from 'node:timers/promises';
import type { Sample } from '../../analysis/samples/sample';
import { passesFilter } from '../../filter/subscription';
import { messageWith } from '../../routes/write-message';
import { mapConcurrently } from '../../util/concurrency';
import type { PolicyCase, ProbeCases } from './cases';
import { QUESTIONS, type Question } from './questions';
import type { ProbeMessage, ProbeTopic, SubscribeResult } from './topic';

export interface ProbeResult extends PolicyCase {
  readonly refusal?: string;
  /** How many samples our model says that the policy matches. */
  readonly predicted: number;
  readonly missing: readonly Sample[];
  readonly unexpected: readonly Sample[];
}

export interface Answer extends Omit<Question, 'message'> {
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
  const { policies, samples, fields } = cases;
  // A message is known by its body, so each has its own.
  const messages = samples.map((sample, at): ProbeMessage => {
    const { body = '{}', ...rest } = messageWith(fields, sample);
    return { ...rest, body: JSON.stringify({ ...JSON.parse(body), probe_sample: at }) };
  });
  const { signal, waitSeconds } = options;
  const each = <T, R>(items: readonly T[], step: (item: T, at: number) => Promise<R>): Promise<R[]> =>
    mapConcurrently(items, PARALLEL_CALLS, (item, at) => {
      if (signal.aborted) throw new Error('Stopped before there was a result.');
      return step(item, at);
    });
  await topic.create();
  const subscribed = await each(policies, (filter) => topic.subscribe(filter));
  const asked = await each(QUESTIONS, (filter) => topic.subscribe(filter));
  await sleep(waitSeconds * 1000, undefined, { signal }).catch(() => {});
  await each(messages, (message) => topic.publish(message));
  await each(QUESTIONS, ({ message, id }) => topic.publish({ body: id, ...message }));

  const answers = each(QUESTIONS, async ({ message, ...question }, at): Promise<Answer> => {
    const subscription = asked[at] as SubscribeResult;
    if ('refusal' in subscription) return { ...question, ...subscription, delivered: false };
    return {
      ...question,
      delivered: (await topic.collect(subscription.queueUrl, waitSeconds)).has(message.body ?? question.id),
    };
  });
  const results = each(policies, async (tested, at): Promise<ProbeResult> => {
    const subscription = subscribed[at] as SubscribeResult;
    const matches = messages.map((message) => passesFilter(tested, message));
    const predicted = matches.filter(Boolean).length;
    if ('refusal' in subscription) return { ...tested, ...subscription, predicted, missing: [], unexpected: [] };
    const arrived = await topic.collect(subscription.queueUrl, waitSeconds);
    const delivered = messages.map(({ body }) => arrived.has(body));
    const missing = samples.filter((_, index) => matches[index] && !delivered[index]);
    return {
      ...tested,
      predicted,
      missing,
      unexpected: samples.filter((_, index) => delivered[index] && !matches[index]),
    };
  });
  // Both end before the caller removes the queues.
  await Promise.allSettled([results, answers]);
  return { results: await results, answers: await answers };
}

export function isAsPredicted({ refusal, missing, unexpected }: ProbeResult): boolean {
  return refusal === undefined && missing.length + unexpected.length === 0;
}
