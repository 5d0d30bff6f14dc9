import { type Address, type Frame, MAX_FRAME_BYTES } from '../../formats/signalling-frames';
import { isObject, sqsJson } from '../../util/json';
import { quote } from '../../util/text';
import { Refusal } from './refusal';

export interface ClientMessage {
  readonly frame: Frame;
  /** On a join: a user who is a member already only wants the list. */
  readonly refresh: boolean;
}

export type Incoming = { readonly id: string | undefined } & (
  | ({ readonly kind: 'message' } & ClientMessage)
  | { readonly kind: 'ping' }
  | { readonly kind: 'resume'; readonly position: number }
  | { readonly kind: 'received'; readonly position: number }
  | { readonly kind: 'invalid'; readonly refusal: Refusal }
);

/** With no character that JSON escapes, so that the members of the largest room fit one frame. */
const NAME = /^[^\s\p{C}"\\]+$/u;
const NAME_BYTES = 128;
const PAYLOAD_DEPTH = 64;
const NAME_RULE = `1 to ${NAME_BYTES} bytes, with no spaces, quotes, backslashes or control characters`;

/** What a user, a room, a frame, a type or a stream may be called. */
export function isName(value: unknown): value is string {
  return typeof value === 'string' && Buffer.byteLength(value) <= NAME_BYTES && NAME.test(value);
}

export function readFrame(text: string, user: string): Incoming {
  let id: string | undefined;
  try {
    const given = parse(text);
    if (isName(given.id)) id = given.id;
    checkSize(text);
    const type = given.to === undefined && given.type;
    const { position = type === 'resume' ? 0 : undefined } = given;
    if (type === 'ping') return { id, kind: type };
    if (type === 'resume' || type === 'received')
      return { id, kind: type, position: wholeNumber('position', position) };
    return { id, kind: 'message', frame: messageFrame(given, user), refresh: given.refresh === true };
  } catch (error) {
    if (error instanceof Refusal) return { id, kind: 'invalid', refusal: error };
    throw error;
  }
}

function parse(text: string): Readonly<Record<string, unknown>> {
  let given: unknown;
  try {
    given = JSON.parse(text);
  } catch {
    invalid('The frame is not JSON.');
  }
  return isObject(given) ? given : invalid('The frame must be a JSON object.');
}

/** Only the fields of the protocol go on, and `from` is never the client's. */
function messageFrame(given: Readonly<Record<string, unknown>>, user: string): Frame {
  const { to, stream, seq, payload } = given;
  const [id, type] = [name('id', given.id), name('type', given.type)];
  if (typeof to !== 'string') invalid(`"to" is ${describe(to)}. Give user:ID, room:ID or broadcast.`);
  name(/^(user|room):/.test(to) ? 'the id in "to"' : 'to', to.replace(/^(user|room):/, ''));
  const order = (stream !== undefined || seq !== undefined) && {
    stream: name('stream', stream),
    seq: wholeNumber('seq', seq),
  };
  const frame = { id, type, to: to as Address, payload, ...order };
  if (nestsDeeper(payload, PAYLOAD_DEPTH))
    invalid(`The payload is nested over ${PAYLOAD_DEPTH} deep. Send it as a string.`);
  // It can grow when it is written again: 1e20 has 21 digits.
  checkSize(sqsJson(frame) as string);
  return { ...frame, from: `user:${user}` };
}

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => nestsDeeper(part, levels - 1));
}

function checkSize(text: string): void {
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_FRAME_BYTES)
    throw new Refusal('too-large', `The frame is ${bytes} bytes, and the limit is ${MAX_FRAME_BYTES}.`);
}

function name(field: string, value: unknown): string {
  const label = field.includes('"') ? field : `"${field}"`;
  return isName(value) ? value : invalid(`${label} is ${describe(value)}. Give a string of ${NAME_RULE}.`);
}

function wholeNumber(field: string, value: unknown): number {
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) return value;
  return invalid(`"${field}" is ${describe(value)}. Give a whole number that is not negative.`);
}

function describe(value: unknown): string {
  return value === undefined ? 'missing' : quote(value);
}

function invalid(message: string): never {
  throw new Refusal('invalid-frame', message);
}
