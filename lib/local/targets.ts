// A message that a service sends for a resource of the user's, such as a schedule's event or a function's failure.

import { awsErrorOf } from './account';
import { skippedIn } from './cloudformation/placeholder';
import { type Caller, KMS_WRITE_ACTIONS } from './iam/access';
import type { Message } from './messages';
import type { Topic } from './sns/topic';
import type { SqsDependencies } from './sqs/queue';
import { validMessage } from './sqs/validation';

export interface TargetDependencies extends SqsDependencies {
  /** By ARN. */
  readonly topics: ReadonlyMap<string, Topic>;
}

/** It arrives in a queue or a topic, or an event says why not. */
export function sendToTarget(
  deps: TargetDependencies,
  from: string,
  caller: Caller,
  arn: string,
  message: Message,
): void {
  const [queue, topic] = [deps.queues.get(arn), deps.topics.get(arn)];
  const report = (reason: string): void =>
    deps.emit({ type: 'unsupported', reason: `A message from ${from} ${reason}` });
  const error = awsErrorOf(() => {
    if (queue) {
      queue.checkSender(caller);
      queue.enqueue(validMessage(queue, message), { sender: 'client' });
    } else if (topic) {
      deps.access.check(caller, 'sns:Publish', topic, KMS_WRITE_ACTIONS);
      topic.publish(message);
    } else report(`would reach ${skippedIn(arn) ?? arn}, which does not run here.`);
  });
  if (error) report(`was lost: ${error.message}`);
}
