import type { Command } from 'commander';
import { checkTable } from '../../analysis/check/check';
import { loadCompilation, type OfflineOptions, printResult, TABLE_HELP, withTableOptions } from '../offline';
import { checkReport } from '../reports/check';

export function register(program: Command): void {
  withTableOptions(program.command('check'))
    .description("run a table's examples and show how it compiles; exit 1 for a dead route or a failed example")
    .argument('<file>', TABLE_HELP)
    .addHelpText('after', '\nExample:\n  sns-router check routes.ts')
    .action(check);
}

function check(file: string, options: OfflineOptions): void {
  const compiled = loadCompilation(file, options);
  const findings = checkTable(compiled, options.limit, options.fifo);
  printResult(options, findings, checkReport(findings, compiled), findings.ok);
}
