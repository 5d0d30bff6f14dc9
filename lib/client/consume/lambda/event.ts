// Lambda hands a function any event that it is wired to, whatever the handler's type says.

import type { SQSRecord } from 'aws-lambda';
import { queueKey, regionOf } from '../../../aws/addresses';
import { isObject } from '../../../util/json';
import { quote } from '../../../util/text';

const OWN_HANDLER = 'Give that source a handler of its own.';

const BY_SOURCE = new Map<unknown, string>([
  [
    'aws:sns',
    'an SNS event. Subscribe a queue to the topic, and make it the event source. On a router, write destinations: { NAME: { function } }.',
  ],
  ['aws:s3', "an S3 event. Send the bucket's notifications to a router's topic or to a queue, and consume the queue."],
  ['aws:kinesis', `a Kinesis event. ${OWN_HANDLER}`],
  ['aws:dynamodb', `a DynamoDB stream event. ${OWN_HANDLER}`],
]);

/** Throws unless the event is from SQS. */
export function recordsOf(event: unknown): readonly SQSRecord[] {
  const records = isObject(event) ? event.Records : undefined;
  if (Array.isArray(records) && records.every((record) => typeof record?.body === 'string')) return records;
  throw new TypeError(`sqsHandler takes SQS events, and was given ${describe(event)}`);
}

export function sourceUrl(queueArn: string): string {
  const domain = queueArn.startsWith('arn:aws-cn:') ? 'amazonaws.com.cn' : 'amazonaws.com';
  return `https://sqs.${regionOf(queueArn)}.${domain}/${queueKey(queueArn)}`;
}

function describe(event: unknown): string {
  const byHand = "Invoke it from an SQS event source, or in a test with sqsEvent from 'sns-router/testing'.";
  if (event === undefined || event === null) return `no event. ${byHand}`;
  if (Array.isArray(event)) {
    return 'a list, as EventBridge Pipes sends. Make the queue an event source of the function instead.';
  }
  const fields = isObject(event) ? event : {};
  if ('detail-type' in fields) {
    return "an EventBridge event. Make a router's topic or a queue the rule's target, and consume the queue.";
  }
  if ('requestContext' in fields) {
    return `an HTTP request, from API Gateway, a load balancer or a function URL. ${OWN_HANDLER}`;
  }
  const first: unknown = Array.isArray(fields.Records) ? fields.Records[0] : fields;
  const source = isObject(first) ? (first.eventSource ?? first.EventSource) : undefined;
  if (source === undefined || source === 'aws:sqs') return `an event with no SQS records. ${byHand}`;
  return BY_SOURCE.get(source) ?? `an event from ${quote(source)}. ${OWN_HANDLER}`;
}
