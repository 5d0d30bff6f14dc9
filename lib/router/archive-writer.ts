import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { PutObjectCommand, type S3Client } from '@aws-sdk/client-s3';
import { type ArchiveLocation, type ArchiveRecord, hourFolder, objectName } from '../formats/archive';
import { append } from '../util/collections';
import { mapConcurrently } from '../util/concurrency';

/** Never rejects. Gives the records that S3 may not have, each with its error. */
export type ArchiveWriter = (records: readonly ArchiveRecord[]) => Promise<Map<ArchiveRecord, Error>>;

const CONCURRENCY = 16;

/** Writes one object for each hour in which the records were published. `deadlineMillis` covers them all. */
export function archiveWriter(s3: S3Client, location: ArchiveLocation, deadlineMillis?: number): ArchiveWriter {
  return async (records) => {
    const hours = new Map<string, ArchiveRecord[]>();
    for (const record of records) append(hours, hourFolder(record.publishedAt), record);
    const abortSignal = deadlineMillis ? AbortSignal.timeout(deadlineMillis) : undefined;
    const failures = new Map<ArchiveRecord, Error>();
    await mapConcurrently([...hours.values()], CONCURRENCY, async (some) => {
      const times = some.map(({ publishedAt }) => publishedAt).sort();
      const put = new PutObjectCommand({
        Bucket: location.bucket,
        Key: location.prefix + objectName(times[0] as string, times.at(-1) as string, randomUUID()),
        Body: gzipSync(some.map((record) => `${JSON.stringify(record)}\n`).join('')),
        ContentType: 'application/gzip',
      });
      await s3.send(put, { abortSignal }).catch((error: Error) => {
        for (const record of some) failures.set(record, error);
      });
    });
    return failures;
  };
}
