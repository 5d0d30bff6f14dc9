// Two tables, or hand-written policies, share no header names. Their samples are keyed by where each value is: an
// attribute's name, `$subject`, or `$body.` and a path. No attribute's name has a dollar sign.

import { attributeField, type Field, type FieldSource } from '../../routes/table';
import type { PlainMessage } from '../../routes/types';
import { messageWith } from '../../routes/write-message';
import type { Sample } from './sample';

const [SUBJECT, BODY] = ['$subject', '$body.'];

export function locationOf({ name, source }: Pick<Field, 'name' | 'source'>): string {
  return source.kind === 'body' ? bodyLocation(source.path) : source.kind === 'subject' ? SUBJECT : name;
}

export function bodyLocation(path: readonly string[]): string {
  return BODY + path.join('.');
}

export function sourceAt(location: string): FieldSource {
  if (location.startsWith(BODY)) return { kind: 'body', path: location.slice(BODY.length).split('.') };
  return { kind: location === SUBJECT ? 'subject' : 'attribute' };
}

/** A body cannot have a value at `outer` and one at `inner` too. */
export function isInside(inner: string, outer: string): boolean {
  return outer.startsWith(BODY) && inner.startsWith(`${outer}.`);
}

/** The message for a sample that is keyed by location. */
export function messageAt(sample: Sample): PlainMessage {
  const locations = Object.keys(sample);
  const leaves = Object.entries(sample).filter(([outer]) => !locations.some((inner) => isInside(inner, outer)));
  const fields = locations.map((name) => ({ ...attributeField(name, 'string'), source: sourceAt(name) }));
  return messageWith(fields, Object.fromEntries(leaves));
}
