import { type Command, Option } from 'commander';
import { regionOf } from '../../aws/addresses';
import { LIMITS } from '../../aws/limits';
import type { PublishError } from '../../client/errors';
import { PublishBatcher } from '../../client/publish/publish-batcher';
import { connect } from '../../operations/connection/aws';
import { findRouter } from '../../operations/deployed/find-router';
import { type NumberedEntry, publishAll } from '../../operations/publish/publish';
import { readHeaderList } from '../../routes/read-table';
import { counted } from '../../util/text';
import { type StackFlags, withStackOptions } from '../options/aws';
import { HEADER_ARGUMENTS_HELP } from '../options/header-arguments';
import { rateOption, slipOption } from '../options/messages';
import { printError, printResult, setExitCode } from '../terminal/output';
import { withProgress } from '../terminal/progress';
import { entryFromArguments, type MessageFlags } from './arguments';
import { parseMessages, readText } from './message-file';

interface Options extends StackFlags, MessageFlags {
  readonly file?: string;
  readonly rate?: number;
}

/** The SDK retries within each attempt. */
const MAX_ATTEMPTS = 4;
const HELP = `
A line of the file: {"headers":{"type":"order.placed","amount":40},"body":{"sku":"a1"}}
It may also have id, groupId, slip and attributes. All lines are checked before any is sent.
A line that discard saved is sent exactly as it is.
Exit status 1: some lines were not published.

Examples:
  sns-router publish type=order.placed amount=12000 --body '{"sku":"a1"}' --stack Shop
  sns-router publish --file orders.jsonl --endpoint http://127.0.0.1:4588`;

const MAY_HAVE_ARRIVED = 'They may still have arrived. A consumer skips a second copy only if its line has an id.';

export function register(program: Command): void {
  withStackOptions(program.command('publish'))
    .description("publish one message, or a JSON Lines file, to a running router's topic")
    .argument('[headers...]', HEADER_ARGUMENTS_HELP)
    .option(
      '--body <text>',
      'message body, sent unchanged. Without it, headers that are read from the body make it up (default: "{}")',
    )
    .option('--id <text>', 'message id (default: random)')
    .option('--group-id <text>', 'message group id (required on a FIFO topic)')
    .addOption(slipOption())
    .addOption(
      new Option('--file <path>', 'JSON Lines file, or - for stdin').conflicts(['body', 'id', 'groupId', 'slip']),
    )
    .addOption(rateOption())
    .addHelpText('after', HELP)
    .action(publish);
}

async function publish(headers: readonly string[], options: Options): Promise<void> {
  const { file } = options;
  if ((file === undefined) === (headers.length === 0 && (options.body ?? options.slip) === undefined)) {
    throw new Error('Give either headers, as in type=order.placed, or --file. A --body alone will do too.');
  }
  const text = file === undefined ? '' : await readText(file);
  const aws = connect(options);
  const manifest = await findRouter(aws, options);
  const { topicArn, fifo } = manifest;
  // No known values: a type that the table does not list yet may still be published.
  const rules = { headers: readHeaderList(manifest.headers), fifo, maxBytes: LIMITS.topicBytes };
  const sns = aws.sns(regionOf(topicArn));
  const batcher = new PublishBatcher({ ...rules, sns, topicArn, maxAttempts: MAX_ATTEMPTS });
  if (file !== undefined) return publishFile(batcher, parseMessages(text, file, rules), options);

  const published = await batcher.send(entryFromArguments(headers, rules, options)).catch((error: PublishError) => {
    throw error.cause ?? error;
  });
  const line = `Published ${published.id} (SNS message id ${published.messageId}).`;
  printResult(options, { published: 1, ...published }, [line]);
}

async function publishFile(batcher: PublishBatcher, entries: NumberedEntry[], options: Options): Promise<void> {
  const { published, failed, unsentFrom, fatal } = await withProgress(
    (count) => `${count} of ${entries.length} published`,
    (progress) => publishAll(batcher, entries, { ...progress, rate: options.rate }),
  );
  printResult(options, { published, failed, unsentFrom }, [
    `Published ${counted(published)} of ${entries.length}.`,
    ...(failed.length > 0
      ? [`These lines failed: ${failed.map(({ line }) => line).join(', ')}.`, MAY_HAVE_ARRIVED]
      : []),
    ...(unsentFrom === null ? [] : [`Line ${unsentFrom} and those after it were not sent.`]),
  ]);
  if (failed[0]) printError(`line ${failed[0].line}: ${failed[0].error}`);
  setExitCode({ failed: fatal, findings: published < entries.length });
}
