// The archive's bucket, and the router Lambda's right to add to it.

import { Annotations, Duration, Names, RemovalPolicy, Stack, Token } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { BlockPublicAccess, Bucket, BucketEncryption, type IBucket } from 'aws-cdk-lib/aws-s3';
import type { Construct } from 'constructs';
import type { ArchiveLocation } from '../../formats/archive';
import { ENVIRONMENT } from '../../formats/settings';
import { quote } from '../../util/text';
import { SEND_KEY_ACTIONS } from '../access/keys';
import { fail, knownSeconds } from '../checks/refusals';
import { acknowledge, acknowledgeWildcard } from '../resources/nag';
import { allow } from '../router-function/grants';
import type { ArchiveOptions, ContentRouterProps } from './props';

const MAX_RETENTION_DAYS = 36_500;
const PREFIX = /^(?:[\w=-][\w.=-]*\/)+$/;
const MAX_PREFIX_LENGTH = 512;

export interface Archive {
  readonly bucket: IBucket;
  readonly location: ArchiveLocation;
}

export function checkArchive(scope: Construct, { archive, safetyNet }: ContentRouterProps): void {
  if (!archive) return;
  if (!safetyNet) {
    fail(
      scope,
      'archive needs the safety net, as the router Lambda can archive only the messages that it sees. Remove safetyNet: false, or archive.',
    );
  }
  const { retention, prefix } = archive;
  const days = knownSeconds(scope, 'archive.retention', retention, 'Duration.days(90)') / Duration.days(1).toSeconds();
  if (!(Number.isInteger(days) && days >= 1 && days <= MAX_RETENTION_DAYS)) {
    fail(scope, `archive.retention is ${retention.toHumanString()}. Give 1 to ${MAX_RETENTION_DAYS} whole days.`);
  }
  if (prefix !== undefined && !(prefix.length <= MAX_PREFIX_LENGTH && PREFIX.test(prefix))) {
    fail(
      scope,
      `archive.prefix is ${quote(prefix)}. Give folders of letters, digits, "_", "-", "." or "=" that end in a slash, such as "orders/", in ${MAX_PREFIX_LENGTH} characters at most.`,
    );
  }
}

export function addArchive(scope: Construct, options: ArchiveOptions, lambda: LambdaFunction, key?: IKey): Archive {
  const bucket = options.bucket ?? newBucket(scope, key);
  const prefix = options.prefix ?? (options.bucket ? sharedPrefix(scope) : 'messages/');
  const days = options.retention.toDays();
  if (bucket instanceof Bucket) bucket.addLifecycleRule({ prefix, expiration: Duration.days(days) });
  else {
    const folder = Token.isUnresolved(prefix) ? "the router's folder under sns-router/" : prefix;
    Annotations.of(scope).addWarningV2(
      'sns-router:archiveLifecycle',
      `archive.bucket is imported, so archive.retention cannot be applied, and nothing expires. Its owner must add a lifecycle rule that expires ${folder} after ${days} days.`,
    );
  }

  const objects = bucket.arnForObjects(`${prefix}*`);
  allow(lambda, ['s3:PutObject'], [objects]);
  bucket.encryptionKey?.grant(lambda, ...SEND_KEY_ACTIONS);
  lambda.addEnvironment(ENVIRONMENT.archiveBucket, bucket.bucketName);
  lambda.addEnvironment(ENVIRONMENT.archivePrefix, prefix);
  acknowledgeWildcard(
    lambda,
    objects,
    'Each batch is a new object, so the router Lambda may put any key under the prefix of the archive.',
  );
  return { bucket, location: { bucket: bucket.bucketName, prefix } };
}

/** Always in the router's own stack: one that moved to a nested stack as that filled up would be replaced. */
function newBucket(scope: Construct, encryptionKey: IKey | undefined): Bucket {
  const bucket = new Bucket(scope, 'Archive', {
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    enforceSSL: true,
    encryption: encryptionKey ? BucketEncryption.KMS : BucketEncryption.S3_MANAGED,
    // Without a bucket key, each object is a call to KMS.
    ...(encryptionKey && { encryptionKey, bucketKeyEnabled: true }),
    removalPolicy: RemovalPolicy.RETAIN,
  });
  acknowledge(bucket, 'S1', 'An access log would add a record for each batch. For one, give archive.bucket.');
  return bucket;
}

/** Routers that share a bucket must not replay each other's messages, and one stack can be deployed to many places. */
function sharedPrefix(scope: Construct): string {
  const { account, region } = Stack.of(scope);
  return `sns-router/${account}/${region}/${Names.uniqueResourceName(scope, { maxLength: 200, separator: '-' })}/`;
}
