// With --archive: every message can be found, and a replay gives one destination its share.

import { execFile } from 'node:child_process';
import { isDeepStrictEqual } from 'node:util';
import type { SQSRecord } from 'aws-lambda';
import { memoryStore, sqsHandler } from '../../lib/client';
import { RESERVED_ATTRIBUTES } from '../../lib/formats/attribute-budget';
import type { Manifest } from '../../lib/formats/directory';
import { recordOf } from '../../lib/local/lambda/record';
import type { Runtime } from '../../lib/local/runtime';
import type { Queue } from '../../lib/local/sqs/queue';
import type { StoredMessage } from '../../lib/local/sqs/store';
import { s3Of } from '../../lib/operations/archive/client';
import { querySelection } from '../../lib/operations/archive/find';
import { ArchiveReader, archiveOf } from '../../lib/operations/archive/reader';
import type { Aws } from '../../lib/operations/connection/aws';
import { readHeaderList } from '../../lib/routes/read-table';
import { append } from '../../lib/util/collections';
import { times } from '../measure';
import { isIntact } from './audit';
import { open } from './consumers';
import { COMMAND } from './redrive';
import { STACK } from './stack';
import { identify, type Traffic } from './traffic';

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

/** What the audit of the archive needs from the run. It grows with the traffic. */
export class ArchiveEvidence {
  /** SNS's ids of the messages that have none of ours. */
  readonly snsIds: string[] = [];
  /** What the replayed destination got. */
  readonly originals: StoredMessage[] = [];

  constructor(runtime: Runtime) {
    runtime.on('event', (event) => {
      if (event.type === 'published' && !event.attributes[RESERVED_ATTRIBUTES.id]) this.snsIds.push(event.messageId);
    });
  }
}

export async function auditArchive(
  aws: Aws,
  manifest: Manifest,
  queues: ReadonlyMap<string, Queue>,
  traffic: Traffic,
  { snsIds, originals }: ArchiveEvidence,
): Promise<ArchiveAudit> {
  const messages = times(traffic.count, (number) => traffic.at(number));
  const reader = new ArchiveReader(s3Of(aws), archiveOf(manifest), { onProblem() {} });
  const selection = querySelection(
    { ids: new Set([...snsIds, ...messages.map(({ number }) => `m${number}`)]), headers: [] },
    readHeaderList(manifest.headers),
  );
  // A publish whose reply was lost is made again, and is then two messages to SNS. Each is replayed.
  const published = new Map<number, number>();
  const found = new Set<number>();
  for await (const { envelope } of reader.read({
    since: '1970-01-01T00:00:00.000Z',
    until: new Date().toISOString(),
    ...selection,
  })) {
    const sent = messages[identify(envelope.Message).number];
    if (sent?.body !== envelope.Message) continue;
    published.set(sent.number, (published.get(sent.number) ?? 0) + 1);
    if (isIntact({ body: envelope.Message, attributes: envelope.MessageAttributes ?? {} }, sent))
      found.add(sent.number);
  }

  const runs = new Map<string, number>();
  const handle = sqsHandler({
    idempotency: memoryStore(),
    concurrency: 1,
    handler: ({ body }) => void runs.set(body, (runs.get(body) ?? 0) + 1),
  });
  async function consume(received: readonly StoredMessage[]): Promise<void> {
    runs.clear();
    const { batchItemFailures } = await handle({
      Records: received.map((each) => recordOf(each, REPLAYED) as unknown as SQSRecord),
    });
    if (batchItemFailures.length > 0) throw new Error(`The consumer failed on ${batchItemFailures.length} messages.`);
  }
  async function replay(...flags: string[]): Promise<Map<number, string[]>> {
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
    const copies = new Map<number, string[]>();
    const received = [...queues].flatMap(([name, queue]) =>
      queue.drain().map((message) => {
        const copy = open(name, message);
        const { number } = identify(copy.body);
        append(copies, number, isIntact(copy, messages[number]) ? name : 'altered');
        return message;
      }),
    );
    await consume(received);
    return copies;
  }

  const share = messages.filter((message) => message.new.includes(REPLAYED));
  await consume(originals);
  const copies = await replay();
  const handledAgain = runs.size;
  const right = share.filter(({ number }) =>
    isDeepStrictEqual(
      copies.get(number),
      times(published.get(number) ?? 1, () => REPLAYED),
    ),
  ).length;
  await replay('--reprocess');
  return {
    objects: reader.counts.objects,
    lines: reader.counts.lines,
    notFound: messages.length - found.size,
    share: share.length,
    wronglyReplayed: new Set([...copies.keys(), ...share.map(({ number }) => number)]).size - right,
    handledAgain,
    reprocessedOnce: share.filter(({ body }) => runs.get(body) === 1).length,
  };
}
