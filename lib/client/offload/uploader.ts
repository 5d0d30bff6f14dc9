import { createHash } from 'node:crypto';
import Denque from 'denque';
import { writePointer } from '../../routes/body-pointer';
import { messageOf, quote } from '../../util/text';
import { withDeadline } from '../deadline';
import { PublishError } from '../errors';
import { invalid } from '../publish/invalid';
import { checkBucketName, type OffloadOptions, openS3, TRANSFER_MILLIS } from './s3';

export interface PublisherOffloadOptions extends OffloadOptions {
  /** The name of the bucket. */
  readonly bucket: string;
}

export interface Upload {
  /** What is published in the body's place. */
  readonly pointer: string;
  readonly bytes: number;
  /** Rejects with a `PublishError`. */
  run(signal: AbortSignal): Promise<void>;
}

export type Uploader = (id: string, body: string) => Upload;

const KEY_PREFIX = 'sns-router/bodies/';
/** Below the SDK's 50 sockets, so that no upload spends its time waiting for one. */
const MAX_CONCURRENT_UPLOADS = 16;

export function uploader(options: PublisherOffloadOptions, region: string): Uploader {
  const bucket = options?.bucket;
  checkBucketName('offload.bucket', bucket);
  const { connect, maxBytes } = openS3(options, region);
  const waiting = new Denque<() => void>();
  let free = MAX_CONCURRENT_UPLOADS;

  async function put(Key: string, body: string, signal: AbortSignal): Promise<void> {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      const { sdk, s3 } = await connect();
      const input = { Bucket: bucket, Key, Body: body, ContentType: 'text/plain; charset=utf-8' };
      await withDeadline(TRANSFER_MILLIS, (http) => s3.send(new sdk.PutObjectCommand(input), http), signal);
    } finally {
      const next = waiting.shift();
      if (next) next();
      else free++;
    }
  }

  return (id, body) => {
    const bytes = Buffer.byteLength(body);
    if (bytes > maxBytes)
      invalid(`The body is ${bytes} bytes, and offload.maxBytes is ${maxBytes}. Raise it, or split the body.`);
    // A message that is published again has the same pointer, so whatever deduplicates by content still sees a repeat.
    // Two messages never share an object, as a Java consumer may delete it.
    const key = KEY_PREFIX + createHash('sha256').update(JSON.stringify(id)).update(body).digest('hex');
    const run = (signal: AbortSignal): Promise<void> =>
      put(key, body, signal).catch((cause: Error) => {
        const why = `Message ${quote(id)} was not sent, as s3://${bucket} did not take its body: ${cause.name}: ${messageOf(cause)}`;
        throw new PublishError('offload', why, { id, cause });
      });
    return { pointer: writePointer({ bucket, key }), bytes, run };
  };
}
