import { createHash } from 'node:crypto';
import { quote } from '../../util/text';
import { AwsError, integerIn } from '../account';
import { xml } from '../http/protocols';
import { KMS_READ_ACTIONS } from '../iam/access';
import type { Actions, Call, Reply, ServiceContext } from '../service';
import { Bucket, type StoredObject } from './bucket';
import { type S3Request, xmlReply } from './protocol';

export type Buckets = Map<string, Bucket>;

const MAX_KEY_BYTES = 1024;
const MAX_KEYS = 1000;
const STORED_HEADER = /^(content-(type|encoding|language|disposition)|cache-control|x-amz-(meta|checksum)-.*)$/;

export function findBucket(buckets: Buckets, name: string): Bucket {
  const bucket = buckets.get(name);
  if (!bucket) throw new AwsError('NoSuchBucket', `The bucket ${quote(name)} does not exist.`, 404);
  return bucket;
}

export function s3Actions({ access, skippedReaders }: ServiceContext, buckets: Buckets): Actions {
  function authorize(request: S3Request, call: Call, action: string, keyId?: string, keyActions?: string[]): void {
    const { arn, policy } = findBucket(buckets, request.bucket);
    const headers = Object.entries(request.headers).map(([name, value]) => [`s3:${name}`, String(value)]);
    const conditionKeys = { ...Object.fromEntries(headers), 's3:prefix': request.query.get('prefix') ?? undefined };
    const resource = { arn: request.key ? `${arn}/${request.key}` : arn, policy, keyId, conditionKeys };
    access.check(call.caller, `s3:${action}`, resource, keyActions);
  }

  function read(request: S3Request, call: Call, keyActions: string[]): Reply {
    const object = findBucket(buckets, request.bucket).get(request.key);
    authorize(request, call, 'GetObject', object?.keyId, keyActions);
    const wanted = request.headers['if-match']?.replaceAll('"', '') ?? '*';
    if (object && wanted !== '*' && `"${wanted}"` !== object.etag)
      throw new AwsError('PreconditionFailed', `The key ${quote(request.key)} has another ETag.`, 412);
    if (object) return objectReply(object, request.headers.range);
    // Only a caller who may list the bucket learns that a key is missing.
    authorize({ ...request, key: '' }, call, 'ListBucket');
    throw new AwsError('NoSuchKey', `The key ${quote(request.key)} does not exist.`, 404);
  }

  return {
    CreateBucket({ bucket: name }: S3Request, call): Reply {
      const bucket = buckets.get(name) ?? new Bucket(name);
      access.check(call.caller, 's3:CreateBucket', bucket);
      if (!/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/.test(name))
        throw new AwsError('InvalidBucketName', `${quote(name)} is not a valid name for a bucket.`);
      buckets.set(name, bucket);
      return { status: 200, headers: { location: `/${name}` }, body: '' };
    },

    PutObject(request: S3Request, call): Reply {
      const { key, body, headers } = request;
      const bucket = findBucket(buckets, request.bucket);
      const keyId = headers['x-amz-server-side-encryption-aws-kms-key-id']?.toString() ?? bucket.keyId;
      authorize(request, call, 'PutObject', keyId, ['kms:GenerateDataKey']);
      if (Buffer.byteLength(key) > MAX_KEY_BYTES)
        throw new AwsError('KeyTooLongError', `A key may hold ${MAX_KEY_BYTES} bytes.`);
      if (headers['if-none-match'] === '*' && bucket.get(key))
        throw new AwsError('PreconditionFailed', `The key ${quote(key)} exists.`, 412);
      const etag = `"${createHash('md5').update(body).digest('hex')}"`;
      bucket.put({ key, body, etag, keyId, modifiedAt: new Date(), headers: storedHeaders(request) });
      skippedReaders.report(bucket.arn, `A change to the bucket ${bucket.name}`);
      return { status: 200, headers: { etag }, body: '' };
    },

    GetObject: (request: S3Request, call) => read(request, call, KMS_READ_ACTIONS),
    HeadObject: (request: S3Request, call) => read(request, call, []),

    DeleteObject(request: S3Request, call): Reply {
      authorize(request, call, 'DeleteObject');
      findBucket(buckets, request.bucket).delete(request.key);
      return { status: 204, headers: {}, body: '' };
    },

    ListObjectsV2(request: S3Request, call): Reply {
      authorize(request, call, 'ListBucket');
      return listing(findBucket(buckets, request.bucket), request.query);
    },
  };
}

function storedHeaders({ headers }: S3Request): Record<string, string> {
  const kept = Object.entries(headers)
    .filter(([name]) => STORED_HEADER.test(name))
    .map(([name, value]) => [
      name,
      name === 'content-encoding' ? String(value).replace(/,? ?aws-chunked,?/, '') : value,
    ]);
  return Object.fromEntries(kept.filter(([, value]) => value));
}

function objectReply({ body, etag, modifiedAt, headers: stored }: StoredObject, range = ''): Reply {
  const headers = { ...stored, etag, 'last-modified': modifiedAt.toUTCString(), 'accept-ranges': 'bytes' };
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(range) ?? [];
  if (!from && !to) return { status: 200, headers, body };
  const start = from ? Number(from) : Math.max(0, body.length - Number(to));
  const end = from && to ? Math.min(Number(to) + 1, body.length) : body.length;
  if (start >= end) throw new AwsError('InvalidRange', `The object holds ${body.length} bytes.`, 416);
  // A checksum is of the whole object.
  const rest = Object.fromEntries(Object.entries(headers).filter(([name]) => !name.startsWith('x-amz-checksum-')));
  const part = { ...rest, 'content-range': `bytes ${start}-${end - 1}/${body.length}` };
  return { status: 206, headers: part, body: body.subarray(start, end) };
}

function listing(bucket: Bucket, query: URLSearchParams): Reply {
  const [Prefix, token] = [query.get('prefix') ?? '', query.get('continuation-token')];
  const after = token ? Buffer.from(token, 'base64url').toString() : (query.get('start-after') ?? '');
  const asked = integerIn('max-keys', query.get('max-keys') ?? MAX_KEYS, 0, 2 ** 31 - 1, 'InvalidArgument');
  const MaxKeys = Math.min(asked, MAX_KEYS);
  const entries: string[] = [];
  let [last, IsTruncated] = ['', false];
  for (const { name, object } of bucket.list(Prefix, after, query.get('delimiter') ?? '')) {
    if (entries.length === MaxKeys) {
      IsTruncated = MaxKeys > 0;
      break;
    }
    last = name;
    const facts = object && {
      Size: object.body.length,
      ETag: object.etag,
      LastModified: object.modifiedAt.toISOString(),
    };
    entries.push(xml(facts ? { Contents: { Key: name, ...facts } } : { CommonPrefixes: { Prefix: name } }));
  }
  const NextContinuationToken = IsTruncated ? Buffer.from(last).toString('base64url') : undefined;
  const summary = { Name: bucket.name, Prefix, MaxKeys, KeyCount: entries.length, IsTruncated, NextContinuationToken };
  return xmlReply(`<ListBucketResult>${xml(summary)}${entries.join('')}</ListBucketResult>`);
}
