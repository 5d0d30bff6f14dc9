// Gives a message its body back from S3. It never deletes the object, which other consumers of the topic need too.

import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { PAYLOAD_SIZE_ATTRIBUTES } from '../../formats/attribute-budget';
import { type BodyPointer, isPointer, readPointer } from '../../routes/body-pointer';
import { quote } from '../../util/text';
import type { ErrorReporter } from '../consume/reporter';
import type { ConsumerOffloadOptions, Message } from '../consume/types';
import { withDeadline } from '../deadline';
import { checkBucketName, KEY_PREFIX, openS3, TRANSFER_MILLIS } from './s3';

export type Downloader = (message: Message, reporter: ErrorReporter, signal: AbortSignal) => Promise<Message>;

const ADVICE: Readonly<Record<string, string>> = {
  NoSuchKey: 'does not exist. A lifecycle rule or another consumer may have deleted it',
  AccessDenied: 'is missing or may not be read. Grant s3:GetObject, and s3:ListBucket to tell which',
};

/** The attribute is needed too, or a producer that passes on a user's text could be made to name any object. */
export function isOffloaded({ headers, body }: Message): boolean {
  return PAYLOAD_SIZE_ATTRIBUTES.some((name) => name in headers) && isPointer(body);
}

export function downloader(options: ConsumerOffloadOptions | undefined, region?: string): Downloader {
  if (options === undefined) return refuseOwnPointers;
  const buckets = options?.buckets;
  if (!Array.isArray(buckets) || buckets.length === 0) {
    throw new TypeError(`offload.buckets is ${quote(buckets)}. Give a list of the buckets that it may read.`);
  }
  for (const name of buckets) checkBucketName('An entry of offload.buckets', name);
  const { sdk, s3, maxBytes } = openS3(options, region);

  async function get({ bucket, key }: BodyPointer, http: { abortSignal: AbortSignal }): Promise<string> {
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

  return async ({ id, headers, body: text }, reporter, signal) => {
    const pointer = readPointer(text);
    if (!pointer) throw reporter.error('offload', 'Its S3 pointer has no s3BucketName or no s3Key', id);
    if (!buckets.includes(pointer.bucket)) throw unlistedBucket(pointer, id, reporter);
    const body = await withDeadline(TRANSFER_MILLIS, (http) => get(pointer, http), signal).catch((cause: Error) => {
      const what = `Its body, s3://${pointer.bucket}/${pointer.key}, ${ADVICE[cause.name] ?? 'could not be read'}`;
      throw reporter.error('offload', what, id, cause);
    });
    const others = Object.entries(headers).filter(([name]) => !PAYLOAD_SIZE_ATTRIBUTES.includes(name));
    return { id, headers: Object.fromEntries(others), body };
  };
}

/** With no `offload`, another producer's pointer goes to the handler, which may follow it by itself. */
async function refuseOwnPointers(message: Message, reporter: ErrorReporter): Promise<Message> {
  const pointer = readPointer(message.body);
  if (pointer?.key.startsWith(KEY_PREFIX)) throw unlistedBucket(pointer, message.id, reporter);
  return message;
}

function unlistedBucket({ bucket }: BodyPointer, id: string, reporter: ErrorReporter): Error {
  const why = `Its body is in the bucket ${quote(bucket)}, which is not in offload.buckets. Add it if you trust it`;
  return reporter.error('offload', why, id);
}
