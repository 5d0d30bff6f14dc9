// Notifications in the shapes that AWS documents, with made-up values.

const TIME = '2026-03-01T09:30:00.000Z';

export const s3Record = (key, eventName = 'ObjectCreated:Put', size = 52_311) => ({
  eventVersion: '2.1',
  eventSource: 'aws:s3',
  awsRegion: 'us-east-1',
  eventTime: TIME,
  eventName,
  userIdentity: { principalId: 'AWS:AROA0000000000000000:uploader' },
  requestParameters: { sourceIPAddress: '192.0.2.17' },
  responseElements: { 'x-amz-request-id': '7Q2M4K8D1F6H3J9A', 'x-amz-id-2': 'k'.repeat(76) },
  s3: {
    s3SchemaVersion: '1.0',
    configurationId: 'uploads',
    bucket: { name: 'media', ownerIdentity: { principalId: 'A0000000000000' }, arn: 'arn:aws:s3:::media' },
    object: { key, size, eTag: 'e'.repeat(32), sequencer: '0065E1A0C2B4D7F319' },
  },
});
export const s3Event = (...record: Parameters<typeof s3Record>) => ({ Records: [s3Record(...record)] });

const mail = { timestamp: TIME, source: 'shop@example.com', destination: ['a@example.org', 'b@example.net'] };
const bounce = {
  bounceType: 'Permanent',
  bounceSubType: 'General',
  bouncedRecipients: [{ emailAddress: 'a@example.org' }],
};
export const SES_EVENT = { eventType: 'Bounce', mail, bounce };
export const SES_NOTIFICATION = { notificationType: 'Bounce', mail, bounce };

export const ALARM = {
  AlarmName: 'checkout-errors',
  AlarmDescription: null,
  NewStateValue: 'ALARM',
  OldStateValue: 'OK',
  StateChangeTime: TIME,
  Trigger: { MetricName: 'Errors', Namespace: 'AWS/Lambda', Dimensions: [], Threshold: 1 },
};

export const EVENT = {
  version: '0',
  'detail-type': 'EC2 Instance State-change Notification',
  source: 'aws.ec2',
  account: '111111111111',
  time: TIME,
  region: 'us-east-1',
  resources: ['arn:aws:ec2:us-east-1:111111111111:instance/i-1'],
  detail: { 'instance-id': 'i-1', state: 'stopped' },
};

/** What S3 and SES send when a topic is attached to them. */
export const SET_UP_MESSAGES = [
  JSON.stringify({ Service: 'Amazon S3', Event: 's3:TestEvent', Time: TIME, Bucket: 'media' }),
  JSON.stringify({ notificationType: 'AmazonSnsSubscriptionSucceeded', message: 'The topic is subscribed.' }),
  'Successfully validated SNS topic for Amazon SES event publishing.',
];
