import { App, Duration, Stack } from 'aws-cdk-lib';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { defineRoutes } from 'sns-router';
import { ContentRouter } from 'sns-router/cdk';

const routes = defineRoutes({
  headers: { type: 'string' },
  routes: [{ name: 'orders', when: { type: 'order.placed' }, to: 'billing' }],
});

export const stack = new Stack(new App(), 'Shop');
export const router = new ContentRouter(stack, 'Router', { routes });
export const invoices = new Queue(stack, 'Invoices');
const billing = new NodejsFunction(stack, 'Billing', {
  entry: 'billing.mjs',
  runtime: Runtime.NODEJS_24_X,
  timeout: Duration.seconds(10),
  environment: { INVOICES: invoices.queueUrl },
  events: [new SqsEventSource(router.queue('billing'))],
});
invoices.grantSendMessages(billing);
