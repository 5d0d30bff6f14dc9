import type { Command } from 'commander';
import { auditSubscriptions } from '../../analysis/audit/audit';
import { subscriptionsIn } from '../../analysis/audit/template-subscriptions';
import { JSON_HELP, limitOption, type OfflineOptions, printResult } from '../offline';
import { auditReport } from '../reports/audit';
import { readTemplates } from '../templates';

export function register(program: Command): void {
  program
    .command('audit')
    .description('check SNS subscriptions; exit 1 if SNS would refuse one, or a message reaches none')
    .argument('<path>', 'a CloudFormation or SAM template in JSON or YAML, or a cdk.out folder')
    .addOption(limitOption())
    .option('--json', JSON_HELP)
    .addHelpText('after', '\nExample:\n  cdk synth --quiet && sns-router audit cdk.out')
    .action(audit);
}

function audit(path: string, options: OfflineOptions): void {
  const found = auditSubscriptions(subscriptionsIn(readTemplates(path)), options.limit);
  printResult(options, found, auditReport(found), found.ok);
}
