// Tables on the body, and traffic that SNS delivers for them.

import { randomUUID } from 'node:crypto';
import { awsHeaders, defineRoutes } from 'sns-router';
import { times } from './measure';

export const UPLOADS = defineRoutes({
  headers: awsHeaders.s3,
  routes: [
    { name: 'photos', when: { type: { prefix: 'ObjectCreated:' }, key: { suffix: '.jpg' } }, to: 'photos' },
    { name: 'removed', when: { type: { prefix: 'ObjectRemoved:' } }, to: 'cleanup' },
  ],
});

export function upload(at: number): object {
  const record = {
    eventVersion: '2.1',
    eventSource: 'aws:s3',
    awsRegion: 'us-east-1',
    eventTime: new Date().toISOString(),
    eventName: at % 4 === 0 ? 'ObjectRemoved:Delete' : 'ObjectCreated:Put',
    userIdentity: { principalId: `AWS:${randomUUID()}` },
    requestParameters: { sourceIPAddress: `192.0.2.${at % 250}` },
    responseElements: { 'x-amz-request-id': randomUUID().slice(-16), 'x-amz-id-2': randomUUID() + randomUUID() },
    s3: {
      s3SchemaVersion: '1.0',
      configurationId: randomUUID(),
      bucket: { name: 'media', ownerIdentity: { principalId: 'A0000000000000' }, arn: 'arn:aws:s3:::media' },
      object: { key: `in/${randomUUID()}.jpg`, size: at * 97, eTag: randomUUID(), sequencer: randomUUID().slice(-18) },
    },
  };
  return { Records: [record] };
}

export const PAYMENTS = defineRoutes({
  headers: {
    type: { type: 'string', from: 'body.type' },
    live: { type: 'boolean', from: 'body.livemode' },
    amount: { type: 'number', from: 'body.data.object.amount' },
  },
  routes: [
    { name: 'large', when: { type: 'charge.succeeded', live: true, amount: { gte: 50_000 } }, to: 'review' },
    { name: 'paid', when: { type: 'charge.succeeded', live: true, amount: { lt: 50_000 } }, to: 'ledger' },
    { name: 'disputes', when: { type: { prefix: 'dispute.' } }, to: 'disputes' },
  ],
});

export function payment(at: number): object {
  const object = {
    id: randomUUID(),
    amount: at * 83,
    currency: 'eur',
    customer: randomUUID(),
    description: null,
    billing: { email: `buyer${at}@example.com`, address: { city: 'Lyon', country: 'FR', line: `${at} rue Neuve` } },
    method: { type: 'card', card: { brand: 'visa', last4: '4242', expires: '04/29', checks: { cvc: 'pass' } } },
    lines: times(3, (line) => ({ sku: `sku-${line}`, quantity: line + 1, price: 1250 })),
    metadata: { order: randomUUID() },
  };
  const type = at % 10 === 0 ? 'dispute.created' : 'charge.succeeded';
  return { id: randomUUID(), created: 1_770_000_000 + at, livemode: true, type, data: { object } };
}

/** About 200 KB that no route reads, wide and then deep. */
export function bulkyUpload(at: number): object {
  const extra = at % 2 === 0 ? times(8000, (n) => ({ n, tags: ['a'] })) : times(250, () => nested(400));
  return { extra, ...upload(at) };
}

function nested(depth: number): unknown[] {
  return depth === 1 ? [] : [nested(depth - 1)];
}
