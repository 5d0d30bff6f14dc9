// What requesters and workers say to each other (docs/workers.md). An outcome is also stored.

import { sqsJson } from '../util/json';
import { messageOf } from '../util/text';

export const SERVICE = 'service';
/** The name of a queue, never a URL: a worker does not go to a host that a message gives it. */
export const REPLY_TO = 'sns-router.reply-to';
/** In ISO 8601. */
export const DEADLINE = 'sns-router.deadline';

export const LONGEST_TIMEOUT = 3_600_000;
/** Leaves room for the key in DynamoDB's 400 KB. */
const OUTCOME_BYTES = 384 * 1024;
const ERROR_LENGTH = 2000;

/** A service, as a function from its request to its reply. */
export type Services<S> = { readonly [K in keyof S]: (body: never) => unknown };
export type AnyServices = Record<string, (body: unknown) => unknown>;

/** What a handler threw, without its stack. */
export interface RemoteError {
  readonly name: string;
  readonly message: string;
  /** The error's own `code`, if that is a string. */
  readonly code?: string;
}

export type Outcome =
  | { readonly status: 'ok'; readonly result?: unknown }
  | { readonly status: 'failed' | 'bad-reply'; readonly error: RemoteError };

export function succeeded(result: unknown): string {
  let text: string;
  try {
    text = outcomeText({ status: 'ok', result });
  } catch (error) {
    return badReply(`The reply cannot be written as JSON (${messageOf(error)}). Return plain data.`);
  }
  const bytes = Buffer.byteLength(text);
  if (bytes <= OUTCOME_BYTES) return text;
  return badReply(`The reply is ${bytes} bytes, and the limit is ${OUTCOME_BYTES}. Store it, and return a reference.`);
}

export function failed(thrown: unknown): string {
  const { name, code } = Object(thrown);
  const short = (text: string): string => text.slice(0, ERROR_LENGTH);
  const error = {
    name: typeof name === 'string' ? short(name) : 'Error',
    // Some errors, such as a child process's, carry a stack in their message.
    message: short(messageOf(thrown)).replace(/\r?\n[ \t]+at .*/g, ''),
    ...(typeof code === 'string' && { code: short(code) }),
  };
  return outcomeText({ status: 'failed', error });
}

function badReply(message: string): string {
  return outcomeText({ status: 'bad-reply', error: { name: 'Error', message: message.slice(0, ERROR_LENGTH) } });
}

function outcomeText(outcome: Outcome): string {
  return sqsJson({ v: 1, ...outcome }) as string;
}
