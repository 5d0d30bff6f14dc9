// Reads every queue, and accounts for every message that was published.

import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { ReceiveMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { fromEnveloped, fromRaw, type ReceivedMessage, type SnsMessage } from '../../lib/aws/message';
import { describeQueue } from '../../lib/operations/queue';
import { readParked } from '../../lib/router/parked';
import { toEnvelopeAttributes } from '../../lib/routes/attributes';
import { append } from '../../lib/util/collections';
import { times } from '../measure';
import { ENVELOPED, type Sent, UNMATCHED } from './traffic';

const MAX_HIDDEN_SECONDS = 120;

export interface Audit {
  readonly published: number;
  readonly lost: number;
  readonly misrouted: number;
  readonly duplicates: number;
}

/**
 * A receive whose reply was lost hides its messages from everyone until its time is up, and hidden is not lost.
 * Gives how many there were.
 */
export async function awaitHidden(sqs: SQSClient, urls: readonly string[]): Promise<number> {
  const hidden = async (): Promise<number> =>
    (await Promise.all(urls.map((url) => describeQueue(sqs, url)))).reduce((sum, { depth }) => sum + depth.inFlight, 0);
  const count = await hidden();
  for (let second = 0; second < MAX_HIDDEN_SECONDS && (await hidden()) > 0; second++) await sleep(1_000);
  return count;
}

/** By id, the name of the queue of each copy. A copy that was altered is no copy. */
export async function findCopies(
  sqs: SQSClient,
  queues: ReadonlyMap<string, string>,
  messages: readonly Sent[],
  onReceived?: (queue: string, message: ReceivedMessage) => void,
): Promise<Map<string, string[]>> {
  const copies = new Map<string, string[]>();
  async function drain(name: string, QueueUrl: string): Promise<void> {
    for (;;) {
      const receive = { QueueUrl, MaxNumberOfMessages: 10, VisibilityTimeout: 3600, MessageAttributeNames: ['All'] };
      const { Messages } = await sqs.send(new ReceiveMessageCommand(receive));
      if (!Messages) return;
      for (const { MessageId: id = '', Body: body = '', MessageAttributes: attributes = {} } of Messages) {
        const received = { id, body, attributes, system: {} };
        onReceived?.(name, received);
        const { Message = '', MessageAttributes = {} } = opened(name, received)?.envelope ?? {};
        const sent = messages[Number.parseInt(Message, 10)];
        if (sent?.body === Message && isDeepStrictEqual(MessageAttributes, toEnvelopeAttributes(sent.attributes))) {
          append(copies, sent.id, name);
        }
      }
    }
  }
  await Promise.all([...queues].flatMap(([name, url]) => times(2, () => drain(name, url))));
  return copies;
}

function opened(queue: string, received: ReceivedMessage): SnsMessage | undefined {
  if (queue === UNMATCHED) return readParked(received).message;
  return queue === ENVELOPED ? fromEnveloped(received.body, {}) : fromRaw(received);
}

/** The copies as if `queue` had got what it missed of the messages in the drift window, and how many it missed. */
export function excuseWindow(
  messages: readonly Sent[],
  copies: ReadonlyMap<string, readonly string[]>,
  window: ReadonlySet<string>,
  queue: string,
): { readonly copies: ReadonlyMap<string, readonly string[]>; readonly lost: number } {
  const missed = messages.filter(
    ({ id, new: named }) => window.has(id) && named.includes(queue) && !copies.get(id)?.includes(queue),
  );
  const excused = new Map(copies);
  for (const { id } of missed) excused.set(id, [...(copies.get(id) ?? []), queue]);
  return { copies: excused, lost: missed.length };
}

/** `report` hears of each message that is lost or misrouted. */
export function audit(
  messages: readonly Sent[],
  copies: ReadonlyMap<string, readonly string[]>,
  report: (message: Sent, found: readonly string[]) => void = () => {},
): Audit {
  let [lost, misrouted, duplicates] = [0, 0, 0];
  for (const message of messages) {
    const found = copies.get(message.id) ?? [];
    const hasAll = (queues: readonly string[]): boolean => queues.every((queue) => found.includes(queue));
    // The redrive was by the new table, so only that table can leave a message unmatched.
    const isLost = !hasAll(message.new) && (message.old.includes(UNMATCHED) || !hasAll(message.old));
    const named = [...message.old, ...message.new];
    const isMisrouted = message.wellFormed && found.some((queue) => !named.includes(queue));
    if (isLost || isMisrouted) report(message, found);
    lost += Number(isLost);
    misrouted += Number(isMisrouted);
    duplicates += found.length - new Set(found).size;
  }
  return { published: messages.length, lost, misrouted, duplicates };
}
