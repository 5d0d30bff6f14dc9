// What stands in for a body that is kept in S3, in the format of AWS's Extended Client libraries.

import { isObject, tryParseJson } from '../util/json';

export interface BodyPointer {
  readonly bucket: string;
  readonly key: string;
}

const CLASS = 'software.amazon.payloadoffloading.PayloadS3Pointer';
const LEGACY_CLASS = 'com.amazon.sqs.javamessaging.MessageS3Pointer';
const FIRST_STRING = /^\s*\[\s*"([\w.]{1,64})"/;

export function writePointer({ bucket, key }: BodyPointer): string {
  return JSON.stringify([CLASS, { s3BucketName: bucket, s3Key: key }]);
}

/** Looks only at the start of the body. */
export function isPointer(body: string): boolean {
  const name = FIRST_STRING.exec(body)?.[1];
  return name === CLASS || name === LEGACY_CLASS;
}

/** For a body that `isPointer`. `undefined` if it lacks its bucket or its key. */
export function readPointer(body: string): BodyPointer | undefined {
  const place = (tryParseJson(body) as unknown[] | undefined)?.[1];
  if (!isObject(place)) return undefined;
  const { s3BucketName: bucket, s3Key: key } = place;
  return typeof bucket === 'string' && typeof key === 'string' && key !== '' ? { bucket, key } : undefined;
}
