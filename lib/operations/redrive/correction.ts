// `--retype` and `--set`: a parked message as its producer should have sent it. It is pure.

import type { Envelope } from '../../aws/envelope';
import type { SnsMessage } from '../../aws/message';
import { RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import {
  type EnvelopeAttributes,
  exactNumber,
  isSubject,
  type MessageAttributes,
  toEnvelopeAttributes,
} from '../../routes/attributes';
import type { Field } from '../../routes/table';
import { quote } from '../../util/text';

type Attribute = EnvelopeAttributes[string];

export interface Change {
  readonly name: string;
  /** `null` where the message did not have it. */
  readonly from: Attribute | null;
  readonly to: Attribute;
}

export type Correct = (message: SnsMessage) => { readonly corrected: SnsMessage; readonly changes: readonly Change[] };

const FIXED: readonly string[] = [RESERVED_ATTRIBUTES.id, RESERVED_ATTRIBUTES.unmatched];

/** Throws if a header cannot be set. */
export function corrector(fields: readonly Field[], retype: boolean, set: MessageAttributes): Correct {
  const settings = toEnvelopeAttributes(set);
  const inSubject = new Set(fields.flatMap(({ name, source }) => (source.kind === 'subject' ? name : [])));
  for (const [name, { Value }] of Object.entries(settings)) {
    if (FIXED.includes(name)) throw new Error(`A corrected message keeps its ${name}. Leave it out of --set.`);
    if (fields.some((field) => field.name === name && field.source.kind === 'body')) {
      throw new Error(
        `The table reads ${quote(name)} from the body, which --set does not change. Save the message with discard, edit the file, and publish it.`,
      );
    }
    if (inSubject.has(name) && !isSubject(Value))
      throw new Error(`${quote(name)} is the subject. Give 1 to 100 characters, none of them a control character.`);
  }
  const retyped = retype ? fields.filter(({ source }) => source.kind === 'attribute') : [];

  return (message) => {
    const { Type, MessageId, TopicArn, Timestamp, Message, MessageAttributes = {} } = message.envelope;
    let { Subject } = message.envelope;
    const attributes = new Map(Object.entries(MessageAttributes));
    const converted = retyped.flatMap((field) => {
      const to = asDeclared(field, attributes.get(field.name));
      return to ? [[field.name, to] as const] : [];
    });
    const changes: Change[] = [];
    for (const [name, to] of new Map([...converted, ...Object.entries(settings)])) {
      const from = (inSubject.has(name) ? Subject && { Type: 'String', Value: Subject } : attributes.get(name)) || null;
      if (from?.Type === to.Type && from.Value === to.Value) continue;
      changes.push({ name, from, to });
      if (inSubject.has(name)) Subject = to.Value;
      else attributes.set(name, to);
    }
    if (changes.length === 0) return { corrected: message, changes };
    // SNS signed another message, so this one goes without the signature.
    const own = attributes.size > 0 ? Object.fromEntries(attributes) : undefined;
    const envelope: Envelope = { Type, MessageId, TopicArn, Subject, Message, Timestamp, MessageAttributes: own };
    return { corrected: { ...message, envelope, original: undefined }, changes };
  };
}

/** The same text under the declared type, if that stands for the same value. */
function asDeclared({ type }: Field, attribute: Attribute | undefined): Attribute | undefined {
  if (!attribute) return undefined;
  const { Type, Value } = attribute;
  const [base, label] = Type.split('.');
  if (label === 'Array') return undefined;
  if (type === 'string') return base === 'Number' ? { Type: 'String', Value } : undefined;
  return base === 'String' && exactNumber(Value) !== undefined ? { Type: 'Number', Value } : undefined;
}
