import { PublishCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { Stack } from 'aws-cdk-lib';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { defineRoutes } from 'sns-router';
import { ContentRouter } from 'sns-router/cdk';
import { runLocally } from '../local';

const INVOICES = 4;

/** A topic that many teams share, a router with an empty table, and a queue that has yet to subscribe. */
class SharedTopicStack extends Stack {
  readonly topic = new Topic(this, 'Events');
  readonly billing = new Queue(this, 'Billing');
  readonly router = new ContentRouter(this, 'Router', {
    topic: this.topic,
    routes: defineRoutes({ headers: { type: 'string' }, routes: [] }),
    discoverSubscriptions: true,
  });
}

/** Publishes invoices before and after a team subscribes to them. It throws unless only the first were parked. */
export async function teamSubscribes(): Promise<string[]> {
  const { runtime, stack, resolve } = await runLocally((app) => {
    const shared = new SharedTopicStack(app, 'SharedTopic');
    shared.billing.grantSendMessages(new ServicePrincipal('sns.amazonaws.com'));
    return shared;
  });
  try {
    const [sns, TopicArn] = [new SNSClient(), resolve(stack.topic.topicArn)];
    const parked = (): number => runtime.metrics.sum('SnsRouter', 'Unroutable', { Router: stack.router.routerName });
    const parkedOfInvoices = async (): Promise<number> => {
      // On AWS the check runs once a minute.
      await runtime.runSchedules();
      const earlier = parked();
      const MessageAttributes = { type: { DataType: 'String', StringValue: 'invoice.issued' } };
      for (let sent = 0; sent < INVOICES; sent++)
        await sns.send(new PublishCommand({ TopicArn, Message: 'An invoice', MessageAttributes }));
      await runtime.idle();
      return parked() - earlier;
    };

    const before = await parkedOfInvoices();
    const Attributes = { FilterPolicy: JSON.stringify({ type: ['invoice.issued'] }) };
    await sns.send(
      new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint: resolve(stack.billing.queueArn), Attributes }),
    );
    const after = await parkedOfInvoices();

    const lines = [
      'On a shared topic, with an empty table and discoverSubscriptions:',
      `  Nobody subscribes to invoice.issued: ${before} of ${INVOICES} are parked.`,
      `  The billing team subscribes, with no change to the router: ${after} of ${INVOICES} are parked.`,
    ];
    if (before !== INVOICES || after !== 0) throw new Error(lines.join('\n'));
    return lines;
  } finally {
    await runtime.close();
  }
}
