// From what the caller gave to what SNS is sent. Whatever is wrong with a message is found here, before any call.

import { createHash, randomUUID } from 'node:crypto';
import type { PublishBatchRequestEntry } from '@aws-sdk/client-sns';
import { hasRoomFor, RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import {
  attributeOf,
  definedEntries,
  MAX_ATTRIBUTES,
  type SendableAttribute,
  sqsForbids,
} from '../../routes/attributes';
import { offloadAttribute, PAYLOAD_SIZE, readPointer } from '../../routes/body-pointer';
import type { Field } from '../../routes/table';
import { sqsJson } from '../../util/json';
import { messageOf, quote } from '../../util/text';
import { fromAttribute, ID_ATTRIBUTE, toFilterableAttribute } from '../attributes';
import type { Upload, Uploader } from '../offload/uploader';
import { headerPlacer } from './headers';
import { invalid } from './invalid';
import { sizeOf } from './size';
import type { PublishOptions } from './types';

export interface Draft extends Omit<PublishOptions, 'groupId'> {
  readonly groupId?: string | undefined;
  readonly headers: Readonly<Record<string, unknown>>;
  readonly body: unknown;
  readonly id?: string | undefined;
  /** The attributes of its routing slip. */
  readonly slip?: Readonly<Record<string, string>> | undefined;
  readonly inherited?: Inherited;
}

/** What a forwarded message keeps. It is not checked against the table, which has routed it once already. */
export interface Inherited {
  readonly attributes: Readonly<Record<string, SendableAttribute>>;
  readonly trace: Readonly<Record<string, SendableAttribute>>;
  readonly subject: string | undefined;
  readonly traceHeader: string | undefined;
}

export interface Entry {
  readonly id: string;
  readonly bytes: number;
  /** How many more bytes it may take. */
  readonly room: number;
  /** The values of the type header, if the rules name one. */
  readonly types: readonly string[];
  readonly request: Omit<PublishBatchRequestEntry, 'Id'>;
  /** Of a body that must be in S3 before the request is sent. */
  readonly upload?: Upload | undefined;
  /** X-Ray's. */
  readonly traceHeader?: string | undefined;
  /** Runs a call in the trace context of whoever published. */
  readonly inCallerContext?: (<T>(call: () => T) => T) | undefined;
}

export interface TopicRules {
  readonly headers: readonly Field[];
  readonly typeHeader?: string;
  readonly fifo: boolean;
  readonly maxBytes: number;
  readonly offload?: Uploader | undefined;
}

const MAX_ID_LENGTH = 1024;
const FIFO_ID = /^[!-~]{1,128}$/;

export function entryMaker({ headers, typeHeader, fifo, maxBytes, offload }: TopicRules): (draft: Draft) => Entry {
  const place = headerPlacer(headers);
  const typeField = headers.find(({ name }) => name === typeHeader);

  return (draft) => {
    const { id = randomUUID(), groupId } = draft;
    if (typeof id !== 'string' || id.length > MAX_ID_LENGTH) {
      invalid(`The id is ${quote(id)}. Give a string of 1 to ${MAX_ID_LENGTH} characters, or leave it out.`);
    }
    if (fifo && groupId === undefined) invalid('The topic is FIFO. Give a groupId: order is kept within each group.');
    if (groupId !== undefined && (typeof groupId !== 'string' || !FIFO_ID.test(groupId))) {
      invalid(`groupId is ${quote(groupId)}. Give 1 to 128 ASCII letters, digits or punctuation marks.`);
    }
    const body = bodyText(draft.body);
    const placed = place(new Map(definedEntries(draft.headers)), new Map(definedEntries(draft.attributes ?? {})), body);
    if (placed.attributes.has(ID_ATTRIBUTE)) invalid(`${quote(ID_ATTRIBUTE)} is set by the publisher. Give it as id.`);
    if (draft.slip) addSlip(placed.attributes, draft.slip);
    const attributes = attributesOf(placed.attributes.set(ID_ATTRIBUTE, id), draft.inherited?.attributes);
    const subject = placed.subject ?? draft.inherited?.subject;
    checkPointer(attributes, body);
    let size = sizeOf(body, attributes, subject, maxBytes);
    const upload = size.problem ? offload?.(id, body) : undefined;
    if (upload) {
      attributes[PAYLOAD_SIZE] = sizeAttribute(attributes, upload);
      size = sizeOf(upload.pointer, attributes, subject, maxBytes);
    }
    if (size.problem) {
      const fix = upload
        ? 'Its body is not counted. Shorten its attributes.'
        : 'Store the data, and send a reference, as the offload option does.';
      invalid(`${size.problem} ${fix}`);
    }
    // Deduplication by content would ignore the attributes, and drop a second message with the same body.
    const MessageDeduplicationId = fifo ? deduplicationId(id) : undefined;
    return {
      id,
      bytes: size.bytes,
      room: size.room,
      upload,
      types: typeField ? typesOf(typeField, placed.values, draft.inherited) : [],
      request: {
        Message: upload?.pointer ?? body,
        Subject: subject,
        MessageAttributes: attributes,
        MessageGroupId: groupId,
        MessageDeduplicationId,
      },
    };
  };
}

function typesOf({ name, source }: Field, values: ReadonlyMap<string, unknown>, inherited?: Inherited): string[] {
  const attribute = source.kind === 'attribute' ? inherited?.attributes[name] : undefined;
  const kept = source.kind === 'subject' ? inherited?.subject : attribute && fromAttribute(attribute);
  const value = values.get(name) ?? kept ?? [];
  return Array.isArray(value) ? value.map(String) : [String(value)];
}

function addSlip(attributes: Map<string, unknown>, slip: Readonly<Record<string, string>>): void {
  for (const name of [RESERVED_ATTRIBUTES.nextStop, RESERVED_ATTRIBUTES.laterStops]) {
    if (attributes.has(name)) invalid(`${quote(name)} is set by the publisher from slip. Leave it out.`);
    if (name in slip) attributes.set(name, slip[name]);
  }
}

function attributesOf(
  values: ReadonlyMap<string, unknown>,
  inherited: Inherited['attributes'] = {},
): Record<string, SendableAttribute> {
  const entries = Object.entries(inherited);
  if (entries.length + values.size > MAX_ATTRIBUTES && !hasRoomFor(inherited, ...values.keys())) {
    const ours = values.has(RESERVED_ATTRIBUTES.nextStop) ? 'its id and its slip' : 'its id';
    invalid(
      `The message has ${values.size + entries.length} attributes with ${ours}, and raw delivery carries ${MAX_ATTRIBUTES}. Move some to the body.`,
    );
  }
  for (const [name, value] of values) {
    const attribute = toFilterableAttribute(name, value);
    if (typeof attribute === 'string')
      invalid(`${name === ID_ATTRIBUTE ? 'The id' : `Attribute ${quote(name)}`} cannot be sent. ${attribute}`);
    entries.push([name, attribute]);
  }
  return Object.fromEntries(entries);
}

/** Every consumer would fail such a message. */
function checkPointer(attributes: Readonly<Record<string, SendableAttribute>>, body: string): void {
  const name = offloadAttribute(attributes);
  if (name && !readPointer(body, { [name]: attributes[name]?.StringValue })) {
    invalid(`The attribute ${name} says that the body is in S3, but the message has no S3 pointer. Leave it out.`);
  }
}

function sizeAttribute(attributes: object, { bytes }: Upload): SendableAttribute {
  if (!hasRoomFor(attributes, PAYLOAD_SIZE)) {
    invalid(
      `A body in S3 needs the attribute ${PAYLOAD_SIZE}, and the message has ${MAX_ATTRIBUTES} with its id. Move one to the body.`,
    );
  }
  return attributeOf(bytes);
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
