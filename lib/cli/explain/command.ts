import type { Command } from 'commander';
import type { Envelope } from '../../aws/envelope';
import { explainer, parkedIn } from '../../operations/explain/explanation';
import { envelopeWith, parseMessageArguments } from '../../operations/explain/message';
import { slipAttributes } from '../../routes/slip';
import type { Field } from '../../routes/table';
import { tryParseJson } from '../../util/json';
import { parseJson } from '../../util/parse-json';
import { messageOf } from '../../util/text';
import { namesStack, type StackFlags, withStackOptions } from '../options/aws';
import { HEADER_ARGUMENTS_HELP, spellingWarnings } from '../options/header-arguments';
import { slipOption } from '../options/messages';
import { limitOption, type OfflineOptions, TABLE_HELP, withCompileOptions } from '../options/offline';
import { context } from '../terminal/context';
import { printError, printJson, printLines, setExitCode } from '../terminal/output';
import { readMessages } from './message-json';
import { explainReport, receiverLines } from './report';
import { explainedRouter, splitArguments } from './table';

/** A JSON value may hold what one ReceiveMessage call can give, with room for JSON's escapes. */
const MAX_INPUT = { messages: 10, lines: 100, bytes: 32 * 1024 * 1024 };

interface Options extends OfflineOptions, StackFlags {
  readonly body?: string;
  readonly subject?: string;
  readonly slip?: readonly string[];
}

const NO_MESSAGE = 'Give headers, as in type=order.placed, or a message as JSON on standard input.';

export function register(program: Command): void {
  withStackOptions(withCompileOptions(program.command('explain')), 'print one JSON object a message')
    .description('show where a message goes, and why; exit 1 if it or a part of it ends in the unmatched queue')
    .argument('[file]', `${TABLE_HELP}. With --stack it may be left out, for the deployed table`)
    .argument(
      '[headers...]',
      `${HEADER_ARGUMENTS_HELP}. With no headers, body or subject, an SNS or SQS message is read as JSON or JSON Lines from standard input`,
    )
    .option('--body <text>', 'message body, for a split and for headers that are read from it')
    .option('--subject <text>', 'message subject')
    .addOption(slipOption())
    .addOption(limitOption('routes to list'))
    .addHelpText(
      'after',
      `
Examples:
  sns-router explain routes.ts type=order.placed amount=12000
  sns-router explain routes.ts --body "$(cat event.json)"
  sns-router explain type=order.refunded --stack Shop
  aws sqs receive-message --queue-url "$URL" --message-attribute-names All | sns-router explain routes.ts`,
    )
    .action(explain);
}

async function explain(first: string | undefined, rest: readonly string[], options: Options): Promise<void> {
  const { file, headers } = splitArguments(first === undefined ? rest : [first, ...rest]);
  const explained = await explainedRouter(file, options);
  const { table } = explained.router;
  const slip = Object.entries(slipAttributes(options.slip ?? [])).map((attribute) => attribute.join('='));
  const given = parseMessageArguments([...headers, ...slip], table.headers, options);
  for (const warning of spellingWarnings(given.attributes ?? {}, table.headers)) printError(warning);
  const inArguments = headers.length + slip.length > 0 || (options.body ?? options.subject) !== undefined;
  const messages = inArguments ? [envelopeWith(given)] : messagesIn(await readInput(), table.headers);
  const explanations = messages.map(explainer(explained, options.limit));
  if (options.json) for (const explanation of explanations) printJson(explanation);
  else
    printLines(
      explanations.flatMap((each, at) => [
        ...(at > 0 ? ['', '---', ''] : []),
        ...(namesStack(options) ? [...receiverLines(each, options.limit), ''] : []),
        ...explainReport(each),
      ]),
    );
  const hops = explanations.flatMap(({ slip }) => slip?.stops ?? []);
  setExitCode({
    findings: hops.some(({ path }) => path.parked !== null) || explanations.some((each) => parkedIn(each) > 0),
  });
}

function messagesIn(values: readonly unknown[], declared: readonly Field[]): Envelope[] {
  const messages = values.flatMap((value) => readMessages(value, declared));
  const max = values.length > 1 ? MAX_INPUT.lines : MAX_INPUT.messages;
  if (messages.length > max) throw new Error(`The input holds ${messages.length} messages. Give ${max} at most.`);
  return messages;
}

/** One JSON value, or one for each line. */
async function readInput(): Promise<unknown[]> {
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
    const text = new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
    const lines = text.split(/\r\n?|\n/);
    if (!isJsonLines(lines)) return [parseJson(text)];
    return lines.flatMap((line, at) => (line.trim() === '' ? [] : [parseJson(line, at + 1)]));
  } catch (cause) {
    throw new Error(`Standard input is not JSON (${messageOf(cause)}). Give one JSON value or JSON Lines, in UTF-8.`, {
      cause,
    });
  }
}

/** One JSON value has no second line if its first is whole. */
function isJsonLines(lines: readonly string[]): boolean {
  const [first = '', second] = lines.filter((line) => line.trim() !== '');
  return second !== undefined && tryParseJson(first) !== undefined;
}
