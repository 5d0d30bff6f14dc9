// What both ends of a large message share. The S3 client is loaded for the first large message.

import type * as S3 from '@aws-sdk/client-s3';
import { createClient } from '../../aws/clients';
import { checkInteger } from '../../util/check-integer';
import { quote } from '../../util/text';

export interface OffloadOptions {
  /**
   * The largest body, up to 256 MiB. Each is held in memory.
   * @default 67108864
   */
  readonly maxBytes?: number;
  /** @default - a client that finds the bucket's region */
  readonly s3?: S3.S3Client;
}

/** For one body, with whatever retries the client makes. */
export const TRANSFER_MILLIS = 60_000;

interface Connection {
  readonly sdk: Pick<typeof S3, 'GetObjectCommand' | 'PutObjectCommand'>;
  readonly s3: S3.S3Client;
}

export function openS3(
  options: OffloadOptions,
  region: string | undefined,
): { maxBytes: number; connect: () => Promise<Connection> } {
  const maxBytes = checkInteger('offload.maxBytes', options.maxBytes ?? 64 * 2 ** 20, 1024, 256 * 2 ** 20);
  const config = { region, followRegionRedirects: true, maxAttempts: 5, timeoutMillis: 25_000 };
  let { s3 } = options;
  async function connect(): Promise<Connection> {
    const sdk = await import('@aws-sdk/client-s3');
    s3 ??= createClient(sdk.S3Client, config);
    return { sdk, s3 };
  }
  return { maxBytes, connect };
}

export function checkBucketName(option: string, name: unknown): void {
  if (typeof name === 'string' && /^[\w.-]{3,255}$/.test(name)) return;
  throw new TypeError(`${option} is ${quote(name)}. Give the name of a bucket, not its ARN or URL.`);
}
