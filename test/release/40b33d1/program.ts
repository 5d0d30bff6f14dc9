// A user's program that names every prop, option and member of the release. It is compiled, and never run.

import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { SNSClient } from '@aws-sdk/client-sns';
import type { SQSClient } from '@aws-sdk/client-sqs';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type * as cdk from 'aws-cdk-lib';
import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import * as core from 'sns-router';
import * as constructs from 'sns-router/cdk';
import * as client from 'sns-router/client';
import * as signalling from 'sns-router/signalling';
import * as workers from 'sns-router/workers';

declare function given<T>(): T;
declare function expects<T>(...values: T[]): void;
const [text, number, flag] = [given<string>(), given<number>(), given<boolean>()];

// Route tables

const headers = {
  type: { type: 'string', values: ['placed', 'ping'] },
  tier: { type: 'number', values: [1, 2] },
  customer: 'string',
  amount: 'number',
} as const satisfies core.HeaderDeclarations;
type Headers = typeof headers;
const when: core.When<Headers> = [
  { customer: { prefix: text, suffix: text, equalsIgnoreCase: text, wildcard: text, cidr: text, regex: text } },
  { customer: [text, { exists: flag }, { not: text }], tier: [1, { not: 2 }, { exists: flag }] },
  { amount: { gt: number, gte: number, lt: number, lte: number } },
];
const route: core.Route<Headers> = { name: text, when, to: [text], continue: flag, test: (h) => (h.amount ?? 0) > 1 };
const routes: core.RouteTable<Headers> = core.defineRoutes({
  headers,
  typeHeader: 'type',
  routes: [route, { name: text, when: {}, drop: true }, { name: text, when: { type: 'ping' }, external: true }],
  examples: [{ headers: { type: 'placed', amount: 1 }, to: text }],
});
const match: core.Match = routes.match({ type: text });
expects<readonly string[]>(match.routes, match.to, core.parseRoutes(text).match({}).to);
if (match.outcome === 'unmatched') expects<string>(match.reason);
expects<(typeof match)['outcome']>('routed', 'dropped', 'external');
expects<core.RouteDefinition>(routes.definition);
expects<core.HeaderDeclaration>(routes.headers.amount);
for (const problem of given<core.RouteTableError>().problems)
  expects<string | undefined>(problem.path, problem.route, problem.message);
const policy: core.FilterPolicy = { type: ['placed'] };
const attributes: core.MessageAttributes = { type: { DataType: 'String', StringValue: text } };
expects<boolean>(core.matchesFilterPolicy(policy, attributes));
expects<readonly string[]>(core.filterPolicyProblems(policy));

// Constructs

const [stack, role, time] = [given<cdk.Stack>(), given<cdk.aws_iam.IGrantable>(), given<cdk.Duration>()];
const [topic, queue] = [given<cdk.aws_sns.ITopic>(), given<cdk.aws_sqs.IQueue>()];
const storage = { encryptionKey: given<cdk.aws_kms.IKey>(), removalPolicy: given<cdk.RemovalPolicy>() };
const { encryptionKey, removalPolicy } = storage;
const router = new constructs.ContentRouter(stack, text, {
  routes,
  routesFile: text,
  routerName: text,
  topic,
  fifo: flag,
  encryptionKey,
  safetyNet: flag,
  settleTime: time,
  removalPolicy,
  alarmTopic: topic,
  alarms: flag || { unroutableThreshold: number, fallbackBacklog: time },
  dashboard: flag,
  destinations: {
    own: { queue, rawMessageDelivery: flag },
    made: { queueProps: given<cdk.aws_sqs.QueueProps>(), maxReceiveCount: number },
  },
});
const copy = new constructs.FilteredSubscription(stack, text, {
  topic,
  queue,
  headers,
  when,
  rawMessageDelivery: flag,
  alarmTopic: topic,
  removalPolicy,
});
const seen = new constructs.IdempotencyTable(stack, text, { encryptionKey, removalPolicy });
const pool = new constructs.WorkerPool(stack, text, {
  services: [text],
  poolName: text,
  maxReceiveCount: number,
  encryptionKey,
  removalPolicy,
  alarmTopic: topic,
});
const server = new constructs.Signalling(stack, text, {
  jwt: { issuer: text, audience: text, jwksUrl: text, jwks: text, roomsClaim: text },
  authorizer: given<cdk.aws_apigatewayv2.IWebSocketRouteAuthorizer>(),
  types: [text],
  echo: flag,
  requireSharedRoom: flag,
  maxRoomSize: number,
  gracePeriod: time,
  deduplicationWindow: time,
  buffer: { frames: number, time },
  rateLimit: { frames: number, fanOuts: number },
  signallingName: text,
  encryptionKey,
  removalPolicy,
  alarmTopic: topic,
});
expects<cdk.aws_sns.ITopic>(router.topic, pool.router.topic, server.router.topic);
expects<cdk.aws_sqs.IQueue>(router.queue(text), router.unmatchedQueue, copy.deadLetterQueue);
expects<cdk.aws_dynamodb.ITable>(seen.table);
expects<cdk.aws_apigatewayv2.WebSocketStage>(server.stage);
expects<string>(seen.tableName, pool.address, server.url);
expects<cdk.aws_iam.Grant>(router.grantPublish(role), router.grantConsume(text, role), seen.grantReadWrite(role));
expects<cdk.aws_iam.Grant>(pool.grantRequest(role), pool.grantServe(role), pool.grantServe(role, [text]));
expects<cdk.aws_cloudwatch.Metric>(
  router.metricUnroutable(text, { period: time }),
  pool.metric(given<'ExpiredRequests' | 'RefusedRequests' | 'LateReplies' | 'UndeliverableReplies'>(), text, {}),
  server.metricRefused('rate-limited', {}),
);

