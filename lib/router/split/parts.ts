// Cuts a message into parts. It gives all of them or none, and the same ones each time.

import { fromEnvelopeAttributes } from '../../aws/envelope';
import { LIMITS, messageBytes } from '../../aws/limits';
import type { SnsMessage } from '../../aws/message';
import { makeRoomFor, RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import { attributeOf, type EnvelopeAttributes, exactNumber } from '../../routes/attributes';
import { isPointer, offloadAttribute } from '../../routes/body-pointer';
import { reason } from '../../routes/match';
import { pathText, type SetValue, SPLIT_LIMITS, setValueProblem } from '../../routes/split';
import type { Split } from '../../routes/table';
import { tryParseJson } from '../../util/json';
import { quote } from '../../util/text';
import type { Action } from '../action';
import { childrenOf, valuesAt } from './json-text';

const { id: ID, part: PART, splits: SPLITS } = RESERVED_ATTRIBUTES;
/** Of a Number attribute. */
const MAX_DIGITS = 38;

class CannotSplit extends Error {}

function refuse(why: string): never {
  throw new CannotSplit(why);
}

export function splitAction(message: SnsMessage, split: Split): Action {
  try {
    return { kind: 'split', message, parts: partsOf(message, split) };
  } catch (error) {
    if (!(error instanceof CannotSplit)) throw error;
    return { kind: 'park', message, reason: reason('cannot-split', error.message) };
  }
}

function partsOf({ envelope, groupId, traceHeader }: SnsMessage, { path, set }: Split): SnsMessage[] {
  if (offloadAttribute(envelope.MessageAttributes) || isPointer(envelope.Message))
    refuse('its body is in S3, where the router cannot read it');
  if (tryParseJson(envelope.Message) === undefined) refuse('its body is not JSON');
  const json = envelope.Message.trim();
  const elements = elementsAt(json, path);
  const inherited = envelope.MessageAttributes ?? {};
  const earlier = earlierCounts(inherited);
  checkCount(elements.length, earlier);

  const wanted: EnvelopeAttributes = {
    ...inherited,
    ...Object.fromEntries(set.map((setting) => [setting.name, settingIn(json, setting)])),
    ...(earlier.length > 0 && { [SPLITS]: inEnvelope(earlier.join(',')) }),
    [ID]: inEnvelope(''),
  };
  const shared =
    makeRoomFor(wanted, PART) ?? refuse(`its parts have no room for their attributes, ${ID} and ${PART} among them`);

  const parent = inherited[ID]?.Value ?? envelope.MessageId;
  let totalBytes = 0;
  return elements.map((Message, index) => {
    const MessageAttributes = {
      ...shared,
      [ID]: inEnvelope(`${parent}#${index}`),
      [PART]: inEnvelope(`${index}/${elements.length}`),
    };
    const bytes = messageBytes(Message, fromEnvelopeAttributes(MessageAttributes));
    totalBytes += bytes;
    if (bytes > LIMITS.topicBytes) refuse(`part ${index} has ${bytes} bytes, and SNS takes ${LIMITS.topicBytes}`);
    if (totalBytes > SPLIT_LIMITS.bytes) refuse(`its parts have over ${SPLIT_LIMITS.bytes} bytes in all`);
    // A FIFO topic deduplicates by this. It comes from SNS's id, as a producer may give two messages the same one.
    const MessageId = `${envelope.MessageId}#${index}`;
    return { envelope: { ...envelope, MessageId, Message, MessageAttributes }, groupId, traceHeader };
  });
}

function inEnvelope(value: SetValue): EnvelopeAttributes[string] {
  const { DataType: Type = '', StringValue: Value = '' } = attributeOf(value);
  return { Type, Value };
}

function find(json: string, path: readonly string[]): string[] {
  return valuesAt(json, path) ?? refuse(`${quote(pathText(path))} leads through a list of lists`);
}

function elementsAt(json: string, path: readonly string[]): string[] {
  const [place, lists] = [quote(pathText(path)), find(json, path)];
  if (lists.length === 0) refuse(`it has no ${place}`);
  const other = lists.find((list) => !list.startsWith('['));
  if (other) refuse(`${place} is ${other.startsWith('{') ? 'an object' : quote(JSON.parse(other))}, not a list`);
  const elements = lists.flatMap(childrenOf);
  return elements.length > 0 ? elements : refuse(`${place} is an empty list`);
}

/** The count of each split that led to this message. What we did not write counts as a split into one. */
function earlierCounts(attributes: EnvelopeAttributes): number[] {
  const own = attributes[PART]?.Value.split('/').slice(-1) ?? [];
  const counts = [...(attributes[SPLITS]?.Value.split(',') ?? []), ...own];
  return counts.map((text) => (/^[1-9]\d{0,8}$/.test(text) ? Number(text) : 1));
}

function checkCount(count: number, earlier: readonly number[]): void {
  const { parts, depth, nestedParts } = SPLIT_LIMITS;
  if (count > parts) refuse(`it has ${count} parts, and the limit is ${parts}`);
  if (earlier.length >= depth) refuse(`it comes of ${depth} splits already, which is the limit`);
  const counts = [...earlier, count];
  if (counts.reduce((product, each) => product * each) > nestedParts)
    refuse(`nested splits into ${counts.join(' x ')} parts pass the limit of ${nestedParts}`);
}

function settingIn(json: string, setting: Split['set'][number]): EnvelopeAttributes[string] {
  if ('value' in setting) return inEnvelope(setting.value);
  const { name, field, from } = setting;
  const subject = `${quote(pathText(from))}, from which ${quote(name)} is set,`;
  const texts = find(json, from);
  const [text = refuse(`${subject} is missing`)] = texts;
  const value: unknown = texts.length === 1 ? JSON.parse(text) : texts.flatMap((each) => JSON.parse(each));
  const problem = setValueProblem(value, field);
  if (problem) refuse(`${subject} ${problem}`);
  if (typeof value !== 'number' || exactNumber(text) !== undefined) return inEnvelope(value as SetValue);
  // The table cannot compare such a number, but an attribute that it does not declare can carry it.
  if (field || value === 0 || text.replace(/\D/g, '').length > MAX_DIGITS) refuse(`${subject} has too many digits`);
  return { Type: 'Number', Value: text };
}
