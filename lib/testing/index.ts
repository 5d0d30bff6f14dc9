export { startLocal } from './kit';
export { sqsEvent } from './sqs-event';
export type {
  Deployment,
  DeployOptions,
  LocalAws,
  LocalOptions,
  QueuedMessage,
  SqsEventOptions,
  TestMessage,
} from './types';
