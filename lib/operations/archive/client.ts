// The S3 client is loaded on first use, so that a command loads it only if it reads an archive.

import type { S3Client } from '@aws-sdk/client-s3';
import type { Aws } from '../connection/aws';

export const loadS3 = (): typeof import('@aws-sdk/client-s3') => require('@aws-sdk/client-s3');

export function s3Of(aws: Aws): S3Client {
  return aws.client('s3', loadS3().S3Client);
}
