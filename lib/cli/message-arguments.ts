// A whole message as the command line gives it: headers, each put where the table reads it, `--body` and `--subject`.

import { messageAt, sourceAt } from '../analysis/samples/locations';
import type { Sample } from '../analysis/samples/sample';
import type { Field, FieldValue } from '../routes/table';
import type { PlainMessage } from '../routes/types';
import { messageWith } from '../routes/write-message';
import { quote } from '../util/text';
import { formatHeaderArguments, NO_HEADERS, parseHeaderArguments, shellWord } from './header-arguments';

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

/** A sample that is keyed by location, as arguments for `explain`. */
export function formatMessageArguments(sample: Sample, declared: readonly Field[] = []): string {
  const { body = '{}', subject } = messageAt(sample);
  const attributes = Object.entries(sample).filter(([location]) => sourceAt(location).kind === 'attribute');
  const words = [
    attributes.length > 0 && formatHeaderArguments(Object.fromEntries(attributes), declared),
    subject !== undefined && `--subject ${shellWord(subject)}`,
    body !== '{}' && `--body ${shellWord(body)}`,
  ];
  return words.filter(Boolean).join(' ') || NO_HEADERS;
}
