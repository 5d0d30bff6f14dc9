import { type Command, InvalidArgumentError } from 'commander';
import { checkTable } from '../../analysis/check/check';
import { loadCompilation, type OfflineOptions, TABLE_HELP, withTableOptions } from '../options/offline';
import { printResult, setExitCode } from '../terminal/output';
import { checkReport } from './report';
import { type VerdictOptions, withVerdict } from './verdict';

interface Options extends OfflineOptions, Omit<VerdictOptions, 'limit'> {
  readonly allowInconclusive?: boolean;
  readonly messageKb: number;
}

export function register(program: Command): void {
  withTableOptions(program.command('check'))
    .description("run a table's examples and show how it compiles; exit 1 unless it is sound and can be deployed")
    .argument('<file>', TABLE_HELP)
    .option('--no-stack-limits', 'do not say when a router with the default props needs groups')
    .option(
      '--message-kb <number>',
      'size of a message in KB, for the price of body filters and of an archive',
      parseKb,
      1,
    )
    .option('--allow-inconclusive', 'exit 0 although some routes are too complex to compare')
    .addHelpText('after', '\nExample:\n  sns-router check routes.ts')
    .action(check);
}

function check(file: string, options: Options): void {
  const compiled = loadCompilation(file, options);
  const findings = withVerdict(checkTable(compiled, options.limit, options.fifo, options.messageKb), compiled, options);
  const passes = options.allowInconclusive ? findings.verdict !== 'failed' : findings.ok;
  printResult(options, findings, checkReport(findings, compiled));
  setExitCode({ findings: !passes });
}

/** SNS bills 1 KB at least, and the other prices hold up to 64. */
function parseKb(text: string): number {
  const kb = Number(text);
  if (!(kb > 0 && kb <= 64)) throw new InvalidArgumentError('Give a number above 0, and 64 at most.');
  return Math.max(1, kb);
}
