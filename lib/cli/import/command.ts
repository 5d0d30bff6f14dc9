import { type Command, InvalidArgumentError, Option } from 'commander';
import type { HeaderType } from '../../analysis/import/headers';
import { type ImportedTable, importSubscriptions } from '../../analysis/import/import';
import { selectTopic } from '../../analysis/import/topic';
import { defaultStackSize, stackRefusals, tableRefusals } from '../../aws/stack-limits';
import { compile } from '../../compiler/compile';
import { HEADER_TYPES } from '../../routes/grammar';
import { readTable } from '../../routes/read-table';
import { inLine, printable, quote } from '../../util/text';
import { withAwsOptions } from '../options/aws';
import { readSource, SOURCE_HELP, type SourceOptions } from '../options/subscription-source';
import { context } from '../terminal/context';
import { literal } from '../terminal/literal';
import { printLines, setExitCode } from '../terminal/output';
import { importedModule } from './module';

interface Options extends SourceOptions {
  readonly format: 'json' | 'ts';
  readonly header?: ReadonlyMap<string, HeaderType>;
  readonly external?: boolean;
  readonly json?: boolean;
}

const HELP = `
SNS allows a queue one subscription to a topic, so a router cannot take a queue over while
its old subscription exists. The steps are printed on standard error.

Example:
  sns-router import --topic arn:aws:sns:us-east-1:123456789012:orders --format ts > routes.ts`;

export function register(program: Command): void {
  const command = program
    .command('import')
    .description('print a table that does what existing subscriptions do; exit 1 if some cannot be translated')
    .argument('[path]', SOURCE_HELP)
    .option('--topic <arn>', 'read a live topic; with a path, the name of the topic to import')
    .addOption(new Option('--format <name>', 'ts adds the destinations prop').choices(['json', 'ts']).default('json'))
    .option(
      '--header <key=type>',
      'the type of an attribute or body.PATH, such as tags=string[]; repeatable',
      addHeader,
    )
    .option('--external', 'make every route external, so that each subscription stays as it is');
  withAwsOptions(command).addHelpText('after', HELP).action(importTable);
}

function addHeader(text: string, earlier: ReadonlyMap<string, HeaderType> = new Map()): Map<string, HeaderType> {
  const [, key, type = ''] = /^(.+)=([^=]+)$/s.exec(text) ?? [];
  if (key && Object.hasOwn(HEADER_TYPES, type)) return new Map(earlier).set(key, type as HeaderType);
  throw new InvalidArgumentError(`Write KEY=TYPE, where TYPE is one of ${Object.keys(HEADER_TYPES).join(', ')}.`);
}

async function importTable(path: string | undefined, options: Options): Promise<void> {
  const { format, json, topic, header, external } = options;
  if (json && format === 'ts') throw new Error('Give --json or --format ts, not both.');
  const source = await readSource(path, options);
  const chosen = path === undefined ? source : selectTopic(source, topic);
  const imported = importSubscriptions(chosen, { headers: header, external });
  const { definition, omitted, inexact } = imported;

  const fifo = chosen.subscriptions.some((each) => [each.topic, each.endpoint].some((arn) => arn?.endsWith('.fifo')));
  const plan = compile(readTable(definition), { fifo });
  const grouped = stackRefusals(defaultStackSize(plan)).length > 0;
  if (format === 'ts') printLines(importedModule(imported, grouped));
  else printLines(json ? [JSON.stringify(definition)] : literal(definition, 'json').split('\n'));

  const refusals = tableRefusals(plan, fifo).map(({ message }) => message);
  for (const line of remarks(imported, refusals)) context().stderr.write(`${printable(line)}\n`);
  setExitCode({ findings: omitted.length + inexact.length + refusals.length > 0 });
}

function remarks(imported: ImportedTable, refusals: readonly string[]): string[] {
  const { omitted, inexact, notes } = imported;
  return [
    ...omitted.map(({ name, why }) => `Not imported: ${name}: ${why}`),
    ...inexact.map(({ name, why }) => `Not exact: ${name}: ${why}`),
    ...refusals.map((message) => `Cannot be deployed: ${message}`),
    ...notes.map((note) => `Note: ${note}`),
    ...takeoverSteps(imported),
  ];
}

/** The deploys that take queues over from their subscriptions. */
function takeoverSteps({ destinations }: ImportedTable): string[] {
  if (destinations.size === 0) return [];
  const names = inLine([...destinations.keys()].map(quote));
  return [
    `More than one deploy: ${names}. SNS allows a queue one subscription to a topic, so the router cannot have these queues while their subscriptions exist.`,
    '  1. Deploy this table with no queue under destinations, so that the router makes new ones. Give each its rawMessageDelivery.',
    '  2. Let each consumer read its new queue too. It gets each message twice for a while.',
    '  3. Remove the old subscriptions.',
    '  4. Drain the old queues. Or give them under destinations, deploy, and drain the new ones.',
  ];
}
