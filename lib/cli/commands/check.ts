import type { Command } from 'commander';
import { checkTable } from '../../analysis/check/check';
import { checkReport } from '../check-report';
import { context } from '../context';
import {
  FIFO_HELP,
  JSON_HELP,
  limitOption,
  loadCompilation,
  type OfflineOptions,
  printLines,
  TABLE_HELP,
} from '../offline';
import { EXIT, printJson } from '../output';

export function register(program: Command): void {
  program
    .command('check')
    .description("run a table's examples and show how it compiles; exit 1 for a dead route or a failed example")
    .argument('<file>', TABLE_HELP)
    .option('--fifo', FIFO_HELP)
    .addOption(limitOption())
    .option('--json', JSON_HELP)
    .addHelpText('after', '\nExample:\n  sns-router check routes.ts')
    .action(check);
}

function check(file: string, options: OfflineOptions): void {
  const compiled = loadCompilation(file, options);
  const findings = checkTable(compiled, { most: options.limit, fifo: options.fifo });
  if (options.json) printJson(findings);
  else printLines(checkReport(findings, compiled));
  context().exitCode = findings.ok ? EXIT.fine : EXIT.findings;
}
