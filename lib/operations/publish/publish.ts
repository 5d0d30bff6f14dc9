import { createHash } from 'node:crypto';
import { fromEnvelopeAttributes } from '../../aws/envelope';
import { messageBytes } from '../../aws/limits';
import { ID_ATTRIBUTE } from '../../client/attributes';
import type { PublishError } from '../../client/errors';
import type { Entry, TopicRules } from '../../client/publish/entry';
import type { PublishBatcher } from '../../client/publish/publish-batcher';
import type { SavedMessage } from '../../formats/saved-message';
import { mapConcurrently } from '../../util/concurrency';
import { isFatal } from '../connection/failures';
import { RateLimiter } from '../rate-limiter';

export interface NumberedEntry {
  readonly line: number;
  readonly entry: Entry;
}

export interface PublishSummary {
  published: number;
  readonly failed: { line: number; error: string }[];
  /** The first line that was not attempted. */
  unsentFrom: number | null;
  /** A failure would recur on any retry, as a missing permission does. */
  fatal: boolean;
}

type Options = { readonly signal: AbortSignal; readonly rate?: number; onProgress?(published: number): void };

const MAX_IN_FLIGHT = 320;

/** The message exactly as it was saved. `key` is the same for two lines that hold the same message. */
export function savedEntry(saved: SavedMessage, { fifo, maxBytes }: TopicRules): { entry: Entry; key: string } {
  const { discarded, id, groupId, subject, body } = saved;
  const attributes = { ...saved.messageAttributes, ...(id && { [ID_ATTRIBUTE]: { Type: 'String', Value: id } }) };
  const identity = JSON.stringify([discarded.messageId, groupId, subject, attributes, body]);
  const key = createHash('sha256').update(identity).digest('hex');
  const MessageAttributes = fromEnvelopeAttributes(attributes);
  const request = {
    Message: body,
    Subject: subject,
    MessageAttributes,
    MessageGroupId: groupId ?? (fifo ? key : undefined),
    // A FIFO topic may still remember the id of the first publish, and would discard the message as a repeat.
    MessageDeduplicationId: fifo ? key : undefined,
  };
  // SNS took it once, so the topic may allow more than we know. Such a message goes in a call of its own.
  const bytes = Math.min(maxBytes, messageBytes(body, MessageAttributes) + Buffer.byteLength(subject ?? ''));
  return { entry: { id: id ?? discarded.messageId, bytes, room: 0, types: [], request }, key };
}

/** Starts nothing after a failure, so that the remaining lines can be sent later, in order. */
export async function publishAll(
  batcher: PublishBatcher,
  entries: NumberedEntry[],
  options: Options,
): Promise<PublishSummary> {
  const summary: PublishSummary = { published: 0, failed: [], unsentFrom: null, fatal: false };
  const limiter = new RateLimiter(options.rate);
  const failure = new AbortController();
  const signal = AbortSignal.any([options.signal, failure.signal]);
  let turn = Promise.resolve();
  await mapConcurrently(entries, MAX_IN_FLIGHT, async ({ line, entry }) => {
    turn = turn.then(() => limiter.wait(signal)).then(() => limiter.consume(1));
    await turn;
    if (signal.aborted) summary.unsentFrom ??= line;
    if (summary.unsentFrom !== null) return;
    try {
      await batcher.send(entry);
      summary.published++;
      options.onProgress?.(summary.published);
    } catch (error) {
      const { code, cause } = error as PublishError;
      const { name, message } = (code === 'group-failed' ? error : cause) as Error;
      summary.fatal ||= isFatal(name);
      summary.failed.push({ line, error: message });
      failure.abort();
    }
  });
  summary.failed.sort((a, b) => a.line - b.line);
  return summary;
}
