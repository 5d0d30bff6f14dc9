// The archive's objects for a range of time, in the order of their first messages, fetched a few ahead.

import { constants, gunzipSync } from 'node:zlib';
import type { S3Client } from '@aws-sdk/client-s3';
import { type ArchiveLocation, hourFolder, MAX_OBJECT_BYTES, readObjectName } from '../../formats/archive';
import { loadS3 } from './client';

/** Times as `toISOString` writes them. `until` is not in the range. */
export interface TimeRange {
  readonly since: string;
  readonly until: string;
}

export type ObjectProblem = 'damaged' | 'later-version' | 'gone' | 'not-an-archive-object';

export interface ArchiveObject {
  readonly key: string;
  /** When its first message was published. */
  readonly first: string;
  readonly content: Uint8Array | ObjectProblem;
}

type Listed = Omit<ArchiveObject, 'content'> & { readonly problem?: ObjectProblem | undefined };

const PREFETCH = 16;
const NEWLINE = 0x0a;

export async function* fetchObjects(
  s3: S3Client,
  location: ArchiveLocation,
  range: TimeRange,
): AsyncGenerator<ArchiveObject> {
  const fetching: Promise<ArchiveObject>[] = [];
  for await (const listed of listObjects(s3, location, range)) {
    const object = fetchObject(s3, location.bucket, listed);
    // Its error is thrown when its turn comes.
    object.catch(() => {});
    fetching.push(object);
    if (fetching.length === PREFETCH) yield await (fetching.shift() as Promise<ArchiveObject>);
  }
  for (const object of fetching) yield await object;
}

/** JSON Lines, as bytes. */
export function unzip({ content }: ArchiveObject): Buffer | ObjectProblem {
  if (typeof content === 'string') return content;
  try {
    // Gzip ends with the size. With room for more than that, zlib need not join pieces.
    const size = Math.min(Buffer.from(content.subarray(-4)).readUInt32LE(), MAX_OBJECT_BYTES);
    return gunzipSync(content, { maxOutputLength: MAX_OBJECT_BYTES, chunkSize: size + constants.Z_DEFAULT_CHUNK });
  } catch {
    return 'damaged';
  }
}

/** Each is decoded alone, which is quicker than to split one large string. Empty ones are left out. */
export function* linesOf(bytes: Buffer): Generator<string> {
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf(NEWLINE, start);
    if (end < 0) end = bytes.length;
    if (end > start) yield bytes.toString('utf8', start, end);
  }
}

async function* listObjects(s3: S3Client, location: ArchiveLocation, range: TimeRange): AsyncGenerator<Listed> {
  const { bucket: Bucket, prefix: Prefix } = location;
  const [StartAfter, lastHour] = [Prefix + hourFolder(range.since), hourFolder(range.until)];
  let ContinuationToken: string | undefined;
  let first = '';
  do {
    const page = await s3.send(new (loadS3().ListObjectsV2Command)({ Bucket, Prefix, StartAfter, ContinuationToken }));
    for (const { Key: key = '', Size = 0 } of page.Contents ?? []) {
      const name = key.slice(Prefix.length);
      if (name.slice(0, lastHour.length) > lastHour) return;
      const times = readObjectName(name);
      first = times?.first ?? first;
      if (first >= range.until) return;
      // The console makes an empty object for a folder.
      if (!times && !name.endsWith('/')) yield { key, first, problem: 'not-an-archive-object' };
      if (times && times.last >= range.since)
        yield { key, first, problem: Size > MAX_OBJECT_BYTES ? 'damaged' : undefined };
    }
    ContinuationToken = page.NextContinuationToken;
  } while (ContinuationToken);
}

async function fetchObject(s3: S3Client, Bucket: string, { key, first, problem }: Listed): Promise<ArchiveObject> {
  if (problem) return { key, first, content: problem };
  try {
    const { Body } = await s3.send(new (loadS3().GetObjectCommand)({ Bucket, Key: key }));
    return { key, first, content: (await Body?.transformToByteArray()) ?? 'damaged' };
  } catch (error) {
    if ((error as Error).name === 'NoSuchKey') return { key, first, content: 'gone' };
    throw error;
  }
}
