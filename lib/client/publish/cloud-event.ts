import type { Field } from '../../routes/table';
import { isObject } from '../../util/json';
import { quote } from '../../util/text';
import type { Draft } from './entry';
import { invalid } from './invalid';
import type { CloudEvent, PublishOptions } from './types';

/** The whole event is the body, as 10 attributes would not hold its context. Declared headers are copied out of it. */
export function eventDraft(event: CloudEvent, options: PublishOptions, declared: readonly Field[]): Draft {
  if (!isObject(event) || event.specversion !== '1.0') {
    invalid(`The event's specversion is ${quote(event?.specversion)}. Give a CloudEvents event with "1.0".`);
  }
  for (const name of ['id', 'source', 'type'] as const) {
    const value = event[name];
    if (typeof value !== 'string' || !/^\P{Cs}+$/u.test(value)) {
      invalid(`The event's ${name} is ${quote(value)}. CloudEvents requires a string that is not empty.`);
    }
  }
  const copied = declared.filter(
    ({ name, source }) => source.kind !== 'body' && name !== 'data' && Object.hasOwn(event, name),
  );
  return {
    attributes: options.attributes,
    groupId: eventGroup(event, options),
    // The encoded id has no "#", so two events have one id only if they have the same source and id.
    id: `${encodeURI(event.source)}#${encodeURIComponent(event.id)}`,
    headers: Object.fromEntries(copied.map(({ name }) => [name, event[name]])),
    body: event,
  };
}

export function eventGroup(event: CloudEvent, { groupId }: PublishOptions): string | undefined {
  return groupId ?? (typeof event?.partitionkey === 'string' ? event.partitionkey : undefined);
}
