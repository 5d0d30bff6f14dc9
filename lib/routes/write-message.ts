import { attributeOf, type MessageAttribute, toEnvelopeAttributes } from './attributes';
import type { MessageContent } from './read-message';
import type { Field, FieldValue } from './table';
import type { PlainMessage } from './types';

export function contentOf({ attributes = {}, body, subject }: PlainMessage): MessageContent {
  return { MessageAttributes: toEnvelopeAttributes(attributes), Message: body, Subject: subject };
}

/** The plainest message that has these headers, each where its declaration says. Any other is an attribute. */
export function messageWith(fields: readonly Field[], headers: Readonly<Record<string, FieldValue>>): PlainMessage {
  const attributes: [string, MessageAttribute][] = [];
  const json: Record<string, unknown> = Object.create(null);
  let subject: string | undefined;
  for (const [name, value] of Object.entries(headers)) {
    const source = fields.find((field) => field.name === name)?.source;
    if (source?.kind === 'subject') subject = String(value);
    else if (source?.kind === 'body') {
      const parent = source.path.slice(0, -1).reduce((object, key) => {
        object[key] ??= Object.create(null);
        return object[key] as typeof json;
      }, json);
      parent[source.path.at(-1) as string] = value;
    } else attributes.push([name, attributeOf(typeof value === 'boolean' ? String(value) : value)]);
  }
  return { attributes: Object.fromEntries(attributes), body: JSON.stringify(json), subject };
}
