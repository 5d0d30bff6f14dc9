import { expect, it } from 'vitest';
import { awsHeaders, defineRoutes } from '../../lib';
import { ALARM, EVENT, SES_EVENT, SES_NOTIFICATION, SET_UP_MESSAGES, s3Event } from '../support/aws-events';

const MAIL = { type: 'Bounce', sender: 'shop@example.com', recipients: 'b@example.net', bounceType: 'Permanent' };

it.each([
  ['s3', s3Event('a+b.jpg'), { type: 'ObjectCreated:Put', bucket: 'media', key: 'a+b.jpg', size: 52_311 }],
  ['ses', SES_EVENT, MAIL],
  ['sesIdentity', SES_NOTIFICATION, MAIL],
  [
    'cloudWatchAlarm',
    ALARM,
    { type: 'ALARM', oldState: 'OK', alarm: 'checkout-errors', namespace: 'AWS/Lambda', metric: 'Errors' },
  ],
  [
    'eventBridge',
    EVENT,
    {
      type: EVENT['detail-type'],
      source: 'aws.ec2',
      account: '111111111111',
      region: 'us-east-1',
      resources: EVENT.resources[0],
    },
  ],
])('awsHeaders.%s reads each of its headers, and takes no set-up message for an event', (name, body, when) => {
  const routes = defineRoutes({ headers: awsHeaders[name], routes: [{ name: 'all', when, to: 'q' }] });
  expect(Object.keys(when)).toEqual(Object.keys(awsHeaders[name]));
  expect(routes.matchMessage({ body: JSON.stringify(body) }).to).toEqual(['q']);
  for (const text of SET_UP_MESSAGES) expect(routes.matchMessage({ body: text }).reason).toMatch(/^no-route/);
});
