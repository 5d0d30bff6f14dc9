import type { SQSClient } from '@aws-sdk/client-sqs';
import type { DirectoryEntry } from '../formats/directory';
import type { Targets } from './execute';
import { queueSender } from './senders/queue';

/** A sender for each destination of a deployed router. */
export function directoryTargets(
  sqs: SQSClient,
  unmatchedUrl: string,
  directory: ReadonlyMap<string, DirectoryEntry>,
): Targets {
  const destinations = new Map([...directory].map(([name, entry]) => [name, queueSender(sqs, entry.url, entry)]));
  return { unmatched: queueSender(sqs, unmatchedUrl), destinations, parkRefused: true };
}
