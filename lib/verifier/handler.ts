// Takes packs from the hold queue. Send, archive and carry over, and only then acknowledge.

import type { SQSRecord } from 'aws-lambda';
import { fromRaw, receivedOf } from '../aws/message';
import type { ArchivedDecision, ArchiveRecord } from '../formats/archive';
import { readPackHeader } from '../formats/pack';
import { type Job, parkJob } from '../router/action';
import { SMALL_BATCH } from '../router/counting/counter';
import type { Results } from '../router/execute';
import { type BatchHandler, responseOf, returning } from '../router/handler';
import type { Instance, Invocation } from '../router/instance';
import { withCurrentNames } from '../router/owed';
import { CircuitBreaker, OUT_OF_TIME } from '../router/senders/circuit-breaker';
import { reason } from '../routes/match';
import { append } from '../util/collections';
import { messageOf, quote } from '../util/text';
import { recordOf } from './archive/record';
import type { ArchiveWriter } from './archive/writer';
import { carryOver, type Remainder } from './carry-over';
import type { Check } from './check/check';
import { type DonePack, packCounter } from './count';
import { EvidenceReader } from './evidence';
import { openPack, type Unpacked } from './open-pack';
import { finalDecision, settler, stillOwed } from './settle';

/** One message of a pack. */
interface Item extends Unpacked {
  /** The position of its pack in the batch. */
  readonly pack: number;
  readonly heldAt: number;
  readonly job: Job;
}

/** As a queue's own. The archive has an hour's worth, as every message would be a dead letter. */
const TRIES = { send: 5, archive: 20 };
const NO_PACK = reason('not-from-sns', 'it was in the hold queue, and is nothing that this release can read there');

export function verifierHandler(instance: Instance, check: Check): BatchHandler {
  const { router, report } = instance;
  const settle = settler(router);
  const evidence = new EvidenceReader(instance, check);
  const countPack = packCounter(router);
  let writer: ArchiveWriter | undefined;

  /** Gives the records that S3 did not take, each with the cause. */
  async function archive(records: readonly ArchiveRecord[]): Promise<Map<ArchiveRecord, Error>> {
    const location = { bucket: instance.variable('archiveBucket'), prefix: instance.variable('archivePrefix') };
    // A deploy may have turned the archive off.
    if (records.length === 0 || !location.bucket) return new Map();
    writer ??= (require('./archive/writer') as typeof import('./archive/writer')).archiveWriter(location);
    const failures = await writer(records);
    const [error] = failures.values();
    if (error) report.error({ ArchiveFailed: failures.size }, `Will try again: ${archiveFailure(error)}.`);
    return failures;
  }

  /** Archives the items, and gives all that is left to do. */
  async function remaindersOf(items: readonly Item[], results: Results): Promise<Remainder[]> {
    const remainders: Remainder[] = [];
    const unarchived = new Map<ArchiveRecord, [Item, ArchivedDecision]>();
    for (const item of items) {
      const { message, owed, job } = item;
      if (job.actions.length === 0 && !owed.archive) continue;
      const [left, decision] = [stillOwed(router, owed, job, results), finalDecision(owed, job, results)];
      if (left) {
        const { description, send } = results.failed.get(job) ?? {};
        const tries = description ? (owed.tries ?? 0) + Number(send?.error.name !== OUT_OF_TIME) : 0;
        // On a FIFO router its pack has come back for each try.
        const final = router.fifo || tries >= TRIES.send ? description : undefined;
        remainders.push({ message, final, owed: { ...left, tries, archive: left.reroute && decision } });
      }
      if (decision && !left?.reroute) unarchived.set(recordOf(message, decision, item.heldAt), [item, decision]);
    }
    for (const [record, error] of await archive([...unarchived.keys()])) {
      const [{ message, owed }, decision] = unarchived.get(record) as [Item, ArchivedDecision];
      const tries = (owed.tries ?? 0) + 1;
      const final = tries >= TRIES.archive ? archiveFailure(error) : undefined;
      remainders.push({ message, final, owed: { archive: decision, tries } });
    }
    return remainders;
  }

  /** False if the pack must come back, which only one with no message does. */
  async function count(pack: DonePack, results: Results, invocation?: Invocation): Promise<boolean> {
    try {
      const unsaved = pack.header?.unsaved;
      if (unsaved) return await instance.counter.resume(unsaved, invocation?.getRemainingTimeInMillis());
      countPack(instance.counter.tally, pack, results);
    } catch (error) {
      report.warn(`The counts in a pack are damaged, and are left out: ${messageOf(error)}`);
    }
    return true;
  }

  return async ({ Records: records }, invocation) => {
    const headers = records.map(({ body }) => readPackHeader(body));
    const verdictOf = await evidence.forPacks(headers.filter((header) => header !== undefined));
    const verdicts = headers.map((header) => header && verdictOf(header));
    const early = verdicts.flatMap((verdict, pack) => (verdict === 'wait' ? pack : []));
    const waiting = returning(records, router.fifo, early);

    const items = records.flatMap((record, pack): Item[] => {
      const [verdict, heldAt = 0] = [verdicts[pack], headers[pack]?.at];
      if (waiting.has(pack) || typeof verdict === 'string') return [];
      const opened = verdict && openPack(record.body);
      if (verdict && opened)
        return opened.map(({ message, owed: stored }) => {
          const owed = withCurrentNames(router, stored);
          return { message, owed, pack, heldAt, job: settle(message, owed, heldAt, verdict) };
        });
      const message = fromRaw(receivedOf(record));
      return [{ message, owed: {}, pack, heldAt, job: parkJob(message, NO_PACK) }];
    });
    const jobs = items.map(({ job }) => job);
    // A breaker of its own each time, so that every try is a real one.
    const results = await instance.runner.run(jobs, new CircuitBreaker(), invocation?.getRemainingTimeInMillis());

    const mustWait = ({ job, message, pack }: Item): boolean =>
      results.failed.has(job) && (!message.original || (router.fifo && receives(records[pack]) < TRIES.send));
    const stopped = items.filter(mustWait).map(({ pack }) => pack);
    const returned = returning(records, router.fifo, [...waiting, ...stopped]);
    const lost = await carryOver(
      instance,
      await remaindersOf(
        items.filter(({ pack }) => !returned.has(pack)),
        results,
      ),
    );
    for (const { message, pack } of items) if (lost.has(message)) returned.add(pack);

    const retried = returning(records, router.fifo, returned);
    report.jobs(jobs, results, { has: (at) => retried.has((items[at] as Item).pack) });

    const opened = new Map<number, Item[]>();
    for (const item of items) append(opened, item.pack, item);
    for (const [pack, header] of headers.entries()) {
      const done = { header, verdict: verdicts[pack], items: opened.get(pack) ?? [] };
      if (!retried.has(pack) && !(await count(done, results, invocation))) retried.add(pack);
    }
    await instance.counter.save(router.fifo && records.length === SMALL_BATCH, invocation?.getRemainingTimeInMillis());
    return responseOf(records, retried);
  };
}

function receives(record: SQSRecord | undefined): number {
  return Number(record?.attributes.ApproximateReceiveCount);
}

function archiveFailure({ name, message }: Error): string {
  return `the archive's bucket answered ${name}: ${quote(message)}`;
}
