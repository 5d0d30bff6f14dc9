// Both ends of the order system, as its services would write them.

import { type Consumer, consume, createPublisher, dynamoDbStore } from 'sns-router/client';
import routes from './routes';

export interface Order {
  readonly number: number;
  readonly total: number;
  readonly customer: string;
}

/** The id comes from the order, so a checkout that is retried publishes a duplicate, and not a second order. */
export function checkout(topicArn: string): (order: Order) => Promise<unknown> {
  const { publish } = createPublisher({
    routes,
    topicArn,
    headersOf: ({ total, customer }: Order) => ({ amount: total, customer }),
  });
  return (order) => publish({ id: `placed-${order.number}`, headers: { type: 'order.placed' }, body: order });
}

export function fulfilment(queueUrl: string, tableName: string, ship: (order: Order) => unknown): Consumer {
  return consume({
    queueUrl,
    idempotency: dynamoDbStore({ tableName }),
    parse: (body): Order => JSON.parse(body),
    handler: ({ body }) => ship(body),
  });
}
