import type { Context } from 'aws-lambda';
import * as v from 'valibot';
import { z } from 'zod';
import { defineRoutes, parseRoutes } from '../../lib';
import {
  type AttributeValue,
  consume,
  createPublisher,
  type HandlerOptions,
  sqsHandler,
  type TypedMessage,
} from '../../lib/client';
import { exactly } from './same';

const routes = defineRoutes({
  headers: {
    type: { type: 'string', values: ['placed', 'canceled', 'ping'] },
    amount: 'number',
    tags: 'string[]',
    live: { type: 'boolean', from: 'body.live' },
    title: { type: 'string', from: 'subject' },
  },
  routes: [{ name: 'steps', slip: ['pay'] }],
});
const schemas = {
  placed: z.object({ total: z.string().transform(Number) }),
  canceled: v.object({ why: v.string() }),
};
const queueUrl = '';

// Headers

consume({
  queueUrl,
  routes,
  handler({ headers, body }) {
    exactly<number | undefined>()(headers.amount);
    exactly<readonly string[] | undefined>()(headers.tags);
    exactly<boolean | undefined>()(headers.live);
    exactly<string | undefined>()(headers.title);
    // A value that is not listed can still arrive.
    exactly<string | undefined>()(headers.type);
    exactly<string>()(body);
    const all: Record<string, unknown> = headers;
    // @ts-expect-error a misspelt header
    return all.undeclared ?? headers.amonut;
  },
});
sqsHandler({
  routes: parseRoutes(''),
  handler: ({ headers }) => exactly<AttributeValue | boolean | undefined>()(headers.any),
});
sqsHandler({ handler: ({ headers }) => exactly<AttributeValue | undefined>()(headers.any) });
sqsHandler({ routes, handler: (message) => createPublisher({ routes, topicArn: '' }).forward(message) });
// @ts-expect-error a definition is no table
sqsHandler({ routes: routes.definition, handler() {} });

// Schemas

consume({
  queueUrl,
  routes,
  schemas,
  idOf: (message) => (message.type === 'canceled' ? message.body.why : undefined),
  handler({ type, body }) {
    exactly<'placed' | 'canceled'>()(type);
    if (type === 'placed') exactly<{ total: number }>()(body);
    else exactly<{ why: string }>()(body);
    // @ts-expect-error a field of one type only
    return body.total;
  },
});
// @ts-expect-error a schema under a misspelt type
sqsHandler({ routes, schemas: { ...schemas, plcaed: schemas.placed }, handler() {} });
// @ts-expect-error no schema
sqsHandler({ schemas: { placed: {} }, handler() {} });
// @ts-expect-error a handler that takes only one of the types
sqsHandler({ schemas, handler: (message: TypedMessage<'placed', { total: number }>) => message });
const options: HandlerOptions<string, typeof routes, typeof schemas> = { routes, schemas, handler: ({ type }) => type };
sqsHandler(options);

// Handlers

sqsHandler({
  routes,
  schemas,
  handlers: {
    placed({ type, headers, body }) {
      exactly<'placed'>()(type);
      exactly<number | undefined>()(headers.amount);
      exactly<{ total: number }>()(body);
    },
    // @ts-expect-error a field of another type
    canceled: ({ body }) => body.total,
    ping: ({ body }) => exactly<string>()(body),
  },
});
consume({
  queueUrl,
  schemas,
  parse: (text): unknown[] => JSON.parse(text),
  handlers: {
    placed: ({ body }) => exactly<{ total: number }>()(body),
    other: ({ body }) => exactly<unknown[]>()(body),
  },
});
consume({ queueUrl, routes, handlers: { ping() {} } });
consume({
  queueUrl,
  routes: parseRoutes(''),
  schemas,
  handlers: { canceled: ({ body }) => exactly<{ why: string }>()(body) },
});
consume({ queueUrl, typeHeader: 'kind', handlers: { constructor: ({ type }) => exactly<'constructor'>()(type) } });
// @ts-expect-error a misspelt type
sqsHandler({ routes, handlers: { plcaed() {} } });
// @ts-expect-error a misspelt type beside a good one
consume({ queueUrl, routes, handlers: { ping() {}, plcaed() {} } });
// @ts-expect-error both
sqsHandler({ handler() {}, handlers: { placed() {} } });
// @ts-expect-error neither
consume({ queueUrl });

const byKind = defineRoutes({
  headers: { type: { type: 'string', values: ['other'] }, kind: { type: 'string', values: ['placed'] } },
  typeHeader: 'kind',
  routes: [],
});
sqsHandler({ routes: byKind, handlers: { placed() {} } });
// @ts-expect-error a value of a header that is not the type header
sqsHandler({ routes: byKind, handlers: { other() {} } });

sqsHandler({
  routes: defineRoutes({ headers: { kind: { type: 'string', values: ['a'] } }, typeHeader: 'kind', routes: [] }),
  // @ts-expect-error a misspelt type, where the table is written in place
  handlers: { b() {} },
});

// Lambda's context

sqsHandler({ handler: (_, { lambdaContext }) => exactly<Context | undefined>()(lambdaContext) });
sqsHandler({ handlers: { placed: (_, { lambdaContext }) => exactly<Context | undefined>()(lambdaContext) } });
// @ts-expect-error a consumer that polls has none
consume({ queueUrl, handler: (_, { lambdaContext }) => lambdaContext });
