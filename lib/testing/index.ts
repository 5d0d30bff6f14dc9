export { sqsEvent } from './sqs-event';
export { startLocal } from './start';
export type {
  Deployment,
  DeployOptions,
  LocalAws,
  LocalOptions,
  QueuedMessage,
  SqsEventOptions,
  TestMessage,
} from './types';
