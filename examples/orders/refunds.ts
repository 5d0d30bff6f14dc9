// A refund follows a routing slip. The shop chooses the steps for each refund, and no step knows which comes next.

import { defineRoutes } from 'sns-router';
import { type Consumer, consume, createPublisher, type Message } from 'sns-router/client';

export const routes = defineRoutes({
  headers: { type: { type: 'string', values: ['refund.requested'] } },
  routes: [{ name: 'steps', slip: ['inspect', 'approve', 'pay'] }],
  examples: [{ headers: { 'sns-router.next': 'pay' }, to: 'pay' }],
});

export interface Refund {
  readonly order: number;
  readonly amount: number;
  readonly damaged?: boolean;
}

const NEEDS_APPROVAL = 500;

export function refundDesk(topicArn: string): (refund: Refund) => Promise<unknown> {
  const { publish } = createPublisher({ routes, topicArn });
  return (refund) =>
    publish({
      id: `refund-${refund.order}`,
      headers: { type: 'refund.requested' },
      body: refund,
      slip: refund.amount < NEEDS_APPROVAL ? ['inspect', 'pay'] : ['inspect', 'approve', 'pay'],
    });
}

/** The next stop gets what `work` returns. */
export function refundStep(topicArn: string, queueUrl: string, work: (refund: Refund) => Refund): Consumer {
  const { forward } = createPublisher({ routes, topicArn });
  return consume({
    queueUrl,
    parse: (body): Refund => JSON.parse(body),
    handler: (message: Message<Refund>) => forward(message, { body: work(message.body) }),
  });
}
