// What stands in for a body that is kept in S3. We write the format of AWS's Extended Client libraries, and read those
// of their ports too. An attribute marks such a message, whatever its body looks like.

import { isObject, tryParseJson } from '../util/json';

export interface BodyPointer {
  readonly bucket: string;
  readonly key: string;
}

/** The size of the body, in bytes. */
export const PAYLOAD_SIZE = 'ExtendedPayloadSize';
/** Node's sqs-extended-client gives no size, and puts the pointer here, as `(bucket)key`. */
const BODY_KEY = 'S3MessageBodyKey';
/** Java's SQS client and most ports write the second. */
export const OFFLOAD_ATTRIBUTES: readonly string[] = [PAYLOAD_SIZE, 'SQSLargePayloadSize', BODY_KEY];

const CLASS = 'software.amazon.payloadoffloading.PayloadS3Pointer';
const LEGACY_CLASS = 'com.amazon.sqs.javamessaging.MessageS3Pointer';
const FIRST_STRING = /^\s*\[\s*"([\w.]{1,64})"/;
/** Such as `s3BucketName`, `S3BucketName` in .NET, and `bucket_name` in Ruby. */
const BUCKET_FIELD = /^(s3_?)?bucket(_?name)?$/i;
const KEY_FIELD = /^(s3_?)?key$/i;

export function writePointer({ bucket, key }: BodyPointer): string {
  return JSON.stringify([CLASS, { s3BucketName: bucket, s3Key: key }]);
}

/** The attribute which says that the body is in S3, if the message has one. */
export function offloadAttribute(attributes: object = {}): string | undefined {
  return OFFLOAD_ATTRIBUTES.find((name) => name in attributes);
}

/** Whether the body names a pointer's Java class, which tells even with no attribute. Looks only at its start. */
export function isPointer(body: string): boolean {
  const name = FIRST_STRING.exec(body)?.[1];
  return name === CLASS || name === LEGACY_CLASS;
}

/** For a message that has an `offloadAttribute`. `undefined` if it does not name a bucket and a key. */
export function readPointer(body: string, headers: Readonly<Record<string, unknown>>): BodyPointer | undefined {
  const named = headers[BODY_KEY];
  const inText = typeof named === 'string' ? /^\(([^)]+)\)(.+)$/.exec(named) : /^s3:\/\/([^/]+)\/(.+)$/.exec(body);
  const [bucket, key] = inText?.slice(1) ?? fieldsOf(tryParseJson(body));
  return typeof bucket === 'string' && typeof key === 'string' && key !== '' ? { bucket, key } : undefined;
}

/** Java writes a pair of a class's name and the object, and some ports the object alone. */
function fieldsOf(json: unknown): unknown[] {
  const place: unknown = Array.isArray(json) ? json[1] : json;
  const fields = isObject(place) ? Object.entries(place) : [];
  return [BUCKET_FIELD, KEY_FIELD].map((spelling) => fields.find(([name]) => spelling.test(name))?.[1]);
}
