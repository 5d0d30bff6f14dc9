// What the client offers to workers and signalling beyond its public API. The package does not export this file.

export { ID_ATTRIBUTE } from './attributes';
export { dynamoDbClient } from './clients/dynamodb';
export { snsClient } from './clients/sns';
export { sqsClient } from './clients/sqs';
export { Dispatcher } from './consume/dispatcher';
export { checkHandler } from './consume/handling';
export type { Processor } from './consume/processor';
export { type ErrorListener, ErrorReporter } from './consume/reporter';
export { abortable, CALL_MILLIS, onAbort, withDeadline } from './deadline';
export { type RunOnceOptions, runOnce } from './idempotency/run-once';
export { inMessageSpan } from './tracing/span';
