// Every construct in its main forms, synthesized with CDK's validation and cdk-nag switched on.

import { App, Duration, Stack, Validations } from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { AwsSolutionsChecks } from 'cdk-nag';
import { ContentRouter, FilteredSubscription } from 'sns-router/cdk';
import routes from '../../examples/orders/routes';
import { OrdersStack } from '../../examples/orders/stack';
import { SignallingStack } from '../../examples/signalling/stack';
import { UploadsStack } from '../../examples/uploads/stack';
import { WorkersStack } from '../../examples/workers/stack';

const app = new App({ context: { '@aws-cdk/core:validateAgainstDefaultRules': true } });
Validations.of(app).addPlugins(new AwsSolutionsChecks(app));

if (process.argv.includes('--careless')) new Queue(new Stack(app, 'Careless'), 'Queue');
else {
  new OrdersStack(app, 'Orders');
  new WorkersStack(app, 'Workers');
  new UploadsStack(app, 'Uploads');
  new SignallingStack(app, 'Signalling');
  const stack = new Stack(app, 'Strict');
  const router = new ContentRouter(stack, 'Router', {
    routes,
    fifo: true,
    tracing: true,
    archive: { retention: Duration.days(90) },
    encryptionKey: new Key(stack, 'Key', { enableKeyRotation: true }),
  });
  const other = new ContentRouter(stack, 'Other', {
    routes,
    fifo: true,
    archive: { retention: Duration.days(7), bucket: router.archiveBucket },
  });
  const when = { amount: { gt: 5 } };
  new FilteredSubscription(stack, 'Copy', {
    topic: router.topic,
    headers: routes.headers,
    when,
    queue: other.queue('audit'),
  });
}
app.synth();
