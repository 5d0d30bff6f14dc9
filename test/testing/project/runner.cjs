// For Jest and vitest, which have a global test(), and for node:test. FAIL makes the test fail.
const assert = require('node:assert');
const { App, Stack, aws_dynamodb, aws_lambda, aws_lambda_event_sources } = require('aws-cdk-lib');
const { defineRoutes } = require('sns-router');
const { ContentRouter } = require('sns-router/cdk');
const { startLocal } = require('sns-router/testing');

const test = globalThis.test ?? require('node:test');

test('a function without its grant', async () => {
  const stack = new Stack(new App(), 'Shop');
  const routes = defineRoutes({ headers: { type: 'string' }, routes: [{ name: 'a', when: { type: 'a' }, to: 'a' }] });
  const router = new ContentRouter(stack, 'Router', { routes });
  const table = new aws_dynamodb.TableV2(stack, 'Table', { partitionKey: { name: 'id', type: 'S' } });
  new aws_lambda.Function(stack, 'Reader', {
    runtime: aws_lambda.Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code: aws_lambda.Code.fromInline(`const { DynamoDB } = require('@aws-sdk/client-dynamodb');
      exports.handler = () => (console.log('reading', 1 + 1), new DynamoDB().scan({ TableName: process.env.TABLE }));`),
    environment: { TABLE: table.tableName },
    events: [new aws_lambda_event_sources.SqsEventSource(router.queue('a'))],
  });
  const aws = await startLocal();
  try {
    await aws.deploy(stack);
    await aws.publish(router.topic, { headers: { type: 'a' } });
    await assert.rejects(aws.idle(), /role Shop-ReaderServiceRole.* was denied dynamodb:Scan/);
    assert.ok(!process.env.FAIL);
  } finally {
    await aws.close();
  }
});
