import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, InvalidArgumentError } from 'commander';
import { type Sample, sampleAttributes } from '../../analysis/samples/sample';
import { FILTER_LIMITS } from '../../filter/limits';
import { matchesFilterPolicy } from '../../filter/match';
import { type AwsOptions, connect, withAwsOptions } from '../../operations/aws';
import { type Cases, casesOf, type Subject } from '../../operations/probe/cases';
import { ProbeTopic, type Subscribed } from '../../operations/probe/topic';
import { tableOf } from '../../routes/define';
import { loadRoutes } from '../../routes/routes-file';
import { mapConcurrently } from '../../util/concurrency';
import { context } from '../context';
import { formatHeaderArguments } from '../header-arguments';
import { columns, EXIT, print, printError, printJson } from '../output';
import { counted, withProgress } from '../progress';

interface Options extends AwsOptions {
  readonly wait: number;
}

interface Result extends Subject {
  readonly refusal?: string;
  /** How many samples our model says that the policy matches. */
  readonly predicted: number;
  readonly missing: readonly Sample[];
  readonly unexpected: readonly Sample[];
}

const PARALLEL_CALLS = 25;
const MAX_SHOWN = 5;

export function register(program: Command): void {
  withAwsOptions(program.command('probe'))
    .description("check on a temporary topic that SNS accepts a table's policies and delivers as predicted")
    .argument('<file>', 'a .ts, .js or .json table')
    .option('--wait <seconds>', 'for the policies to take effect, and for late deliveries', seconds, 5)
    .addHelpText('after', '\nIt touches no stack, and removes what it creates. Exit status 1: SNS did something else.')
    .addHelpText('after', '\nExample:\n  sns-router probe routes.ts --profile sandbox --region eu-west-1')
    .action(probe);
}

async function probe(file: string, options: Options): Promise<void> {
  const cases = casesOf(tableOf(loadRoutes(file)));
  const filtered = cases.subjects.filter(({ policy }) => Object.keys(policy).length > 0).length;
  if (filtered > FILTER_LIMITS.policiesPerTopic) {
    throw new Error(
      `The probe needs ${filtered} policies, and a topic holds ${FILTER_LIMITS.policiesPerTopic}. Split the table.`,
    );
  }
  const aws = connect(options);
  const topic = new ProbeTopic(aws.sns(), aws.sqs);
  let leftOver: string | undefined;
  const results = await withProgress(
    () => `Probing on ${topic.name}`,
    (stop) =>
      run(topic, cases, options.wait, stop).finally(async () => {
        leftOver = await topic.remove();
        if (leftOver) printError(`Remove the topic and queues named ${topic.name}* yourself. ${leftOver}`);
      }),
  );

  const { samples, uncovered } = cases;
  const agrees = results.every(isAsPredicted);
  const endpoint = aws.endpoint ?? null;
  if (options.json) printJson({ agrees, endpoint, samples: samples.length, uncovered, policies: results });
  else {
    const heads = columns(
      results.map((result) => [result.kind, result.name, verdictOf(result)]),
      '  ',
    );
    print(
      `${counted(samples.length)} tried on each subscription, ${endpoint ? `at ${endpoint}` : 'on AWS'}:`,
      ...results.flatMap((result, at) => [heads[at] as string, ...surprises(result)]),
      ...(uncovered.length > 0 ? [`No sample was found that these policies match: ${uncovered.join(', ')}.`] : []),
      agrees
        ? 'Every policy was accepted, and every delivery was as predicted.'
        : 'Not as predicted. A new policy may take 15 minutes, so try --wait 900 before you distrust the table.',
    );
  }
  context().exitCode = leftOver ? EXIT.badCall : agrees ? EXIT.fine : EXIT.findings;
}

async function run(
  topic: ProbeTopic,
  { subjects, samples }: Cases,
  wait: number,
  stop: AbortSignal,
): Promise<Result[]> {
  const each = <T, R>(items: readonly T[], step: (item: T, at: number) => Promise<R>): Promise<R[]> =>
    mapConcurrently(items, PARALLEL_CALLS, (item, at) => {
      if (stop.aborted) throw new Error('Stopped before there was a result.');
      return step(item, at);
    });
  await topic.create();
  const subscribed = await each(subjects, ({ policy }) => topic.subscribe(policy));
  await sleep(wait * 1000, undefined, { signal: stop }).catch(() => {});
  await each(samples, (sample, at) => topic.publish(sample, String(at)));

  return each(subjects, async (subject, at): Promise<Result> => {
    const subscription = subscribed[at] as Subscribed;
    const matches = (sample: Sample): boolean => matchesFilterPolicy(subject.policy, sampleAttributes(sample));
    const predicted = samples.filter(matches).length;
    if ('refusal' in subscription) return { ...subject, ...subscription, predicted, missing: [], unexpected: [] };
    const arrived = await topic.collect(subscription.queueUrl, wait);
    const wrong = samples.filter((sample, index) => matches(sample) !== arrived.has(String(index)));
    return { ...subject, predicted, missing: wrong.filter(matches), unexpected: wrong.filter((one) => !matches(one)) };
  });
}

function isAsPredicted({ refusal, missing, unexpected }: Result): boolean {
  return refusal === undefined && missing.length + unexpected.length === 0;
}

function verdictOf(result: Result): string {
  if (result.refusal !== undefined) return `REFUSED: ${result.refusal}`;
  if (isAsPredicted(result)) return `got its ${result.predicted}, and no other`;
  return `WRONG: ${result.missing.length} of ${result.predicted} missing, ${result.unexpected.length} unexpected`;
}

function surprises(result: Result): string[] {
  if (isAsPredicted(result)) return [];
  const shown = (label: string, samples: readonly Sample[]): string[] =>
    samples.slice(0, MAX_SHOWN).map((sample) => `      ${label}: ${formatHeaderArguments(sample)}`);
  return [
    `      policy: ${JSON.stringify(result.policy)}`,
    ...shown('missing', result.missing),
    ...shown('unexpected', result.unexpected),
  ];
}

function seconds(text: string): number {
  if (/^\d{1,4}$/.test(text) && Number(text) >= 1 && Number(text) <= 1800) return Number(text);
  throw new InvalidArgumentError('Give a number from 1 to 1800.');
}
