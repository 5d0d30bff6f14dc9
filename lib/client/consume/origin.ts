// What `forward` needs of a message and a handler is not shown: its attributes with their types, and its body as text.

import type { SendableAttribute } from '../../routes/attributes';
import { LATER_STOPS } from '../../routes/slip';
import type { AnyMessage, Message, MessageMetadata } from './types';

export interface Origin extends MessageMetadata {
  /** The publisher's, whatever `idOf` gave. */
  readonly id: string | undefined;
  readonly attributes: Readonly<Record<string, SendableAttribute>>;
  /** Those attributes as values, with no header that a table read from elsewhere. */
  readonly headers: Message['headers'];
  readonly text: string;
  /** The body that the handler was given. */
  readonly parsed: unknown;
}

/** By `headers`, which a copy of the message shares. */
const origins = new WeakMap<object, Origin>();

/** Only a message with stops ahead of it is remembered. */
export function rememberOrigin({ headers }: AnyMessage, origin: () => Origin): void {
  if (LATER_STOPS in headers) origins.set(headers, origin());
}

export function originOf({ headers }: AnyMessage): Origin | undefined {
  return origins.get(headers);
}
