// One reading of a queue that holds stuck messages. The server keeps it, so that to look at it again reads no queue.

import { readDirectory } from '../aws/parameters';
import { directoryEntry } from '../operations/deployed/find-router';
import { type PeekedMessage, peekQueues } from '../operations/queues/peek';
import {
  destinationDeadLetters,
  fallbackDeadLetters,
  type StuckQueue,
  unmatchedQueue,
} from '../operations/queues/stuck';
import { NO_REASON } from '../operations/reasons';
import { type Group, Groups } from '../operations/selection/groups';
import { TypeFilter } from '../operations/selection/selection';
import { append } from '../util/collections';
import { messageOf } from '../util/text';
import type { Reporter } from './jobs';
import type { Browsable } from './requests';
import type { Target } from './routers';

export interface ListedMessage extends Pick<PeekedMessage, 'id' | 'sentAt'> {
  /** Its place among those that the server has kept. */
  readonly index: number;
  readonly error: string | undefined;
}

export interface Reading {
  readonly total: number;
  readonly unreached: number;
  /** The largest first. Each counts all its messages, and lists those that were kept, oldest first. */
  readonly groups: readonly (Group & { readonly messages: readonly ListedMessage[] })[];
}

/** The first bound leaves room for a rare type behind a flood of another. */
const KEPT = { ofOneGroup: 500, messages: 10_000, characters: 64 * 2 ** 20 };
const NOT_PARKED = `${NO_REASON}: a consumer failed on it, or SNS could not deliver it`;

/** Adds the whole messages to `kept`. */
export async function readQueues(
  target: Target,
  source: Browsable,
  kept: PeekedMessage[],
  reporter: Reporter,
): Promise<Reading> {
  const [groups, listed] = [new Groups(), new Map<Group, ListedMessage[]>()];
  let room = KEPT.characters;
  function onMessage(message: PeekedMessage): void {
    const { id, type, sentAt, reason = NOT_PARKED, handlerError, error } = message;
    const group = groups.add(type ?? undefined, reason);
    if (group.count > KEPT.ofOneGroup || kept.length >= KEPT.messages || room < 0) return;
    room -= JSON.stringify(message).length;
    append(listed, group, { index: kept.push(message) - 1, id, sentAt, error: (handlerError ?? error)?.message });
  }
  const options = { ...target.waits, ...reporter, types: new TypeFilter(), ids: undefined, limit: Infinity, onMessage };
  const { read, unreached, errors, warning } = await peekQueues(
    target.aws,
    target.manifest,
    await sourcesOf(target, source),
    options,
  );
  if (read === 0 && errors.length > 0) throw errors[0];
  for (const problem of [...errors, ...(warning ? [warning] : [])]) reporter.onWarning(messageOf(problem));
  const oldestFirst = (a: ListedMessage, b: ListedMessage): number =>
    a.sentAt.localeCompare(b.sentAt) || a.index - b.index;
  return {
    total: groups.total,
    unreached,
    groups: groups.list().map((group) => ({ ...group, messages: listed.get(group)?.sort(oldestFirst) ?? [] })),
  };
}

async function sourcesOf({ aws, manifest }: Target, source: Browsable): Promise<StuckQueue[]> {
  if (source.kind !== 'destination')
    return source.kind === 'unmatched' ? [unmatchedQueue(manifest)] : fallbackDeadLetters(manifest);
  const entry = directoryEntry(await readDirectory(aws.ssm, manifest.directory), source.name);
  return destinationDeadLetters(manifest, source.name, entry);
}
