// A line that `discard` saves and `publish --file` reads (docs/formats.md). It holds a message as SNS had it, so it is
// published without regard to the table.

import { attributeNameProblem, type EnvelopeAttributes } from '../routes/attributes';
import { asciiJson, isObject } from '../util/json';
import { quote } from '../util/text';

export interface SavedMessage {
  readonly discarded: {
    readonly messageId: string;
    readonly publishedAt: string;
    /** The name of the queue that held it. */
    readonly queue: string;
    readonly reason?: string | undefined;
  };
  /** `sns-router.id`, which is then not among the attributes. */
  readonly id?: string | undefined;
  readonly groupId?: string | undefined;
  readonly subject?: string | undefined;
  readonly messageAttributes: EnvelopeAttributes;
  readonly body: string;
}

/** Of any file for `publish`. */
export const MESSAGE_FILE_LIMITS = { bytes: 128 * 2 ** 20, messages: 500_000 } as const;

const START = '{"discarded":';
const KEYS = ['discarded', 'id', 'groupId', 'subject', 'messageAttributes', 'body'];

/** In ASCII, so that a line that is cut short cannot spoil the file's encoding. */
export function savedLine({ discarded, ...message }: SavedMessage): string {
  return `${asciiJson({ discarded, ...message })}\n`;
}

/** Whether it is a saved line, or what a run that was killed in mid-write left of one. A crash can leave zeros. */
export function startsAsSaved(line: string): boolean {
  const [start = ''] = line.slice(0, START.length).split('\0');
  return START.startsWith(start);
}

/** People edit these, so it says what is wrong. */
export function readSaved(value: Readonly<Record<string, unknown>>): SavedMessage {
  const unknown = Object.keys(value).find((key) => !KEYS.includes(key));
  if (unknown !== undefined)
    throw new Error(`${quote(unknown)} is not part of a saved message, which has ${KEYS.join(', ')}.`);
  const { discarded, messageAttributes, body } = value;
  if (!isObject(discarded) || typeof discarded.messageId !== 'string')
    throw new Error('discarded has no messageId. Leave it as discard wrote it.');
  for (const key of ['body', 'id', 'groupId', 'subject']) {
    const given = key === 'body' ? (body ?? null) : value[key];
    if (given !== undefined && (typeof given !== 'string' || given === ''))
      throw new Error(`${key} is ${quote(given)}. In a saved message, it is a string that is not empty.`);
  }
  const form = 'Write them as "messageAttributes":{"amount":{"Type":"Number","Value":"40"}}.';
  if (!isObject(messageAttributes)) throw new Error(`It has no attributes, not even {}. ${form}`);
  for (const [name, attribute] of Object.entries(messageAttributes)) {
    const typed = isObject(attribute) && typeof attribute.Type === 'string' && typeof attribute.Value === 'string';
    const problem = typed ? attributeNameProblem(name) : form;
    if (problem) throw new Error(`The attribute ${quote(name)} cannot be sent. ${problem}`);
  }
  return value as unknown as SavedMessage;
}
