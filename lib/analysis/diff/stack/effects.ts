// What an update does that needs no second deploy, but that whoever deploys it should know.

import { inLine } from '../../../util/text';
import { code } from '../markdown';
import { isRescoped, scopeHazard } from '../scopes';
import { QUEUE, type Resource, TOPIC } from './resources';
import type { StackUpdate } from './update';

export interface Departure {
  readonly resource: string;
  /** In Markdown. */
  readonly name: string;
  /** A queue's URL, or a topic's ARN. */
  readonly physicalId: string | undefined;
  readonly change: 'removed' | 'replaced';
  /** Whether CloudFormation leaves it in the account. */
  readonly retained: boolean;
}

export function leavingQueues(update: StackUpdate): Departure[] {
  return departures(update, QUEUE);
}

/** Sentences in Markdown. */
export function notesOnUpdate(update: StackUpdate): string[] {
  const { before, after, changed, routers } = update;
  const only = (own: typeof before, other: typeof before): string[] =>
    own.routers.flatMap(({ key, name }) => (other.routers.some((each) => each.key === key) ? [] : code(name)));
  const reformed = [
    ...changed.flatMap(([old, now]) => (Boolean(old.raw) === Boolean(now.raw) ? [] : update.nameOf(now.key))),
    ...routers.flatMap(([old, now]) =>
      [...now.raw].flatMap(([name, raw]) => ((old.raw.get(name) ?? raw) === raw ? [] : update.within(now, code(name)))),
    ),
  ];
  const rescoped = changed.flatMap(([{ filter: old }, { filter: now, key }]) =>
    isRescoped(old, now) && !scopeHazard(old, now) ? update.nameOf(key) : [],
  );
  const reordered = routers.flatMap(([old, now]) =>
    old.fifo && now.fifo && update.refilters(old, now) ? code(now.name) : [],
  );
  // What a stack imports has no ARN until the deploy, and a queue that it creates has no subscription.
  const unseen = update.created.flatMap(({ key, topic, endpoint }) => {
    const ends = topic + endpoint;
    return ends.includes('${') && !ends.includes('${name of ') ? update.nameOf(key) : [];
  });

  const note = (names: readonly string[], sentence: (names: string) => string): string[] =>
    names.length > 0 ? [sentence(inLine([...new Set(names)]))] : [];
  return [
    ...note(only(after, before), (names) => `New routers: ${names}.`),
    ...note(only(before, after), (names) => `Routers that leave the stack: ${names}.`),
    ...note(
      departures(update, TOPIC).map(({ physicalId, name }) => (physicalId ? code(physicalId) : name)),
      (names) => `Topics that leave the stack or are replaced: ${names}. Move their producers and subscribers.`,
    ),
    ...note(
      reformed,
      (names) =>
        `Raw delivery changes for ${names}. Its consumer must read both forms until the old messages are gone.`,
    ),
    ...note(
      rescoped,
      (names) =>
        `The filter of ${names} changes scope. For a moment SNS applies the old policy in the new scope, which matters if a key of the body has the name of an attribute.`,
    ),
    ...note(reordered, (names) => `The FIFO order of ${names} is not kept while the change settles.`),
    ...note(
      unseen,
      (names) => `The topic or the queue of ${names} is imported. The deploy fails if the two are subscribed already.`,
    ),
  ];
}

function departures(update: StackUpdate, type: string): Departure[] {
  const [before, after] = [update.before.resources, update.after.resources];
  const departure = (old: Resource): Departure | [] => {
    const now = after.all.get(old.key);
    if (now?.type === type && after.arnOf(now) === before.arnOf(old)) return [];
    const policy = now ? now.definition.UpdateReplacePolicy : old.definition.DeletionPolicy;
    return {
      resource: old.key,
      name: update.nameOf(old.key),
      physicalId: update.physicalIds.get(old.key),
      change: now ? 'replaced' : 'removed',
      retained: String(policy).startsWith('Retain'),
    };
  };
  return [...before.all.values()].filter((each) => each.type === type).flatMap(departure);
}
