import type { Command } from 'commander';
import type { Sample } from '../../analysis/samples/sample';
import { connect } from '../../operations/connection/aws';
import type { Answer, Check } from '../../operations/probe/checks';
import { isAsPredicted, type ProbeResult, probeCases } from '../../operations/probe/policies';
import { Probe } from '../../operations/probe/probe';
import { tableOf } from '../../routes/define';
import { loadRoutes } from '../../routes/routes-file';
import type { Field } from '../../routes/table';
import { counted } from '../../util/text';
import { type AwsFlags, withAwsOptions } from '../options/aws';
import { formatHeaderArguments } from '../options/header-arguments';
import { numberParser } from '../options/parsers';
import { context } from '../terminal/context';
import { columns, printError, printResult, setExitCode } from '../terminal/output';
import { withProgress } from '../terminal/progress';

const MAX_SHOWN = 5;

export function register(program: Command): void {
  withAwsOptions(program.command('probe'))
    .description("check on a temporary topic that SNS accepts a table's policies and delivers as predicted")
    .argument('<file>', 'a .ts, .js or .json table')
    .option('--wait <seconds>', 'time to allow for new policies and late deliveries', numberParser(1, 1800), 5)
    .addHelpText(
      'after',
      '\nIt creates two topics, their queues and two small stacks, and removes them. Exit status 1: SNS did not behave as predicted.',
    )
    .addHelpText('after', '\nExample:\n  sns-router probe routes.ts --profile sandbox --region eu-west-1')
    .action(probe);
}

async function probe(file: string, options: AwsFlags & { readonly wait: number }): Promise<void> {
  const cases = probeCases(tableOf(loadRoutes(file)));
  const aws = connect(options);
  const run = new Probe(aws);
  const waitSeconds = context().waits?.probeSeconds ?? options.wait;
  let cleanupError: string | undefined;
  const { results, checks, answers } = await withProgress(
    () => `Probing on ${run.name}`,
    ({ signal }) =>
      run.run(cases, { signal, waitSeconds }).finally(async () => {
        cleanupError = await run.remove();
        if (cleanupError)
          printError(`Remove the stacks, topics and queues named ${run.name}* yourself. ${cleanupError}`);
      }),
  );

  const { samples, uncovered } = cases;
  const agrees = results.every(isAsPredicted) && checks.every(({ status }) => status !== 'wrong');
  const unchecked = checks.filter(({ status }) => status === 'not-checked').length;
  const endpoint = aws.endpoint ?? null;
  const rows = results.map((result) => [result.kind, result.name, verdictOf(result)]);
  printResult(
    options,
    { agrees, endpoint, samples: samples.length, uncovered, policies: results, checks, questions: answers },
    [
      `${counted(samples.length)} tried on each subscription, ${endpoint ? `at ${endpoint}` : 'on AWS'}:`,
      ...columns(rows, '  ').flatMap((line, at) => [line, ...mismatchLines(results[at] as ProbeResult, cases.fields)]),
      ...(uncovered.length > 0 ? [`No sample was found that these policies match: ${uncovered.join(', ')}.`] : []),
      'What the router relies on:',
      ...checks.flatMap(checkLines),
      'Open questions, which cannot fail the probe:',
      ...answers.map((answer) => `  ${answer.question} ${answerOf(answer, endpoint === null)}`),
      agrees
        ? `Every policy was accepted, and every delivery was as predicted.${unchecked > 0 ? ` Not checked: ${unchecked} of ${checks.length} assumptions.` : ''}`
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

function checkLines({ assumption, status, detail }: Check): string[] {
  if (status === 'ok') return [`  OK: ${assumption}.`];
  return [`  ${status === 'wrong' ? 'WRONG' : 'Not checked'}: ${assumption}.`, `      ${detail}`];
}

function answerOf({ answer, refusal, detail, ifYes }: Answer, onAws: boolean): string {
  if (answer === 'not-checked') return `Not checked: ${detail}`;
  if (refusal !== undefined) return `Refused: ${refusal}`;
  // An emulator's answer says nothing of SNS.
  return answer === 'yes' ? `Yes.${ifYes && onAws ? ` ${ifYes}` : ''}` : 'No.';
}
