// A whole message as a person gives it: headers, each put where the table reads it, a body and a subject.

import type { Sample } from '../../analysis/samples/sample';
import type { Envelope } from '../../aws/envelope';
import { toEnvelopeAttributes } from '../../routes/attributes';
import { parseHeaderArguments } from '../../routes/parse-headers';
import type { Field, FieldValue } from '../../routes/table';
import type { PlainMessage } from '../../routes/types';
import { messageWith } from '../../routes/write-message';
import { quote } from '../../util/text';

type Parts = Pick<PlainMessage, 'body' | 'subject'>;

export function parseMessageArguments(args: readonly string[], declared: readonly Field[], parts: Parts): PlainMessage {
  const lifted = declared.filter(({ source }) => source.kind !== 'attribute');
  const attributes = { ...parseHeaderArguments(args, declared) };
  const values = lifted.flatMap(({ name, type }): [string, FieldValue][] => {
    if (!Object.hasOwn(attributes, name)) return [];
    const { DataType, StringValue: text = '' } = attributes[name] ?? {};
    delete attributes[name];
    if (DataType !== 'String') return [[name, DataType === 'Number' ? Number(text) : JSON.parse(text)]];
    if (type !== 'boolean') return [[name, text]];
    if (text === 'true' || text === 'false') return [[name, text === 'true']];
    throw new Error(`The header ${quote(name)} is a boolean, and ${quote(text)} is not. Write true or false.`);
  });
  return { ...withHeaders(parts, lifted, Object.fromEntries(values)), attributes };
}

/** The body and the subject, each as it is given or else as these headers make it. */
export function withHeaders(parts: Parts, declared: readonly Field[], headers: Sample): Parts {
  for (const { name, source } of declared) {
    if (source.kind !== 'attribute' && Object.hasOwn(headers, name) && parts[source.kind] !== undefined)
      throw new Error(
        `The header ${quote(name)} is read from the ${source.kind}, which is given too. Give one of them.`,
      );
  }
  const { body, subject } = messageWith(declared, headers);
  return { body: parts.body ?? body, subject: parts.subject ?? subject };
}

export function envelopeWith({ attributes = {}, body = '', subject }: PlainMessage): Envelope {
  const MessageAttributes = toEnvelopeAttributes(attributes);
  const content = { Message: body, MessageAttributes, ...(subject !== undefined && { Subject: subject }) };
  return { Type: 'Notification', MessageId: '', TopicArn: '', Timestamp: '', ...content };
}
