import { expect, test } from 'vitest';
import { testRuntime } from '../support/runtime';
import { resourcesAt } from './contract';
import { S3_CLAUSES } from './s3';
import { SNS_CLAUSES } from './sns';
import { SQS_CLAUSES } from './sqs';

for (const { name, gives, observe } of [...SQS_CLAUSES, ...SNS_CLAUSES, ...S3_CLAUSES]) {
  test(name, async () => {
    const { runtime } = await testRuntime();
    expect(await observe(resourcesAt(runtime.clientConfig))).toEqual(gives);
  });
}
