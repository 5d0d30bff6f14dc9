import type { Command } from 'commander';
import { auditSubscriptions } from '../../analysis/audit/audit';
import { withAwsOptions } from '../options/aws';
import { JSON_HELP, limitOption, type OfflineOptions } from '../options/offline';
import { readSource, SOURCE_HELP, type SourceOptions } from '../options/subscription-source';
import { printResult, setExitCode } from '../terminal/output';
import { auditReport } from './report';

export function register(program: Command): void {
  const command = program
    .command('audit')
    .description('check SNS subscriptions; exit 1 if one has a mistake, or a message reaches none')
    .argument('[path]', SOURCE_HELP)
    .option('--topic <arn>', 'read a live topic, in place of a path')
    .addOption(limitOption());
  withAwsOptions(command, JSON_HELP)
    .addHelpText('after', '\nExample:\n  cdk synth --quiet && sns-router audit cdk.out')
    .action(audit);
}

async function audit(path: string | undefined, options: OfflineOptions & SourceOptions): Promise<void> {
  if (path !== undefined && options.topic !== undefined) throw new Error('Give a path or --topic, not both.');
  const source = await readSource(path, options);
  const audited = auditSubscriptions(source, options.limit);
  const isDeserted = options.topic !== undefined && source.subscriptions.length === 0;
  const gaps = [{ topic: options.topic ?? '', samples: [{}], unless: [] }];
  const found = isDeserted ? { ...audited, ok: false, counts: { topics: 1, subscriptions: 0 }, gaps } : audited;
  printResult(options, found, auditReport(found, path === undefined));
  setExitCode({ findings: !found.ok });
}
