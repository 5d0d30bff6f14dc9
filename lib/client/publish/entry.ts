// From what the caller gave to what SNS is sent. Whatever is wrong with a message is found here, before any call.

import { createHash, randomUUID } from 'node:crypto';
import type { PublishBatchRequestEntry } from '@aws-sdk/client-sns';
import type { SendableAttribute } from '../../aws/envelope';
import { messageBytes } from '../../aws/limits';
import { MAX_ATTRIBUTES, sqsForbids } from '../../routes/attributes';
import type { Field } from '../../routes/table';
import { sqsJson } from '../../util/json';
import { nearest, suggestion } from '../../util/suggestion';
import { messageOf, quote } from '../../util/text';
import { ID_ATTRIBUTE, toAttribute } from '../attributes';
import { PublishError } from '../errors';
import type { PublishOptions } from './types';

export interface Draft extends PublishOptions {
  readonly headers: Readonly<Record<string, unknown>>;
  readonly body: unknown;
  readonly id?: string | undefined;
}

export interface Entry {
  readonly id: string;
  readonly bytes: number;
  readonly request: Omit<PublishBatchRequestEntry, 'Id'>;
}

export interface TopicRules {
  readonly headers: readonly Field[];
  readonly fifo: boolean;
  readonly maxBytes: number;
}

const MAX_ID_LENGTH = 1024;
const FIFO_ID = /^[!-~]{1,128}$/;

export function invalid(message: string, cause?: unknown): never {
  throw new PublishError('invalid', message, cause === undefined ? {} : { cause });
}

export function entryMaker({ headers, fifo, maxBytes }: TopicRules): (draft: Draft) => Entry {
  const declared = new Map(headers.map((header) => [header.name, valueCheck(header)]));

  return ({ id = randomUUID(), groupId, ...draft }) => {
    if (typeof id !== 'string' || id.length > MAX_ID_LENGTH) {
      invalid(`The id is ${quote(id)}. Give a string of 1 to ${MAX_ID_LENGTH} characters, or leave it out.`);
    }
    if (fifo && groupId === undefined) invalid('The topic is FIFO. Give a groupId: order is kept within each group.');
    if (groupId !== undefined && (typeof groupId !== 'string' || !FIFO_ID.test(groupId))) {
      invalid(`groupId is ${quote(groupId)}. Give 1 to 128 ASCII letters, digits or punctuation marks.`);
    }
    const values = new Map([...definedEntries(draft.attributes ?? {}), ...definedEntries(draft.headers)]);
    if (values.has(ID_ATTRIBUTE)) invalid(`${quote(ID_ATTRIBUTE)} is set by the publisher. Give it as id.`);
    for (const [name, value] of values) declared.get(name)?.(value);
    for (const [name] of definedEntries(draft.headers))
      if (!declared.has(name)) checkSpelling(name, declared.keys(), values);

    const attributes = attributesOf(values.set(ID_ATTRIBUTE, id));
    const body = bodyText(draft.body);
    const bytes = messageBytes(body, attributes);
    if (bytes > maxBytes) {
      invalid(`The message is ${bytes} bytes, and the topic takes ${maxBytes}. Store the data, and send a reference.`);
    }
    // Deduplication by content would ignore the attributes, and drop a second message with the same body.
    const MessageDeduplicationId = fifo ? deduplicationId(id) : undefined;
    return {
      id,
      bytes,
      request: { Message: body, MessageAttributes: attributes, MessageGroupId: groupId, MessageDeduplicationId },
    };
  };
}

export function definedEntries(values: object): [string, unknown][] {
  return Object.entries(values).filter(([, value]) => value !== undefined && value !== null);
}

function valueCheck({ name, type, known }: Field): (value: unknown) => void {
  const allowed = new Set<unknown>(known);
  return (value) => {
    if (typeof value !== type) {
      invalid(`Header ${quote(name)} is declared "${type}", but is ${quote(value)}. Give a ${type}.`);
    }
    if (allowed.size > 0 && !allowed.has(value)) {
      const near = suggestion(String(value), known.map(String));
      invalid(`${quote(value)} is not a known value of header ${quote(name)}. ${near} A new one goes in its values.`);
    }
  };
}

function checkSpelling(name: string, declared: Iterable<string>, given: ReadonlyMap<string, unknown>): void {
  const intended = nearest(
    name,
    [...declared].filter((each) => !given.has(each)),
  );
  if (intended === undefined) return;
  invalid(`Unknown header ${quote(name)}. Did you mean ${quote(intended)}? If not, give it in attributes.`);
}

function attributesOf(values: ReadonlyMap<string, unknown>): Record<string, SendableAttribute> {
  if (values.size > MAX_ATTRIBUTES) {
    invalid(
      `The message has ${values.size} attributes with its id, and raw delivery carries ${MAX_ATTRIBUTES}. Move some to the body.`,
    );
  }
  return Object.fromEntries(
    [...values].map(([name, value]) => {
      const attribute = toAttribute(name, value);
      const what = name === ID_ATTRIBUTE ? 'The id' : `Attribute ${quote(name)}`;
      return [name, typeof attribute === 'string' ? invalid(`${what} cannot be sent. ${attribute}`) : attribute];
    }),
  );
}

function bodyText(body: unknown): string {
  let text: string | undefined;
  try {
    text = typeof body === 'string' ? body : sqsJson(body);
  } catch (cause) {
    invalid(`The body cannot be written as JSON (${messageOf(cause)}). Give plain data, or a string.`, cause);
  }
  if (!text) invalid('The body is empty or missing, which SNS refuses. Give {} if there is nothing to say.');
  if (sqsForbids(text)) invalid('The body holds a character that SQS forbids. Send it as JSON, or in base64.');
  return text;
}

function deduplicationId(id: string): string {
  return FIFO_ID.test(id) ? id : createHash('sha256').update(id).digest('hex');
}
