export type { AttributeValue } from '../routes/attributes';
export { consume } from './consume/consume';
export { type SqsHandler, sqsHandler } from './consume/lambda/handler';
export type {
  AnyMessage,
  ConsumeByTypeOptions,
  ConsumeOptions,
  Consumer,
  HandlerContext,
  HandlerOptions,
  Message,
  SqsHandlerByTypeOptions,
  SqsHandlerContext,
  SqsHandlerOptions,
  TypedMessage,
} from './consume/types';
export type { AbortOptions } from './deadline';
export { ConsumeError, PublishError } from './errors';
export { dynamoDbStore } from './idempotency/dynamodb-store';
export { memoryStore } from './idempotency/memory-store';
export type { IdempotencyStore } from './idempotency/store';
export { createPublisher } from './publish/publisher';
export type { BodyOfType, TypedEvent, TypedPublication, TypedPublisher } from './publish/typed';
export type {
  CloudEvent,
  ForwardOptions,
  Publication,
  Published,
  Publisher,
  PublisherOptions,
  PublishOptions,
} from './publish/types';
export type { Schemas } from './schemas';
