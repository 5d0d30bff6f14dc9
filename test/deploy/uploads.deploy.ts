// moto's own filter code runs the body policies that the uploads example synthesizes.

import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { App } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { afterAll, beforeAll, expect, test } from 'vitest';
import alarmRoutes from '../../examples/uploads/alarm-routes';
import routes from '../../examples/uploads/routes';
import { UploadsStack } from '../../examples/uploads/stack';
import { ALARM, s3Event } from '../support/aws-events';
import { receiveAll } from '../support/runtime';
import { scratch, startMoto } from './tools';

const template = Template.fromStack(new UploadsStack(new App({ outdir: scratch() }), 'Uploads'));
let moto: Awaited<ReturnType<typeof startMoto>>;
beforeAll(async () => {
  moto = await startMoto();
});
afterAll(() => moto?.close());

const uploads = ['ObjectCreated:Put', 'ObjectCreated:Copy', 'ObjectRemoved:Delete'].flatMap((event) =>
  ['photos/a+b.jpg', 'photos', 'invoices/1.pdf', 'other/photos/c.jpg'].map((key) => s3Event(key, event)),
);
const alarms = ['ALARM', 'OK', 'INSUFFICIENT_DATA', 'OTHER'].map((NewStateValue) => ({ ...ALARM, NewStateValue }));

test.each([
  ['Uploads', 'inspector', routes, uploads],
  ['Uploads', 'bookkeeping', routes, uploads],
  ['Alarms', 'history', alarmRoutes, alarms],
])("moto's filter gives %s' destination %s exactly what the table does", async (router, name, table, events) => {
  const [, { Properties }] = Object.entries(template.findResources('AWS::SNS::Subscription')).find(([id]) =>
    id.startsWith(`${router}To${name}Subscription`),
  );
  const { FilterPolicy, FilterPolicyScope } = Properties;
  expect(FilterPolicyScope).toBe('MessageBody');

  const [sns, sqs] = [new SNS(moto.clientConfig), new SQS(moto.clientConfig)];
  const { TopicArn } = await sns.createTopic({ Name: name });
  const { QueueUrl } = await sqs.createQueue({ QueueName: name });
  const { Attributes } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['QueueArn'] });
  await sns.subscribe({
    TopicArn,
    Protocol: 'sqs',
    Endpoint: Attributes.QueueArn,
    Attributes: { RawMessageDelivery: 'true', FilterPolicyScope, FilterPolicy: JSON.stringify(FilterPolicy) },
  });
  const bodies = [...events, { Event: 's3:TestEvent' }].map((event) => JSON.stringify(event));
  for (const Message of bodies) await sns.publish({ TopicArn, Message });

  const expected = bodies.filter((body) => table.matchMessage({ body }).to.includes(name));
  expect(expected.length).toBeGreaterThan(1);
  expect((await receiveAll(sqs, QueueUrl)).map(({ Body }) => Body).sort()).toEqual(expected.sort());
});
