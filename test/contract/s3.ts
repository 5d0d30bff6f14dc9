import { Readable } from 'node:stream';
import { clause, outcome } from './contract';

const BYTES = Uint8Array.of(0, 255, 13, 10, 128);
const keys = ({ Contents = [] }) => Contents.map(({ Key }) => Key);

export const S3_CLAUSES = [
  clause('S3 gives back the bytes, type and encoding under any key', [BYTES, 'a/b', 'gzip'], async ({ bucket }) => {
    const b = await bucket();
    const key = 'hour=2026-01-01T00/a b+é?&%.gz';
    await b.put(key, BYTES, { ContentType: 'a/b', ContentEncoding: 'gzip' });
    const { Body, ContentType, ContentEncoding } = await b.get(key);
    return [Uint8Array.from(await Body.transformToByteArray()), ContentType, ContentEncoding];
  }),
  clause('S3 takes a stream', 'x'.repeat(70_000), async ({ bucket }) => {
    const b = await bucket();
    await b.put('k', Readable.from([Buffer.alloc(66_000, 'x'), Buffer.alloc(4_000, 'x')]), { ContentLength: 70_000 });
    return (await b.get('k')).Body.transformToString();
  }),
  clause('S3 states the size, and gives a range', [5, 5, 'ell', 'lo'], async ({ s3, bucket }) => {
    const b = await bucket(['k'], 'hello');
    const part = async (Range) => (await b.get('k', { Range })).Body.transformToString();
    const { ContentLength } = await s3.headObject({ Bucket: b.Bucket, Key: 'k' });
    return [ContentLength, (await b.list()).Contents[0].Size, await part('bytes=1-3'), await part('bytes=-2')];
  }),
  clause('S3 names what is missing', ['NoSuchKey', 'NotFound', 'NoSuchBucket'], async ({ s3, bucket }) => {
    const { Bucket, get } = await bucket(['k']);
    await s3.deleteObject({ Bucket, Key: 'k' });
    const calls = [get('k'), s3.headObject({ Bucket, Key: 'k' }), get('k', { Bucket: `${Bucket}x` })];
    return Promise.all(calls.map(outcome));
  }),
  clause('S3 lists a prefix in order, page by page', [['b/2', 'b/3'], ['b/4&<'], false], async ({ bucket }) => {
    const { list } = await bucket(['c', 'b/3', 'b/1', 'a', 'b/4&<', 'b/2']);
    const query = { Prefix: 'b/', StartAfter: 'b/1', MaxKeys: 2 };
    const first = await list(query);
    const second = await list({ ...query, ContinuationToken: first.NextContinuationToken });
    return [keys(first), keys(second), second.IsTruncated];
  }),
  clause('S3 lists a folder once', [['b'], [{ Prefix: 'a/' }, { Prefix: 'c/' }]], async ({ bucket }) => {
    const page = await (await bucket(['a/1', 'a/2', 'b', 'c/d/1'])).list({ Delimiter: '/' });
    return [keys(page), page.CommonPrefixes];
  }),
];
