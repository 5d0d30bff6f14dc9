import { type Command, InvalidArgumentError } from 'commander';
import type { Message } from '../../aws/message';
import { connect } from '../../operations/aws';
import { findRouter, type StackOptions, withStackOptions } from '../../operations/find-router';
import { type Group, Groups, typeOf, unreachedLines } from '../../operations/groups';
import { tryParked } from '../../operations/read-parked';
import { type Scanned, scanQueue, surveyQueue } from '../../operations/scan';
import type { EnvelopeAttributes } from '../../routes/attributes';
import { append } from '../../util/collections';
import { quote } from '../../util/text';
import { context } from '../context';
import { EXIT, print, printJson } from '../output';
import { counted, withProgress } from '../progress';

interface Options extends StackOptions {
  readonly samples: number;
}

/** The start of an SNS envelope, so `explain` takes it. */
interface Sample {
  readonly Type: 'Notification';
  readonly MessageId: string;
  readonly TopicArn: string;
  readonly Timestamp: string;
  readonly MessageAttributes: EnvelopeAttributes;
  readonly Message: string;
}

/** With these, samples take bounded memory even where every message is large and has a type of its own. */
const BODY_LENGTH = 1_000;
const MAX_SAMPLES = 1_000;
const NO_NOTE = "unknown: it has no note, so the reason is only in the function's log";

export function register(program: Command): void {
  withStackOptions(program.command('unmatched'))
    .description('count the unmatched messages by type and reason, with samples; it consumes nothing')
    .option('--samples <count>', 'for each type and reason', sampleCount, 2)
    .addHelpText('after', '\nExit status 1: there are unmatched messages.')
    .addHelpText('after', '\nExample:\n  sns-router unmatched --stack Shop --samples 5')
    .action(unmatched);
}

async function unmatched(options: Options): Promise<void> {
  const aws = connect(options);
  const manifest = await findRouter(aws, options);
  const groups = new Groups();
  const samples = new Map<Group, Sample[]>();
  let room = MAX_SAMPLES;
  let oldest = Infinity;

  function visit(batch: readonly Scanned[]): [] {
    for (const received of batch) {
      const { message, reason = NO_NOTE } = tryParked(received);
      const group = groups.add(typeOf(message, manifest.typeHeader), reason);
      if (group.count <= options.samples && room-- > 0) append(samples, group, sampleOf(message));
      oldest = Math.min(oldest, Number(received.system.SentTimestamp ?? Infinity));
    }
    return [];
  }
  const survey = await surveyQueue(aws.sqs, manifest.unmatched, true);
  const { unreached } = await withProgress(
    () => `${counted(groups.total)} read`,
    (stop) => scanQueue(aws.sqs, { ...survey, stop, visit }),
  );

  const { total } = groups;
  const since = Number.isFinite(oldest) ? new Date(oldest).toISOString() : null;
  if (options.json) {
    const listed = groups.list().map((group) => ({ ...group, samples: samples.get(group) ?? [] }));
    printJson({ router: manifest.routerName, total, unreached, oldest: since, groups: listed });
  } else {
    print(
      `${counted(total, 'unmatched message')}${since ? `, the oldest parked at ${since}:` : '.'}`,
      ...groups.lines((group) => samples.get(group)?.flatMap(sampleLines) ?? []),
      ...unreachedLines(unreached),
    );
  }
  context().exitCode = total + unreached > 0 ? EXIT.findings : EXIT.fine;
}

function sampleOf({ envelope }: Message): Sample {
  const { Type, MessageId, TopicArn, Timestamp, MessageAttributes = {}, Message } = envelope;
  return { Type, MessageId, TopicArn, Timestamp, MessageAttributes, Message: Message.slice(0, BODY_LENGTH) };
}

function sampleLines({ MessageId, Timestamp, MessageAttributes, Message }: Sample): string[] {
  const headers = Object.entries(MessageAttributes).map(([name, { Type, Value }]) =>
    Type === 'Number' ? `${name}=${Value}` : `${name}=${quote(Value)}${Type === 'String' ? '' : ` (${Type})`}`,
  );
  return [`      ${Timestamp}  ${MessageId}  ${headers.join(' ') || '(no attributes)'}`, `        ${quote(Message)}`];
}

function sampleCount(text: string): number {
  if (/^\d{1,3}$/.test(text) && Number(text) <= 100) return Number(text);
  throw new InvalidArgumentError('Give a number from 0 to 100.');
}
