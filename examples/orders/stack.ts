import { CfnOutput, Stack, type StackProps } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import type { RouteTable } from 'sns-router';
import { ContentRouter, type ContentRouterProps, IdempotencyTable } from 'sns-router/cdk';
import routes from './routes';
import trackingRoutes from './tracking-routes';

interface OrdersStackProps extends StackProps {
  /** @default - the table in routes.ts */
  readonly routes?: RouteTable;
  /** @default - none */
  readonly archive?: ContentRouterProps['archive'];
}

export class OrdersStack extends Stack {
  readonly orders: ContentRouter;
  readonly tracking: ContentRouter;
  readonly shipped: IdempotencyTable;

  constructor(scope: Construct, id: string, props?: OrdersStackProps) {
    super(scope, id, props);
    const alarmTopic = new Topic(this, 'Alarms', { enforceSSL: true });
    new CfnOutput(this, 'AlarmTopicArn', { value: alarmTopic.topicArn, description: 'Subscribe your pager to this' });

    this.orders = new ContentRouter(this, 'Orders', {
      routes: props?.routes ?? routes,
      routerName: 'orders',
      archive: props?.archive,
      alarmTopic,
    });
    this.shipped = new IdempotencyTable(this, 'Shipped');
    new CfnOutput(this, 'ShippedTableName', { value: this.shipped.tableName });

    // At this volume a copy of each message for the function costs more than a malformed scan is worth.
    this.tracking = new ContentRouter(this, 'Tracking', {
      routes: trackingRoutes,
      routerName: 'tracking',
      alarmTopic,
      safetyNet: false,
    });
  }
}
