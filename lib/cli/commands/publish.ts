import { type Command, Option } from 'commander';
import { fromEnvelopeAttributes } from '../../aws/envelope';
import { LIMITS } from '../../aws/limits';
import { ID_ATTRIBUTE } from '../../client/attributes';
import type { PublishError } from '../../client/errors';
import { type Entry, entryMaker, type TopicRules } from '../../client/publish/entry';
import { PublishBatcher } from '../../client/publish/publish-batcher';
import { connect } from '../../operations/aws';
import { isLasting } from '../../operations/failures';
import { findRouter, type StackOptions, withStackOptions } from '../../operations/find-router';
import { toEnvelopeAttributes } from '../../routes/attributes';
import { mapConcurrently } from '../../util/concurrency';
import { context } from '../context';
import { HEADER_ARGUMENTS_HELP, parseHeaderArguments, spellingWarnings } from '../header-arguments';
import { entriesOf, type NumberedEntry, readText } from '../message-file';
import { EXIT, print, printError, printJson } from '../output';
import { counted, Pace, rate, withProgress } from '../progress';

interface Options extends StackOptions {
  readonly body: string;
  readonly id?: string;
  readonly groupId?: string;
  readonly file?: string;
  readonly rate?: number;
}

const UNDER_WAY = 320;
/** Each is several tries by the client. */
const ATTEMPTS = 4;
const HELP = `
A line of the file: {"headers":{"type":"order.placed","amount":40},"body":{"sku":"a1"}}
It may also have id, groupId and attributes. All lines are checked before any is sent.
Exit status 1: some lines were not published.

Examples:
  sns-router publish type=order.placed amount=12000 --body '{"sku":"a1"}' --stack Shop
  sns-router publish --file orders.jsonl --endpoint http://127.0.0.1:4588`;

export function register(program: Command): void {
  withStackOptions(program.command('publish'))
    .description("publish one message, or a JSON Lines file, to a running router's topic")
    .argument('[headers...]', HEADER_ARGUMENTS_HELP)
    .option('--body <text>', 'sent as it is', '{}')
    .option('--id <text>', 'the message id, in place of a random one')
    .option('--group-id <text>', 'needed on a FIFO topic')
    .addOption(
      new Option('--file <path>', 'a message a line; - for standard input').conflicts(['body', 'id', 'groupId']),
    )
    .option('--rate <number>', 'at most this many messages a second', rate)
    .addHelpText('after', HELP)
    .action(publish);
}

async function publish(headers: readonly string[], options: Options): Promise<void> {
  const { file } = options;
  if ((file === undefined) === (headers.length === 0)) {
    throw new Error('Give either headers, as in type=order.placed, or --file.');
  }
  const text = file === undefined ? '' : await readText(file);
  const aws = connect(options);
  const { topicArn, fifo, headers: types } = await findRouter(aws, options);
  // No known values: a type that the table does not list yet is a fair thing to try.
  const declared = Object.entries(types).map(([name, type]) => ({ name, type, known: [] }));
  const rules = { headers: declared, fifo, maxBytes: LIMITS.topicBytes };
  const batcher = new PublishBatcher({
    ...rules,
    sns: aws.sns(topicArn.split(':')[3]),
    topicArn,
    maxAttempts: ATTEMPTS,
  });
  if (file !== undefined) return publishAll(batcher, entriesOf(text, file, entryMaker(rules)), options);

  const published = await batcher.send(oneEntry(headers, rules, options)).catch((error: PublishError) => {
    throw error.cause ?? error;
  });
  if (options.json) printJson({ published: 1, ...published });
  else print(`Published ${published.id}, which SNS calls ${published.messageId}.`);
}

/** The headers go as they were typed, malformed or not: this is how to see what the router makes of one. */
function oneEntry(headers: readonly string[], rules: TopicRules, { body, id, groupId }: Options): Entry {
  const attributes = parseHeaderArguments(headers, rules.headers);
  for (const warning of spellingWarnings(attributes, rules.headers)) printError(warning);
  if (ID_ATTRIBUTE in attributes) throw new Error(`Give ${ID_ATTRIBUTE} with --id.`);
  if (rules.fifo && groupId === undefined) throw new Error('The topic is FIFO. Give --group-id.');
  const entry = entryMaker(rules)({ headers: {}, body, id, groupId });
  const typed = fromEnvelopeAttributes(toEnvelopeAttributes(attributes));
  return {
    ...entry,
    request: { ...entry.request, MessageAttributes: { ...typed, ...entry.request.MessageAttributes } },
  };
}

async function publishAll(batcher: PublishBatcher, entries: readonly NumberedEntry[], options: Options): Promise<void> {
  const pace = new Pace(options.rate);
  const failed = new AbortController();
  const failures: { line: number; error: string }[] = [];
  let [started, published] = [0, 0];
  let lasting = false;

  await withProgress(
    () => `${published} of ${entries.length} published`,
    (interrupted) => {
      // Nothing is started after a failure, so the lines that are left can be sent later, in their order.
      const stop = AbortSignal.any([interrupted, failed.signal]);
      let turn = Promise.resolve();
      return mapConcurrently(entries, UNDER_WAY, async ({ line, entry }) => {
        turn = turn.then(() => pace.ready(stop)).then(() => pace.spend(1));
        await turn;
        if (stop.aborted) return;
        started++;
        try {
          await batcher.send(entry);
          published++;
        } catch (error) {
          const { code, cause } = error as PublishError;
          const { name, message } = (code === 'group-failed' ? error : cause) as Error;
          lasting ||= isLasting(name);
          failures.push({ line, error: message });
          failed.abort();
        }
      });
    },
  );

  failures.sort((a, b) => a.line - b.line);
  const unsentFrom = entries[started]?.line ?? null;
  if (options.json) printJson({ published, failed: failures, unsentFrom });
  else {
    print(
      `Published ${counted(published)} of ${entries.length}.`,
      ...(failures.length > 0 ? [`These lines failed: ${failures.map(({ line }) => line).join(', ')}.`] : []),
      ...(unsentFrom === null ? [] : [`Line ${unsentFrom} and those after it were not sent.`]),
    );
  }
  if (failures[0]) printError(`line ${failures[0].line}: ${failures[0].error}`);
  context().exitCode = lasting ? EXIT.badCall : published < entries.length ? EXIT.findings : EXIT.fine;
}
