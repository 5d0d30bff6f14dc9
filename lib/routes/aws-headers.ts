// Header declarations for the notifications of AWS's own services, none of which sends attributes.

import { frozenCopy } from '../util/frozen-copy';
import type { HeaderDeclarations } from './types';

const ALARM_STATES = ['ALARM', 'OK', 'INSUFFICIENT_DATA'] as const;

const MAIL = {
  sender: { type: 'string', from: 'body.mail.source' },
  recipients: { type: 'string[]', from: 'body.mail.destination' },
  bounceType: { type: 'string', from: 'body.bounce.bounceType', values: ['Permanent', 'Transient', 'Undetermined'] },
} as const;

/** Each is the `headers` of a table, with a `type`. Spread one to add headers of your own. */
export const awsHeaders = frozenCopy({
  s3: {
    /** Such as `ObjectCreated:Put`, with no `s3:` before it. */
    type: { type: 'string', from: 'body.Records.eventName' },
    bucket: { type: 'string', from: 'body.Records.s3.bucket.name' },
    /** Form-encoded: a space is `+`, and `@` is `%40`. */
    key: { type: 'string', from: 'body.Records.s3.object.key' },
    size: { type: 'number', from: 'body.Records.s3.object.size' },
  },
  /** The events of a configuration set. */
  ses: {
    type: {
      type: 'string',
      from: 'body.eventType',
      values: [
        'Send',
        'Delivery',
        'DeliveryDelay',
        'Bounce',
        'Complaint',
        'Reject',
        'Rendering Failure',
        'Open',
        'Click',
        'Subscription',
      ],
    },
    ...MAIL,
  },
  /** The notifications of an email address or a domain. */
  sesIdentity: {
    type: { type: 'string', from: 'body.notificationType', values: ['Delivery', 'Bounce', 'Complaint'] },
    ...MAIL,
  },
  cloudWatchAlarm: {
    /** The new state. */
    type: { type: 'string', from: 'body.NewStateValue', values: ALARM_STATES },
    oldState: { type: 'string', from: 'body.OldStateValue', values: ALARM_STATES },
    alarm: { type: 'string', from: 'body.AlarmName' },
    /** Only an alarm on a single metric has this and `metric`. */
    namespace: { type: 'string', from: 'body.Trigger.Namespace' },
    metric: { type: 'string', from: 'body.Trigger.MetricName' },
  },
  eventBridge: {
    type: { type: 'string', from: 'body.detail-type' },
    source: { type: 'string', from: 'body.source' },
    account: { type: 'string', from: 'body.account' },
    region: { type: 'string', from: 'body.region' },
    resources: { type: 'string[]', from: 'body.resources' },
  },
} as const satisfies Record<string, HeaderDeclarations>);
