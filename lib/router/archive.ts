// A batch with the archive on: deliver, archive, then park and drop. Deliveries do not wait for S3. A message that S3
// did not take comes back, so it is parked and counted only on the attempt that archives it.
// In the router Lambda this file is a bundle of its own, so that a router with no archive never loads the S3 client.

import { S3Client } from '@aws-sdk/client-s3';
import type { SQSRecord } from 'aws-lambda';
import { createClient } from '../aws/clients';
import { dimensionValue, metricLine } from '../aws/emf';
import { receivedOf } from '../aws/message';
import type { ArchiveLocation, ArchiveRecord } from '../formats/archive';
import type { RouteTable } from '../routes/types';
import { quote } from '../util/text';
import type { Job } from './action';
import { recorder } from './archive-record';
import { archiveWriter } from './archive-writer';
import type { Results } from './execute';

/** Runs a batch's jobs with `run`, which adds to `results`. Gives the records that must come back to be archived. */
export type Archiver = (
  records: readonly SQSRecord[],
  jobOf: ReadonlyMap<SQSRecord, Job>,
  run: (jobs: readonly Job[]) => Promise<unknown>,
  results: Results,
) => Promise<ReadonlySet<SQSRecord>>;

/** A third of the invocation, so that an S3 that hangs is reported as that, and not as the router Lambda's timeout. */
const DEADLINE_MILLIS = 10_000;
const CLIENT = { timeoutMillis: 4_000, connectMillis: 2_000, maxAttempts: 4, followRegionRedirects: true };

export function archiver(
  location: ArchiveLocation,
  routerName: string,
  routes: RouteTable,
  log: (line: string) => void,
): Archiver {
  const write = archiveWriter(createClient(S3Client, CLIENT), location, DEADLINE_MILLIS);
  const recordOf = recorder(routes);
  const delivers = (job: Job): boolean => job.actions.some(({ kind }) => kind === 'deliver' || kind === 'split');

  return async (records, jobOf, run, results) => {
    await run([...jobOf.values()].filter(delivers));
    const decided = records.filter((record) => !jobOf.get(record)?.actions.some(({ kind }) => kind === 'defer'));
    const lines = decided.map((record) => recordOf(receivedOf(record), jobOf.get(record), results));
    const failures = await write(lines);
    const unarchived = new Set(decided.filter((_, at) => failures.has(lines[at] as ArchiveRecord)));
    const [error] = failures.values();
    if (error) {
      const message = `Will try again: the archive's bucket answered ${error.name}: ${quote(error.message)}.`;
      const fields = { Router: dimensionValue(routerName), level: 'ERROR', message };
      log(metricLine({ ArchiveFailed: unarchived.size }, [['Router']], fields));
    }
    await run([...jobOf].flatMap(([record, job]) => (delivers(job) || unarchived.has(record) ? [] : job)));
    return unarchived;
  };
}
