import { App } from 'aws-cdk-lib';
import { OrdersStack } from '../examples/orders/stack';

new OrdersStack(new App(), 'SnsRouterOrders');
