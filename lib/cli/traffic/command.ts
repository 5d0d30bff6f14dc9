import type { Command } from 'commander';
import { connect } from '../../operations/connection/aws';
import { findRouter } from '../../operations/deployed/find-router';
import { readTraffic } from '../../operations/traffic/traffic';
import { type RangeFlags, rangeOf, withRangeOptions } from '../options/archive';
import { type StackFlags, withStackOptions } from '../options/aws';
import { typeOption } from '../options/messages';
import { collect } from '../options/parsers';
import { printError, printResult } from '../terminal/output';
import { trafficLines } from './report';

interface Options extends StackFlags, RangeFlags {
  readonly type?: readonly string[];
  readonly to?: readonly string[];
  readonly all?: boolean;
}

const DEFAULT_MILLIS = 24 * 3_600_000;
const HELP = `
Counts are kept by the hour for 30 days. Without --since it shows 24 hours.

Examples:
  sns-router traffic --stack Shop --since 7d
  sns-router traffic --stack Shop --since 30d --type order.refunded
  sns-router traffic --stack Shop --to ledger`;

export function register(program: Command): void {
  withRangeOptions(withStackOptions(program.command('traffic')))
    .description('count the messages by type and receiver, and list who gets nothing and what changed')
    .addOption(typeOption())
    .option('--to <name>', 'only this destination, claim:NAME or subscriber; may be repeated', collect)
    .option('--all', 'list everything, instead of what fits a screen')
    .addHelpText('after', HELP)
    .action(traffic);
}

async function traffic(options: Options): Promise<void> {
  const { until, type: types, to: receivers } = options;
  const since = options.since ?? new Date((until ? Date.parse(until) : Date.now()) - DEFAULT_MILLIS).toISOString();
  const range = rangeOf({ since, until }, Date.now());
  const aws = connect(options);
  const manifest = await findRouter(aws, options);
  const found = await readTraffic(aws, manifest, { ...range, types, receivers });
  printResult(options, { router: manifest.routerName, ...found }, trafficLines(found, options.all));
  for (const warning of found.warnings) printError(warning);
}
