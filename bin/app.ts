import { App, Stage } from 'aws-cdk-lib';
import { OrdersStack } from '../examples/orders/stack';
import { SignallingStack } from '../examples/signalling/stack';
import { UploadsStack } from '../examples/uploads/stack';
import { WorkersStack } from '../examples/workers/stack';

const app = new App();
new OrdersStack(app, 'SnsRouterOrders');

// In a stage, so that a plain `cdk deploy` takes the stack above. Name one of these: `cdk deploy Examples/Workers`.
const examples = new Stage(app, 'Examples');
new WorkersStack(examples, 'Workers', { stackName: 'SnsRouterWorkers' });
new UploadsStack(examples, 'Uploads', { stackName: 'SnsRouterUploads' });
new SignallingStack(examples, 'Signalling', { stackName: 'SnsRouterSignalling' });
