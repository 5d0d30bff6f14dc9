// With --archive: every message can be found, and a replay gives one destination its share.

import { execFile } from 'node:child_process';
import { isDeepStrictEqual } from 'node:util';
import type { SQSRecord } from 'aws-lambda';
import type { ReceivedMessage } from '../../lib/aws/message';
import { memoryStore, sqsHandler } from '../../lib/client';
import { RESERVED_ATTRIBUTES } from '../../lib/formats/attribute-budget';
import type { Manifest } from '../../lib/formats/directory';
import { readManifestHeaders } from '../../lib/formats/manifest-headers';
import { s3Of } from '../../lib/operations/archive/client';
import { ArchiveReader, archiveOf } from '../../lib/operations/archive/reader';
import type { Aws } from '../../lib/operations/aws';
import { querySelection } from '../../lib/operations/find';
import { MAX_ATTRIBUTES, toEnvelopeAttributes } from '../../lib/routes/attributes';
import { times } from '../measure';
import { findCopies } from './audit';
import { COMMAND } from './redrive';
import { STACK } from './stack';
import type { Sent } from './traffic';

export const REPLAYED = 'refunds';

export interface ArchiveAudit {
  readonly objects: number;
  readonly lines: number;
  readonly notFound: number;
  readonly share: number;
  /** Copies that a replay left out, altered, repeated, or put in another queue. */
  readonly wronglyReplayed: number;
  /** How often the idempotent consumer ran its handler for a plain replay. */
  readonly handledAgain: number;
  /** Messages of the share that `--reprocess` ran exactly once. */
  readonly reprocessedOnce: number;
}

export function archivePasses(audit: ArchiveAudit): boolean {
  return audit.notFound + audit.wronglyReplayed + audit.handledAgain === 0 && audit.reprocessedOnce === audit.share;
}

/** Those that are there for having no attributes, or too many, stay as they are. */
export function withId(message: Sent): Sent {
  const count = Object.keys(message.attributes).length;
  if (count === 0 || count >= MAX_ATTRIBUTES) return message;
  const id = { DataType: 'String', StringValue: message.id };
  return { ...message, attributes: { ...message.attributes, [RESERVED_ATTRIBUTES.id]: id } };
}

/** `originals` are what the replayed destination got during the run. */
export async function auditArchive(
  aws: Aws,
  manifest: Manifest,
  queues: ReadonlyMap<string, string>,
  messages: readonly Sent[],
  snsIds: ReadonlySet<string>,
  originals: readonly ReceivedMessage[],
): Promise<ArchiveAudit> {
  const reader = new ArchiveReader(s3Of(aws), archiveOf(manifest), { onProblem() {} });
  const selection = querySelection(
    { ids: new Set([...snsIds, ...messages.map(({ id }) => id)]), headers: [] },
    readManifestHeaders(manifest),
  );
  // A publish whose reply was lost is made again, and is then two messages to SNS. Each is replayed.
  const published = new Map<string, number>();
  const found = new Set<string>();
  for await (const { envelope } of reader.read({
    since: '1970-01-01T00:00:00.000Z',
    until: new Date().toISOString(),
    ...selection,
  })) {
    const sent = messages[Number.parseInt(envelope.Message, 10)];
    if (sent?.body !== envelope.Message) continue;
    published.set(sent.id, (published.get(sent.id) ?? 0) + 1);
    if (isDeepStrictEqual(envelope.MessageAttributes ?? {}, toEnvelopeAttributes(sent.attributes))) found.add(sent.id);
  }

  const runs = new Map<string, number>();
  const handle = sqsHandler({
    idempotency: memoryStore(),
    concurrency: 1,
    handler: ({ body }) => void runs.set(body, (runs.get(body) ?? 0) + 1),
  });
  async function consume(received: readonly ReceivedMessage[]): Promise<void> {
    runs.clear();
    const { batchItemFailures } = await handle({ Records: received.map(recordOf) });
    if (batchItemFailures.length > 0) throw new Error(`The consumer failed on ${batchItemFailures.length} messages.`);
  }
  async function replay(...flags: string[]): Promise<Map<string, string[]>> {
    const args = [
      'replay',
      '--destination',
      REPLAYED,
      '--since',
      '1d',
      '--stack',
      STACK,
      '--endpoint',
      String(aws.endpoint),
    ];
    // It exits with 1, as a raw queue cannot take the messages that have eleven attributes.
    await new Promise((resolve, reject) =>
      execFile(process.execPath, [COMMAND, ...args, ...flags], (error) =>
        !error || error.code === 1 ? resolve(0) : reject(error),
      ),
    );
    const received: ReceivedMessage[] = [];
    const copies = await findCopies(aws.sqs, queues, messages, (_, message) => received.push(message));
    await consume(received);
    return copies;
  }

  const share = messages.filter((message) => message.new.includes(REPLAYED));
  await consume(originals);
  const copies = await replay();
  const handledAgain = runs.size;
  const right = share.filter(({ id }) =>
    isDeepStrictEqual(
      copies.get(id),
      times(published.get(id) ?? 1, () => REPLAYED),
    ),
  ).length;
  await replay('--reprocess');
  return {
    objects: reader.counts.objects,
    lines: reader.counts.lines,
    notFound: messages.length - found.size,
    share: share.length,
    wronglyReplayed: new Set([...copies.keys(), ...share.map(({ id }) => id)]).size - right,
    handledAgain,
    reprocessedOnce: share.filter(({ body }) => runs.get(body) === 1).length,
  };
}

function recordOf({ id, body, attributes }: ReceivedMessage): SQSRecord {
  const messageAttributes = Object.fromEntries(
    Object.entries(attributes).map(([name, each]) => [
      name,
      { dataType: each.DataType, stringValue: each.StringValue },
    ]),
  );
  return { messageId: id, body, messageAttributes, attributes: {}, eventSourceARN: REPLAYED } as SQSRecord;
}
