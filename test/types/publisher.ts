import { z } from 'zod';
import { awsHeaders, defineRoutes, parseRoutes, type RouteTable } from '../../lib';
import { createPublisher, type Publisher, sqsHandler } from '../../lib/client';

declare const text: string, signal: AbortSignal;
const headers = { type: { type: 'string', values: ['placed', 'canceled', 'ping'] }, amount: 'number' } as const;
const routes = defineRoutes({ headers, routes: [{ name: 'steps', slip: ['pay'] }] });
const schemas = { placed: z.object({ total: z.string().transform(Number) }), canceled: z.object({ why: z.string() }) };
const topicArn = '';

const publisher = createPublisher({ routes, topicArn, schemas });
const { publish, publishEvent, forward } = publisher;
void publish({ headers: { type: 'placed', amount: 1 }, body: { total: '1' }, id: text, slip: ['pay'] }, { signal });
void publish({ headers: { type: 'canceled' }, body: { why: text } });
void publish({ headers: { type: 'ping' }, body: 'a type with no schema' });
// @ts-expect-error the body of another type
void publish({ headers: { type: 'placed' }, body: { why: text } });
// @ts-expect-error the schema's output, and not its input
void publish({ headers: { type: 'placed' }, body: { total: 1 } });
// @ts-expect-error a misspelt type
void publish({ headers: { type: 'plcaed' }, body: { total: '1' } });
// @ts-expect-error a misspelt header
void publish({ headers: { type: 'placed', amonut: 1 }, body: { total: '1' } });
// @ts-expect-error a misspelt stop
void publish({ headers: { type: 'ping' }, body: {}, slip: ['pya'] });
// @ts-expect-error a schema under a misspelt type
createPublisher({ routes, topicArn, schemas: { plcaed: schemas.placed } });
void Promise.all([{ headers: { type: 'placed' }, body: { total: '1' } } as const].map(publish));
export const untyped: Publisher<typeof headers> = publisher;
export const explicit = createPublisher<typeof headers, { total: string }>({ routes, topicArn, schemas });
export const wrap = <H extends typeof headers>(routes: RouteTable<H>): Publisher<H> =>
  createPublisher({ routes, topicArn });

const event = { specversion: '1.0', id: text, source: text };
void publishEvent({ ...event, type: 'placed', data: { total: '1' }, extension: 1 });
// @ts-expect-error the data of another type
void publishEvent({ ...event, type: 'placed', data: { why: text } });

sqsHandler({
  routes,
  schemas,
  handlers: {
    placed: (message) => forward(message, { body: { total: text } }),
    // @ts-expect-error the body of another type
    canceled: (message) => forward(message, { body: { total: text } }),
  },
});
sqsHandler({ handler: (message) => forward(message, { body: {} }) });

// Types that are not listed

const open = createPublisher({ headers: { kind: 'string' }, typeHeader: 'kind', topicArn, schemas });
void open.publish({ headers: { kind: 'placed' }, body: { total: '1' } });
void open.publish({ headers: { kind: 'other' }, body: 1 });
void open.publish({ headers: { kind: text }, body: 1 });
// @ts-expect-error the body of another type
void open.publish({ headers: { kind: 'placed' }, body: { why: text } });
const json = createPublisher({ routes: parseRoutes(text), topicArn, schemas });
void json.publish({ headers: { type: 'placed', other: 1 }, body: { total: '1' } });
// @ts-expect-error the body of another type
void json.publish({ headers: { type: 'placed' }, body: { why: text } });

// A type that headersOf gives

const lifting = createPublisher({
  headers: { type: { type: 'string', values: ['placed', 'canceled'] } },
  topicArn,
  schemas,
  headersOf: (body: object) => ({ type: 'total' in body ? 'placed' : 'canceled' }),
});
void lifting.publish({ body: { why: text } });
// @ts-expect-error the body of no type
void lifting.publish({ body: { other: text } });

// A type in the body

const inBody = createPublisher({ headers: { type: { type: 'string', from: 'body.meta.kind' } }, topicArn, schemas });
void inBody.publish({ body: { meta: { kind: 'placed' }, total: '1' } });
const versioned = { meta: { kind: 'placed', version: 2 }, total: '1' } as const;
void inBody.publish({ body: versioned });
void inBody.publish({ body: { meta: { kind: 'other' }, more: 1 } });
// @ts-expect-error the body of another type
void inBody.publish({ body: { meta: { kind: 'placed' }, why: text } });
const inList = createPublisher({
  headers: awsHeaders.s3,
  topicArn,
  schemas: { Put: z.object({ Records: z.array(z.unknown()) }) },
});
void inList.publish({ body: { Records: [{ eventName: 'Put' }] } });
