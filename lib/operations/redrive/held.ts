// A rollback to a release with no verifier leaves the hold queue behind. Its packs go to the hold queue of today.

import { randomUUID } from 'node:crypto';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { queueKey } from '../../aws/addresses';
import type { Manifest } from '../../formats/directory';
import { readPackHeader } from '../../formats/pack';
import type { Aws } from '../connection/aws';
import { type ScannedMessage, type ScanOptions, scanQueue, snapshotQueue } from '../queues/scan';
import { RateLimiter } from '../rate-limiter';

export interface MovedPacks {
  readonly moved: number;
  /** Those that are no packs, or were not reached. */
  readonly stayed: number;
}

interface HeldOptions extends ScanOptions {
  readonly dryRun?: boolean | undefined;
  /** In packs. */
  readonly rate?: number | undefined;
  readonly onProgress?: ((moved: number) => void) | undefined;
}

export async function moveHeld(
  { sqs }: Aws,
  { hold, fifo }: Manifest,
  queueUrl: string,
  { dryRun = false, rate, onProgress, ...options }: HeldOptions,
): Promise<MovedPacks> {
  if (queueKey(queueUrl) === queueKey(hold))
    throw new Error("That is the router's own hold queue, which the verifier empties.");
  let [moved, stayed] = [0, 0];
  const limiter = new RateLimiter(rate);
  async function visit(batch: readonly ScannedMessage[]): Promise<ScannedMessage[]> {
    const packs = batch.filter(({ body }) => readPackHeader(body));
    stayed += batch.length - packs.length;
    if (!dryRun) limiter.consume(packs.length);
    for (const { body, system } of packs) {
      const order = fifo && { MessageGroupId: system.MessageGroupId ?? '-', MessageDeduplicationId: randomUUID() };
      if (!dryRun) await sqs.send(new SendMessageCommand({ QueueUrl: hold, MessageBody: body, ...order }));
      moved++;
    }
    onProgress?.(moved);
    return dryRun ? [] : packs;
  }
  const { unreached, undeleted } = await scanQueue(sqs, {
    ...options,
    ...(await snapshotQueue(sqs, queueUrl, dryRun)),
    limiter,
    visit,
  });
  return { moved, stayed: stayed + unreached + undeleted };
}
