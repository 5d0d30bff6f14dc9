// Short ways to write the probe's own messages.

import { type AttributeValue, attributeOf, type MessageAttributes } from '../../routes/attributes';
import type { ProbeMessage } from './topic';

/** `members` is JSON text, as an object can hold neither a key twice nor a number's spelling. */
export interface Draft extends Pick<ProbeMessage, 'attributes' | 'structured'> {
  readonly members?: string;
}

export function attributes(values: Readonly<Record<string, AttributeValue>>): {
  readonly attributes: MessageAttributes;
} {
  const entries = Object.entries(values).map(([name, value]) => [name, attributeOf(value)]);
  return { attributes: Object.fromEntries(entries) };
}

export function manyAttributes(count: number): { readonly attributes: MessageAttributes } {
  return attributes(Object.fromEntries(Array.from({ length: count }, (_, at) => [`probe_${at}`, 'x'])));
}

export function body(members: object | string): Draft {
  return { members: typeof members === 'string' ? members : JSON.stringify(members).slice(1, -1) };
}

/** A message is known by its body, so each has its own id there. */
export function probeMessage(id: string, { members, ...rest }: Draft): ProbeMessage {
  return { ...rest, body: `{"probe_id":"${id}"${members ? `,${members}` : ''}}` };
}
