import type { Command } from 'commander';
import type { Sample } from '../../analysis/samples/sample';
import { connect } from '../../operations/aws';
import { probeCases } from '../../operations/probe/cases';
import { type Answer, isAsPredicted, type ProbeResult, runProbe } from '../../operations/probe/probe';
import { ProbeTopic } from '../../operations/probe/topic';
import { tableOf } from '../../routes/define';
import { loadRoutes } from '../../routes/routes-file';
import type { Field } from '../../routes/table';
import { type AwsFlags, numberParser, withAwsOptions } from '../aws-options';
import { context } from '../context';
import { formatHeaderArguments } from '../header-arguments';
import { columns, counted, printError, printResult, setExitCode } from '../output';
import { withProgress } from '../progress';

const MAX_SHOWN = 5;

export function register(program: Command): void {
  withAwsOptions(program.command('probe'))
    .description("check on a temporary topic that SNS accepts a table's policies and delivers as predicted")
    .argument('<file>', 'a .ts, .js or .json table')
    .option('--wait <seconds>', 'time to allow for new policies and late deliveries', numberParser(1, 1800), 5)
    .addHelpText(
      'after',
      '\nIt touches no stack, and removes what it creates. Exit status 1: SNS did not behave as predicted.',
    )
    .addHelpText('after', '\nExample:\n  sns-router probe routes.ts --profile sandbox --region eu-west-1')
    .action(probe);
}

async function probe(file: string, options: AwsFlags & { readonly wait: number }): Promise<void> {
  const cases = probeCases(tableOf(loadRoutes(file)));
  const aws = connect(options);
  const topic = new ProbeTopic(aws.sns(), aws.sqs);
  const waitSeconds = context().waits?.probeSeconds ?? options.wait;
  let cleanupError: string | undefined;
  const { results, answers } = await withProgress(
    () => `Probing on ${topic.name}`,
    ({ signal }) =>
      runProbe(topic, cases, { signal, waitSeconds }).finally(async () => {
        cleanupError = await topic.remove();
        if (cleanupError) printError(`Remove the topic and queues named ${topic.name}* yourself. ${cleanupError}`);
      }),
  );

  const { samples, uncovered } = cases;
  const agrees = results.every(isAsPredicted);
  const endpoint = aws.endpoint ?? null;
  const rows = results.map((result) => [result.kind, result.name, verdictOf(result)]);
  printResult(
    options,
    { agrees, endpoint, samples: samples.length, uncovered, policies: results, questions: answers },
    [
      `${counted(samples.length)} tried on each subscription, ${endpoint ? `at ${endpoint}` : 'on AWS'}:`,
      ...columns(rows, '  ').flatMap((line, at) => [line, ...mismatchLines(results[at] as ProbeResult, cases.fields)]),
      ...(uncovered.length > 0 ? [`No sample was found that these policies match: ${uncovered.join(', ')}.`] : []),
      'Open questions about SNS:',
      ...answers.map((answer) => `  ${answer.question} ${answerOf(answer, endpoint === null)}`),
      agrees
        ? 'Every policy was accepted, and every delivery was as predicted.'
        : 'Not as predicted. A new policy may take 15 minutes to apply, so try again with --wait 900.',
    ],
  );
  setExitCode({ failed: Boolean(cleanupError), findings: !agrees });
}

function verdictOf(result: ProbeResult): string {
  if (result.refusal !== undefined) return `REFUSED: ${result.refusal}`;
  if (isAsPredicted(result)) return `OK: ${result.predicted} delivered, as predicted`;
  return `WRONG: ${result.missing.length} of ${result.predicted} missing, ${result.unexpected.length} unexpected`;
}

function mismatchLines(result: ProbeResult, fields: readonly Field[]): string[] {
  if (isAsPredicted(result)) return [];
  const shown = (label: string, samples: readonly Sample[]): string[] =>
    samples.slice(0, MAX_SHOWN).map((sample) => `      ${label}: ${formatHeaderArguments(sample, fields)}`);
  return [
    `      policy: ${JSON.stringify(result.policy)}`,
    ...shown('missing', result.missing),
    ...shown('unexpected', result.unexpected),
  ];
}

function answerOf({ delivered, refusal, ifDelivered }: Answer, onAws: boolean): string {
  if (refusal !== undefined) return `Refused: ${refusal}`;
  // An emulator's answer says nothing of SNS.
  return delivered ? `Yes.${ifDelivered && onAws ? ` ${ifDelivered}` : ''}` : 'No.';
}
