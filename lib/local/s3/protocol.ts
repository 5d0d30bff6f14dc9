// S3's wire format: the bucket and the key are in the path, and the method names the action.

import type { IncomingHttpHeaders } from 'node:http';
import { AwsError } from '../account';
import { xml } from '../http/protocols';
import type { Protocol, Reply } from '../service';

export interface S3Request {
  readonly bucket: string;
  readonly key: string;
  readonly query: URLSearchParams;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

const ACTIONS: Readonly<Record<string, string>> = {
  'PUT bucket': 'CreateBucket',
  'GET bucket?list-type': 'ListObjectsV2',
  'PUT object': 'PutObject',
  'GET object': 'GetObject',
  'HEAD object': 'HeadObject',
  'DELETE object': 'DeleteObject',
};
/** Any other parameter, such as `tagging` or `uploadId`, makes it another action. */
const ARGUMENTS = /^(x-id|prefix|delimiter|start-after|max-keys|continuation-token|encoding-type|fetch-owner)$/;
/** By method, the condition that is evaluated. Any other makes it another action too. */
const CONDITIONS: Readonly<Record<string, string>> = { PUT: 'if-none-match', GET: 'if-match' };
const ERRORS: Readonly<Record<string, readonly [code: string, status: number]>> = {
  ThrottlingException: ['SlowDown', 503],
  KmsAccessDenied: ['AccessDenied', 403],
  InternalFailure: ['InternalError', 500],
  RequestEntityTooLarge: ['EntityTooLarge', 400],
};

export const xmlReply = (body: string, status = 200): Reply => ({
  status,
  headers: { 'content-type': 'application/xml' },
  body: `<?xml version="1.0" encoding="UTF-8"?>${body}`,
});

/** Each action gives its own `Reply`. */
export const s3Protocol: Protocol = {
  maxRequestBytes: 256 * 2 ** 20,
  parse({ method = '', url = '', headers }, body) {
    // Not `new URL`, which would resolve a ".." in the key.
    const [, bucket = '', key = '', search] = /^\/([^/?]*)\/?([^?]*)(.*)$/.exec(url) ?? [];
    const query = new URLSearchParams(search);
    const selectors = [...query.keys()].filter((name) => !ARGUMENTS.test(name));
    if (headers['x-amz-copy-source']) selectors.push('copy');
    selectors.push(...Object.keys(headers).filter((name) => name.startsWith('if-') && name !== CONDITIONS[method]));
    const shape = [`${method} ${key ? 'object' : 'bucket'}`, ...selectors].join('?');
    const isChunked = String(headers['x-amz-content-sha256']).startsWith('STREAMING-');
    const input = { bucket, key: decodeURIComponent(key), query, headers, body: isChunked ? joinChunks(body) : body };
    return { action: ACTIONS[shape] ?? shape, input };
  },
  success: (_action, reply) => reply as Reply,
  failure(error) {
    const [Code, status] = ERRORS[error.code] ?? [error.code, error.status];
    return xmlReply(xml({ Error: { Code, Message: error.message } }), status);
  },
};

/** `aws-chunked`: each chunk follows a line with its size in hex. An empty one ends the data. */
function joinChunks(body: Buffer): Buffer {
  const chunks: Buffer[] = [];
  for (let at = 0; ; ) {
    const lineEnd = body.indexOf('\r\n', at);
    const size = Number.parseInt(body.toString('latin1', at, lineEnd), 16);
    if (lineEnd < 0 || !(size >= 0)) throw new AwsError('IncompleteBody', 'The chunked body is cut short.');
    if (size === 0) return Buffer.concat(chunks);
    chunks.push(body.subarray(lineEnd + 2, lineEnd + 2 + size));
    at = lineEnd + size + 4;
  }
}