// Publishing and consuming

const publisher: client.Publisher<Headers, { total: number }> = client.createPublisher({
  routes,
  topicArn: text,
  headersOf: (body: { total: number }) => ({ amount: body.total }),
  schemas: { placed: given<StandardSchemaV1>() },
  sns: given<SNSClient>(),
  maxMessageBytes: number,
  maxPendingBytes: number,
  maxAttempts: number,
});
client.createPublisher({ headers, typeHeader: 'type', topicArn: text });
const body = { total: number };
expects<Promise<{ id: string; messageId: string }>>(
  publisher.publish({ headers: { type: 'placed' }, body, id: text, groupId: text, attributes: { a: text, b: number } }),
  publisher.publishEvent({ specversion: text, id: text, source: text, type: text, data: body }, { groupId: text }),
);
const ownStore: client.IdempotencyStore = {
  claim: async (_key: string, _owner: string, _until: number) =>
    flag ? { state: 'claimed' } : { state: 'done', result: text },
  renew: async () => flag,
  complete: async () => flag,
  release: async () => {},
};
expects<client.IdempotencyStore>(
  client.memoryStore({ keepSeconds: number }),
  client.dynamoDbStore({ tableName: text, dynamodb: given<DynamoDBClient>(), keepSeconds: number }),
);
const handling: client.HandlerOptions<number> = {
  parse: Number,
  idempotency: ownStore,
  idOf: (message) => message.id,
  concurrency: number,
  onError: (error) => expects<string | undefined>(error.code, error.queue, error.id),
  handler(message: client.Message<number>, { signal, receiveCount, groupId }: client.HandlerContext) {
    expects<client.AttributeValue | undefined>(message.headers.type, groupId);
    expects<number>(message.body, receiveCount);
    signal.throwIfAborted();
  },
};
const consumer: client.Consumer = client.consume({
  ...handling,
  queueUrl: text,
  prefetch: number,
  leaseSeconds: number,
  retrySeconds: (receiveCount) => receiveCount * 2,
  sqs: given<SQSClient>(),
});
expects<Promise<SQSBatchResponse>>(client.sqsHandler(handling)(given<SQSEvent>()));
expects<client.PublishError['code']>('invalid', 'overloaded', 'refused', 'unconfirmed', 'group-failed');
expects<client.ConsumeError['code']>('handler', 'no-id', 'sqs', 'store', 'lease-lost');

// Request and reply

type Services = { add(terms: number[]): number };
const options: workers.PoolOptions = {
  pool: text,
  aws: { endpoint: text, credentials: { accessKeyId: text, secretAccessKey: text } },
  onCount: (metric, service) => expects<string>(metric, service),
  onError: (error) => expects<Error>(error),
};
const requester: workers.Requester<Services> = workers.createRequester<Services>(options);
expects<Promise<number>>(requester.request('add', [1], { id: text, timeout: number, signal: given<AbortSignal>() }));
const worker: workers.Worker<Services> = workers.createWorker<Services>({ ...options, keepSeconds: number });
worker.serve(
  'add',
  (terms, { id, deadline, signal }) => terms.length + id.length + deadline.getTime() + +signal.aborted,
  {
    concurrency: number,
    leaseSeconds: number,
  },
);
const { id, remote } = given<workers.RequestError>();
expects<string | undefined>(id, remote?.name, remote?.message, remote?.code, given<client.PublishError>().id);
expects<workers.RequestError['code']>('failed', 'bad-reply', 'timeout', 'closed', 'unknown-service', 'publish-failed');

// Signalling

const socket: signalling.SignallingClient<signalling.Payloads & { chat: string }> = signalling.connect({
  url: text,
  token: async () => text,
  WebSocket: given<typeof import('ws').WebSocket>(),
  keepAliveMs: number,
  answerMs: number,
  gapMs: number,
});
socket.on('chat', (got) =>
  expects<string | number | boolean | undefined>(
    got.id,
    got.type,
    got.from,
    got.to,
    got.payload,
    got.stream,
    got.seq,
    got.late,
  ),
);
socket.on('rejoined', ({ room, members }) => expects<signalling.Address>(room, ...members));
socket.on('error', ({ code, users = [] }) => expects<string>(code, ...users));
socket.on('state', (state) => expects<string>(state, socket.state));
for (const name of ['join', 'leave', 'offer', 'answer', 'ice-candidate'] as const) socket.on(name, () => {})();
expects<Promise<readonly string[]>>(socket.join('room:a', body));
expects<Promise<void>>(socket.send('chat', 'broadcast', text), socket.leave('room:a'));
expects<Promise<void>>(publisher.flush(), consumer.stop(), requester.close(), worker.stop());
socket.close();
