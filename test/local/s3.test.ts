import { S3 } from '@aws-sdk/client-s3';
import * as cdk from 'aws-cdk-lib';
import { expect, test } from 'vitest';
import { outcome } from '../contract/contract';
import { deployStack, deploySynthesized, testRuntime } from '../support/runtime';

test('holds a role to its grants on a bucket and its key, and throttles as S3 does', async () => {
  const { runtime } = await testRuntime();
  await deployStack(runtime, (stack) => {
    const bucket = new cdk.aws_s3.Bucket(stack, 'B', { bucketName: 'files', encryption: 'KMS', enforceSSL: true });
    const assumedBy = new cdk.aws_iam.AccountRootPrincipal();
    const role = (roleName) => new cdk.aws_iam.Role(stack, roleName, { roleName, assumedBy });
    bucket.grantPut(role('writer'), 'in/*');
    bucket.grantRead(role('reader'));
    const statement = new cdk.aws_iam.PolicyStatement({ actions: ['s3:GetObject'], resources: ['*'] });
    role('keyless').addToPolicy(statement);
  });
  const as = (role) => new S3({ ...runtime.clientConfig, maxAttempts: 1, credentials: runtime.credentialsFor(role) });
  const put = (role, Key) => outcome(as(role).putObject({ Bucket: 'files', Key, Body: 'x' }));
  const get = (role, Key) => outcome(as(role).getObject({ Bucket: 'files', Key }));

  expect(await put('writer', 'in/a')).toBe('accepted');
  expect(await get('reader', 'in/a')).toBe('accepted');
  expect(await get('reader', 'in/b')).toBe('NoSuchKey');
  const denied = [put('writer', 'a'), put('reader', 'in/a'), get('writer', 'in/a'), get('keyless', 'in/a')];
  expect(await Promise.all([...denied, get('keyless', 'in/b')])).toEqual(Array(5).fill('AccessDenied'));
  runtime.faults.call = ({ service, action }) => (`${service}:${action}` === 's3:PutObject' ? 'throttle' : undefined);
  expect(await put('writer', 'in/a')).toBe('SlowDown');
});

test('deploys a bucket with notifications and auto-delete, and reports a notification that is not sent', async () => {
  const { runtime } = await testRuntime({ skipUnsupported: true });
  const stack = new cdk.Stack(new cdk.App(), 'Uploads');
  const props = { bucketName: 'files', autoDeleteObjects: true, removalPolicy: 'destroy' };
  const destination = new cdk.aws_s3_notifications.SnsDestination(new cdk.aws_sns.Topic(stack, 'T'));
  new cdk.aws_s3.Bucket(stack, 'B', props).addObjectCreatedNotification(destination);
  await deploySynthesized(runtime, stack);
  const reasons = [];
  runtime.on('event', (event) => event.type === 'unsupported' && reasons.push(event.reason));
  const s3 = new S3(runtime.clientConfig);
  await s3.putObject({ Bucket: 'files', Key: 'a', Body: 'x' });
  expect(reasons).toEqual([expect.stringContaining('Custom::S3BucketNotifications')]);
  await expect(s3.getObjectTagging({ Bucket: 'files', Key: 'a' })).rejects.toThrow('does not support');
});

test('serves a function that has only its environment', async () => {
  const { runtime } = await testRuntime();
  await deployStack(runtime, (stack) => {
    const code = cdk.aws_lambda.Code.fromInline(`const s3 = new (require('@aws-sdk/client-s3').S3)();
      const place = { Bucket: 'files', Key: 'a' };
      exports.handler = (Body) => s3.putObject({ ...place, Body }).then(() => s3.getObject(place)).then((got) => got.Body.transformToString());`);
    const props = { functionName: 'echo', runtime: cdk.aws_lambda.Runtime.NODEJS_22_X, handler: 'index.handler', code };
    const echo = new cdk.aws_lambda.Function(stack, 'F', { ...props, timeout: cdk.Duration.seconds(30) });
    new cdk.aws_s3.Bucket(stack, 'B', { bucketName: 'files' }).grantReadWrite(echo);
  });
  expect(await runtime.invoke('echo', 'hello')).toBe('hello');
});

test('refuses a condition that it does not evaluate, and leaves the object as it is', async () => {
  const { runtime } = await testRuntime();
  const s3 = new S3({ ...runtime.clientConfig, maxAttempts: 1 });
  const object = { Bucket: 'files', Key: 'a' };
  await s3.createBucket({ Bucket: 'files' });
  const { ETag } = await s3.putObject({ ...object, Body: 'first', IfNoneMatch: '*' });
  await expect(s3.putObject({ ...object, Body: 'second', IfMatch: '"stale"' })).rejects.toThrow(/support.*if-match/);
  await expect(s3.deleteObject({ ...object, IfMatch: '"stale"' })).rejects.toThrow(/support.*if-match/);
  await expect(s3.getObject({ ...object, IfNoneMatch: ETag })).rejects.toThrow(/support.*if-none-match/);
  await expect(s3.getObject({ ...object, IfModifiedSince: new Date() })).rejects.toThrow(/support.*if-modified-since/);
  expect(await outcome(s3.putObject({ ...object, Body: 'second', IfNoneMatch: '*' }))).toBe('PreconditionFailed');
  expect(await outcome(s3.getObject({ ...object, IfMatch: '"stale"' }))).toBe('PreconditionFailed');
  expect(await (await s3.getObject({ ...object, IfMatch: ETag })).Body.transformToString()).toBe('first');
});

test("forgets a deleted bucket's notifications", async () => {
  const { runtime } = await testRuntime();
  const notificationConfiguration = { eventBridgeConfiguration: { eventBridgeEnabled: true } };
  await deployStack(
    runtime,
    (stack) => new cdk.aws_s3.CfnBucket(stack, 'B', { bucketName: 'files', notificationConfiguration }),
  );
  await deployStack(runtime, (stack) => new cdk.aws_sqs.Queue(stack, 'Q'));
  const reasons = [];
  runtime.on('event', (event) => event.type === 'unsupported' && reasons.push(event.reason));
  const s3 = new S3(runtime.clientConfig);
  await s3.createBucket({ Bucket: 'files' });
  await s3.putObject({ Bucket: 'files', Key: 'a', Body: 'x' });
  expect(reasons).toEqual([]);
});
