import type { Command } from 'commander';
import { headersReader, querySelection } from '../../operations/archive/find';
import type { Archived } from '../../operations/archive/order';
import { connect } from '../../operations/connection/aws';
import { findRouter } from '../../operations/deployed/find-router';
import { readHeaderList } from '../../routes/read-table';
import { nearest } from '../../util/suggestion';
import { counted, printable, quote } from '../../util/text';
import { openArchive, type RangeFlags, rangeOf, warnOfUnreadable, withRangeOptions } from '../options/archive';
import { type StackFlags, withStackOptions } from '../options/aws';
import { collect } from '../options/parsers';
import { context } from '../terminal/context';
import { columns, drained, print, printError, setExitCode } from '../terminal/output';
import { clearProgress, withProgress } from '../terminal/progress';

interface Options extends StackFlags, RangeFlags {
  readonly id?: readonly string[];
}

const HELP = `
Without --since it reads the whole archive.
Exit status 1: it was stopped, or some objects could not be read.

Examples:
  sns-router find --id order-123 --stack Shop --since 24h
  sns-router find body.orderId=4711 --stack Shop --since 7d
  sns-router find type=order.placed customer=acme --stack Shop --since 2026-03-01 --until 2026-03-02`;

export function register(program: Command): void {
  withStackOptions(withRangeOptions(program.command('find')))
    .description('search the archive: when a message was published, what it held and where it went')
    .argument(
      '[headers...]',
      'name=value, for a declared header, any attribute or a path such as body.orderId; all must hold',
    )
    .option('--id <id>', "sns-router.id, or SNS's message id; may be repeated", collect)
    .addHelpText('after', HELP)
    .action(find);
}

async function find(words: readonly string[], options: Options): Promise<void> {
  if (words.length === 0 && !options.id && !options.since) {
    throw new Error('Say what to find: --id ID, name=value, or --since for every message since then.');
  }
  const query = { ids: options.id && new Set(options.id), headers: words.map(parseCondition) };
  const range = rangeOf(options);
  const aws = connect(options);
  const manifest = await findRouter(aws, options);
  const reader = openArchive(aws, manifest);
  const fields = readHeaderList(manifest.headers);
  const headersOf = headersReader(fields);

  let found = 0;
  // One line of JSON, written as the messages come. After an error it has no end, so it cannot pass for an answer.
  const { stdout } = context();
  const write = (text: string): unknown => stdout.write(printable(text));
  const stopped = await withProgress(
    // On a terminal, it would overwrite that unfinished line.
    () => (options.json && stdout.isTTY && found > 0 ? undefined : `${reader.counts.lines} read, ${found} found`),
    async ({ signal }) => {
      for await (const message of reader.read({ ...range, ...querySelection(query, fields), signal })) {
        const { id, publishedAt, outcome, to } = message.record;
        const headers = headersOf(message.envelope);
        const json = { id, publishedAt, outcome, to, headers, body: message.envelope.Message };
        clearProgress();
        if (options.json) write((found === 0 ? '{"messages":[' : ',') + JSON.stringify(json));
        else print(...messageLines(message, headers), '');
        found++;
        await drained(signal);
      }
      return signal.aborted;
    },
  );
  if (options.json) print(found === 0 ? '{"messages":[]}' : ']}');
  else print(`Found ${counted(found)} in ${counted(reader.counts.objects, 'object')}.`);

  const declared = fields.map(({ name }) => name);
  for (const [name] of found === 0 ? query.headers : []) {
    const meant = declared.includes(name) ? undefined : nearest(name, declared);
    if (meant) printError(`warning: The table does not declare ${quote(name)}. Did you mean ${quote(meant)}?`);
  }
  if (stopped) printError('warning: Stopped before the end, so there may be more.');
  warnOfUnreadable(reader);
  setExitCode({ findings: stopped || reader.counts.unreadable > 0 });
}

function parseCondition(word: string): [string, string] {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
  if (name) return [name, value];
  throw new Error(
    `${quote(word)} is not a header. Write name=value, as in type=order.placed, or give an id with --id.`,
  );
}

function messageLines({ record, envelope }: Archived, headers: object): string[] {
  const rows = {
    outcome: record.outcome,
    reason: record.reason,
    routes: record.routes.join(', '),
    to: record.to.join(', '),
    'SNS id': record.messageId === record.id ? undefined : record.messageId,
    group: record.groupId,
    subject: typeof envelope.Subject === 'string' ? envelope.Subject : undefined,
    headers: JSON.stringify(headers),
    body: envelope.Message,
  };
  const filled = Object.entries(rows).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return [`${record.publishedAt}  ${record.id}`, ...columns(filled, '  ')];
}
