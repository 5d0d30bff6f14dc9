import { setTimeout as sleep } from 'node:timers/promises';
import { SendMessageBatchCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { splitBatches } from '../aws/batch';
import { LIMITS, messageBytes } from '../aws/limits';
import { append } from '../util/collections';
import type { Outgoing } from './outgoing';

export interface Send {
  readonly queueUrl: string;
  readonly entry: Outgoing;
}

export interface SendFailure {
  readonly code: string;
  readonly detail: string;
  /** The queue will never take this message, however often it is sent. */
  readonly refused: boolean;
}

const PARALLEL_CALLS = 16;
const ENTRY_ATTEMPTS = 3;
const REFUSAL = /InvalidMessageContents|InvalidParameterValue|InvalidAttributeValue|BatchRequestTooLong/;

/** Sends in no particular order, and never throws. Whatever is not among the failures is in its queue. */
export async function sendAll<S extends Send>(sqs: SQSClient, sends: readonly S[]): Promise<Map<S, SendFailure>> {
  const byQueue = new Map<string, S[]>();
  for (const send of sends) append(byQueue, send.queueUrl, send);
  const bytesOf = ({ entry }: S): number => messageBytes(entry.MessageBody, entry.MessageAttributes ?? {});
  const batches = [...byQueue.values()].flatMap((each) => splitBatches(each, bytesOf, LIMITS.queueBytes)).values();

  const failures = new Map<S, SendFailure>();
  const work = async (): Promise<void> => {
    for (const batch of batches)
      for (const [send, failure] of await sendBatch(sqs, batch, 1)) failures.set(send, failure);
  };
  await Promise.all(Array.from({ length: Math.min(PARALLEL_CALLS, sends.length) }, work));
  return failures;
}

async function sendBatch<S extends Send>(
  sqs: SQSClient,
  batch: readonly S[],
  attempt: number,
): Promise<[S, SendFailure][]> {
  let failed: [S, SendFailure][];
  try {
    const Entries = batch.map(({ entry }, at) => ({ ...entry, Id: String(at) }));
    const { Successful = [], Failed = [] } = await sqs.send(
      new SendMessageBatchCommand({ QueueUrl: batch[0]?.queueUrl, Entries }),
    );
    const sent = new Set(Successful.map(({ Id }) => Id));
    failed = batch.flatMap((send, at): [S, SendFailure][] => {
      if (sent.has(String(at))) return [];
      const { Code = 'NoAnswer', Message = '' } = Failed.find(({ Id }) => Id === String(at)) ?? {};
      return [[send, failure(Code, Message)]];
    });
  } catch (error) {
    // The SDK has already retried what is worth retrying.
    const whole = failure((error as Error).name, (error as Error).message);
    if (!whole.refused || batch.length === 1) return batch.map((send) => [send, whole]);
    // One bad message can fail a whole call, and must not take the others with it.
    return (await Promise.all(batch.map((send) => sendBatch(sqs, [send], attempt)))).flat();
  }

  const again = failed.filter(([, { refused }]) => !refused).map(([send]) => send);
  if (again.length === 0 || attempt === ENTRY_ATTEMPTS) return failed;
  await sleep(25 * 2 ** attempt * (0.5 + Math.random()));
  return [...failed.filter(([, { refused }]) => refused), ...(await sendBatch(sqs, again, attempt + 1))];
}

function failure(code: string, detail: string): SendFailure {
  return { code, detail, refused: REFUSAL.test(code) };
}
