import type { Command } from 'commander';
import { compile } from '../../compiler/compile';
import type { Registrations } from '../../router/registrations';
import { tableOf } from '../../routes/define';
import type { RouteTable } from '../../routes/types';
import { parseJson } from '../../util/parse-json';
import { messageOf } from '../../util/text';
import { type StackFlags, withStackOptions } from '../aws-options';
import { context } from '../context';
import { explainer } from '../explanation';
import { HEADER_ARGUMENTS_HELP, spellingWarnings } from '../header-arguments';
import { parseMessageArguments } from '../message-arguments';
import { envelopeWith, readMessages } from '../message-json';
import { limitOption, loadTable, type OfflineOptions, printLines, TABLE_HELP, withCompileOptions } from '../offline';
import { EXIT, printError, printJson } from '../output';
import { explainReport } from '../reports/explain';

/** What one ReceiveMessage call can give, with room for JSON's escapes. */
const MAX_INPUT = { messages: 10, bytes: 32 * 1024 * 1024 };

interface Options extends OfflineOptions, StackFlags {
  readonly body?: string;
  readonly subject?: string;
}

const NO_MESSAGE = 'Give headers, as in type=order.placed, or a message as JSON on standard input.';

export function register(program: Command): void {
  withStackOptions(withCompileOptions(program.command('explain')), 'print one JSON object a message')
    .description('show where a message goes, and why; exit 1 if it ends in the unmatched queue')
    .argument('<file>', TABLE_HELP)
    .argument(
      '[headers...]',
      `${HEADER_ARGUMENTS_HELP}. With no headers, body or subject, an SNS or SQS message is read as JSON from standard input`,
    )
    .option('--body <text>', 'message body, for headers that are read from it')
    .option('--subject <text>', 'message subject')
    .addOption(limitOption('routes to list'))
    .addHelpText(
      'after',
      `
Examples:
  sns-router explain routes.ts type=order.placed amount=12000
  sns-router explain routes.ts --body "$(cat event.json)"
  sns-router explain routes.ts type=order.refunded --stack Shop
  aws sqs receive-message --queue-url "$URL" --message-attribute-names All | sns-router explain routes.ts`,
    )
    .action(explain);
}

async function explain(file: string, headers: readonly string[], options: Options): Promise<void> {
  const routes = loadTable(file);
  const table = tableOf(routes);
  const given = parseMessageArguments(headers, table.headers, options);
  for (const warning of spellingWarnings(given.attributes ?? {}, table.headers)) printError(warning);
  const inArguments = headers.length > 0 || (options.body ?? options.subject) !== undefined;
  const messages = inArguments ? [envelopeWith(given)] : readMessages(await readInput(), table.headers);
  if (messages.length > MAX_INPUT.messages) {
    throw new Error(`The input holds ${messages.length} messages. Give ${MAX_INPUT.messages} at most.`);
  }
  const plan = compile(table, { fifo: options.fifo, bodyFilters: options.bodyFilters, safetyNet: false });
  const explanations = messages.map(explainer(routes, plan, options.limit, await registrationsOf(routes, options)));
  if (options.json) for (const explanation of explanations) printJson(explanation);
  else printLines(explanations.flatMap((each, at) => [...(at > 0 ? ['', '---', ''] : []), ...explainReport(each)]));
  context().exitCode = explanations.some(({ path }) => path.parked !== null) ? EXIT.findings : EXIT.fine;
}

/** Only a flag makes this command call AWS: the environment alone does not. */
async function registrationsOf(routes: RouteTable, options: Options): Promise<Registrations | undefined> {
  if ((options.stack ?? options.endpoint ?? options.router) === undefined) return undefined;
  // Loaded here, so that the offline command starts without the SDK.
  const { connect } = require('../../operations/aws') as typeof import('../../operations/aws');
  const { findRouter } = require('../../operations/find-router') as typeof import('../../operations/find-router');
  const { readRegistrations } =
    require('../../operations/registrations') as typeof import('../../operations/registrations');
  const aws = connect(options);
  return readRegistrations(aws, await findRouter(aws, options), routes);
}

async function readInput(): Promise<unknown> {
  if (context().stdin.isTTY) throw new Error(`There is no message to explain. ${NO_MESSAGE}`);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of context().stdin as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_INPUT.bytes)
      throw new Error(`Standard input is over 32 MiB. Give ${MAX_INPUT.messages} messages at most.`);
    chunks.push(chunk);
  }
  if (bytes === 0) throw new Error(`Standard input is empty. ${NO_MESSAGE}`);
  try {
    return parseJson(Buffer.concat(chunks));
  } catch (cause) {
    throw new Error(`Standard input is not JSON (${messageOf(cause)}). Give one JSON value, in UTF-8.`, { cause });
  }
}
