// Gives a message its body back from S3. It never deletes the object, which other consumers of the topic need too.

import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { type BodyPointer, OFFLOAD_ATTRIBUTES, offloadAttribute, readPointer } from '../../routes/body-pointer';
import { quote } from '../../util/text';
import type { ErrorReporter } from '../consume/reporter';
import type { ConsumerOffloadOptions, Message } from '../consume/types';
import { withDeadline } from '../deadline';
import { checkBucketName, openS3, TRANSFER_MILLIS } from './s3';

export type Downloader = (message: Message, reporter: ErrorReporter, signal: AbortSignal) => Promise<Message>;

const ADVICE: Readonly<Record<string, string>> = {
  NoSuchKey: 'does not exist. A lifecycle rule or another consumer may have deleted it',
  AccessDenied: 'is missing or may not be read. Grant s3:GetObject, and s3:ListBucket to tell which',
};

/** The body does not count, or a producer that passes on a user's text could be made to name any object. */
export function isOffloaded({ headers }: Message): boolean {
  return offloadAttribute(headers) !== undefined;
}

export function downloader(options: ConsumerOffloadOptions | undefined, region?: string): Downloader {
  if (options === undefined) return refuse;
  const buckets = options?.buckets;
  if (!Array.isArray(buckets) || buckets.length === 0) {
    throw new TypeError(`offload.buckets is ${quote(buckets)}. Give a list of the buckets that it may read.`);
  }
  for (const name of buckets) checkBucketName('An entry of offload.buckets', name);
  const { connect, maxBytes } = openS3(options, region);

  async function get({ bucket, key }: BodyPointer, http: { abortSignal: AbortSignal }): Promise<string> {
    const { sdk, s3 } = await connect();
    const { Body, ContentLength = Infinity } = await s3.send(
      new sdk.GetObjectCommand({ Bucket: bucket, Key: key }),
      http,
    );
    if (ContentLength > maxBytes) {
      (Body as Readable).on('error', () => {}).destroy();
      throw new RangeError(`It is ${ContentLength} bytes, and offload.maxBytes is ${maxBytes}.`);
    }
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(await buffer(Body as Readable));
  }

  return async (message, reporter, signal) => {
    const { id, headers } = message;
    const pointer = pointerOf(message, reporter);
    if (!buckets.includes(pointer.bucket)) {
      throw reporter.error('offload', `${unlisted(pointer)}. Add it if you trust it`, id);
    }
    const body = await withDeadline(TRANSFER_MILLIS, (http) => get(pointer, http), signal).catch((cause: Error) => {
      const what = `Its body, s3://${pointer.bucket}/${pointer.key}, ${ADVICE[cause.name] ?? 'could not be read'}`;
      throw reporter.error('offload', what, id, cause);
    });
    const others = Object.entries(headers).filter(([name]) => !OFFLOAD_ATTRIBUTES.includes(name));
    return { id, headers: Object.fromEntries(others), body };
  };
}

/** For a consumer with no `offload`. */
async function refuse(message: Message, reporter: ErrorReporter): Promise<never> {
  const pointer = pointerOf(message, reporter);
  const fix = `If you trust it, give the consumer offload: { buckets: [${quote(pointer.bucket)}] }`;
  throw reporter.error('offload', `${unlisted(pointer)}. ${fix}`, message.id);
}

function pointerOf({ id, headers, body }: Message, reporter: ErrorReporter): BodyPointer {
  const pointer = readPointer(body, headers);
  if (pointer) return pointer;
  const why = `Its attribute ${offloadAttribute(headers)} says that its body is in S3, but it has no s3BucketName or no s3Key. Have its producer send a pointer, or leave the attribute out`;
  throw reporter.error('offload', why, id);
}

function unlisted({ bucket }: BodyPointer): string {
  return `Its body is in the bucket ${quote(bucket)}, which is not in offload.buckets`;
}
