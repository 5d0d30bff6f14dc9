export { startLocal } from './local';
export { sqsEvent } from './sqs-event';
export type { Deployment, LocalAws, QueuedMessage, SqsEventOptions, TestMessage } from './types';
