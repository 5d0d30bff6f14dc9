// Reads some of an envelope's attributes without parsing the rest. SNS writes them last, and seldom with an escape.

import { type Envelope, parseEnvelope } from '../../aws/envelope';

const START = /(?<=,\s*)"MessageAttributes" ?: ?\{/y;
const ATTRIBUTE = /\s*"([^"\\]*)" ?: ?\{"Type":"([^"\\]*)","Value":"([^"\\]*)"\}(?:,|\s*\}\s*\}$)/y;

/** Of the envelope that it gives, only these attributes can be relied on. Text of any other form is parsed whole. */
export function attributesParser(names: readonly string[]): (text: string) => Envelope | undefined {
  return (text) => {
    START.lastIndex = text.indexOf('MessageAttributes"') - 1;
    if (!START.test(text)) return parseEnvelope(text);
    const MessageAttributes: Record<string, { Type: string; Value: string }> = {};
    for (ATTRIBUTE.lastIndex = START.lastIndex; ATTRIBUTE.lastIndex < text.length; ) {
      const found = ATTRIBUTE.exec(text);
      if (!found) return parseEnvelope(text);
      // V8 is much quicker with a key that it already knows.
      const name = names.find((each) => each === found[1]);
      if (name !== undefined) MessageAttributes[name] = { Type: found[2] as string, Value: found[3] as string };
    }
    return { Type: 'Notification', MessageId: '', TopicArn: '', Message: '', Timestamp: '', MessageAttributes };
  };
}
