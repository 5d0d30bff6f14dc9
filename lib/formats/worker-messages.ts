// What requesters and workers say to each other (docs/workers.md). A reply is also stored (docs/formats.md).

import { sqsJson } from '../util/json';
import { messageOf } from '../util/text';
import { RESERVED_ATTRIBUTES } from './attribute-budget';

export const SERVICE = 'service';
/** The name of a queue, never a URL: a worker does not go to a host that a message gives it. */
export const REPLY_TO = RESERVED_ATTRIBUTES.replyTo;
/** In ISO 8601. */
export const DEADLINE = RESERVED_ATTRIBUTES.deadline;

export const MAX_TIMEOUT_MILLIS = 3_600_000;
/** Leaves room for the key in DynamoDB's 400 KB. */
const MAX_REPLY_BYTES = 384 * 1024;
const MAX_ERROR_LENGTH = 2000;

/** What a handler threw, without its stack. */
export interface RemoteError {
  readonly name: string;
  readonly message: string;
  /** The error's own `code`, if that is a string. */
  readonly code?: string;
}

export type Reply =
  | { readonly status: 'ok'; readonly result?: unknown }
  | { readonly status: 'failed' | 'bad-reply'; readonly error: RemoteError };

export const decodeReply = (text: string): Reply => JSON.parse(text);

export function encodeResult(result: unknown): string {
  let text: string;
  try {
    text = encodeReply({ status: 'ok', result });
  } catch (error) {
    return encodeBadReply(`The reply cannot be written as JSON (${messageOf(error)}). Return plain data.`);
  }
  const bytes = Buffer.byteLength(text);
  if (bytes <= MAX_REPLY_BYTES) return text;
  return encodeBadReply(
    `The reply is ${bytes} bytes, and the limit is ${MAX_REPLY_BYTES}. Store it, and return a reference.`,
  );
}

export function encodeError(thrown: unknown): string {
  const { name, code } = Object(thrown);
  const truncate = (text: string): string => text.slice(0, MAX_ERROR_LENGTH);
  const error = {
    name: typeof name === 'string' ? truncate(name) : 'Error',
    // Some errors, such as a child process's, carry a stack in their message.
    message: truncate(messageOf(thrown)).replace(/\r?\n[ \t]+at .*/g, ''),
    ...(typeof code === 'string' && { code: truncate(code) }),
  };
  return encodeReply({ status: 'failed', error });
}

function encodeBadReply(message: string): string {
  return encodeReply({ status: 'bad-reply', error: { name: 'Error', message: message.slice(0, MAX_ERROR_LENGTH) } });
}

function encodeReply(outcome: Reply): string {
  return sqsJson({ v: 1, ...outcome }) as string;
}
