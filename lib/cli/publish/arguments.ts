// The one message that `publish` is given on the command line.

import { fromEnvelopeAttributes } from '../../aws/envelope';
import { ID_ATTRIBUTE } from '../../client/attributes';
import { type Entry, entryMaker, type TopicRules } from '../../client/publish/entry';
import { startSlip } from '../../client/publish/slip';
import { hasRoomFor } from '../../formats/attribute-budget';
import { exactNumber, type MessageAttribute, parseStringArray, toEnvelopeAttributes } from '../../routes/attributes';
import type { Field, FieldValue } from '../../routes/table';
import { messageWith } from '../../routes/write-message';
import { quote } from '../../util/text';
import { parseHeaderArguments, spellingWarnings } from '../options/header-arguments';
import { printError } from '../terminal/output';

export interface MessageFlags {
  readonly body?: string;
  readonly id?: string;
  readonly groupId?: string;
  readonly slip?: readonly string[];
}

/** Headers and body are sent as typed, even if malformed, so that a user can see how the router handles them. */
export function entryFromArguments(args: readonly string[], rules: TopicRules, flags: MessageFlags): Entry {
  const given = parseHeaderArguments(args, rules.headers);
  for (const warning of spellingWarnings(given, rules.headers)) printError(warning);
  if (ID_ATTRIBUTE in given) throw new Error(`Give ${ID_ATTRIBUTE} with --id.`);
  if (rules.fifo && flags.groupId === undefined) throw new Error('The topic is FIFO. Give --group-id.');

  const placed = rules.headers.filter(
    ({ name, source, list }) => Object.hasOwn(given, name) && (list || source.kind !== 'attribute'),
  );
  const inBody = placed.find(({ source }) => source.kind === 'body');
  if (inBody && flags.body !== undefined) {
    throw new Error(`The header ${quote(inBody.name)} is read from the body. Put it in --body, or leave --body out.`);
  }
  const values = placed.map((field) => [field.name, headerValue(field, given[field.name] as MessageAttribute)]);
  const { attributes, body, subject } = messageWith(placed, Object.fromEntries(values));
  const others = Object.entries(given).filter(([name]) => !placed.some((field) => field.name === name));
  const typed = fromEnvelopeAttributes(toEnvelopeAttributes({ ...Object.fromEntries(others), ...attributes }));

  const { id, groupId } = flags;
  const slip = flags.slip && startSlip(flags.slip, undefined);
  const entry = entryMaker({ ...rules, headers: [] })({ headers: {}, body: flags.body ?? body, id, groupId, slip });
  const MessageAttributes = { ...typed, ...entry.request.MessageAttributes };
  if (!hasRoomFor(MessageAttributes)) {
    printError('warning: With its id, the message has more attributes than raw delivery carries. Move some to --body.');
  }
  return { ...entry, request: { ...entry.request, Subject: subject, MessageAttributes } };
}

function headerValue({ name, type, list }: Field, { DataType, StringValue: text = '' }: MessageAttribute): FieldValue {
  if (DataType === 'Number') {
    const number = exactNumber(text);
    if (number === undefined) throw new Error(`A double would change ${quote(name)}. Write it in --body.`);
    return number;
  }
  if (list || DataType === 'String.Array') return (parseStringArray(text) as string[] | undefined) ?? [text];
  return type === 'boolean' && (text === 'true' || text === 'false') ? text === 'true' : text;
}
