// Lambda refuses an event source whose queue shows a message again before the function can have timed out.

import { Annotations, Token } from 'aws-cdk-lib';
import {
  Alias,
  CfnEventSourceMapping,
  CfnFunction,
  FunctionBase,
  type IFunction,
  Version,
} from 'aws-cdk-lib/aws-lambda';
import { CfnQueue, type IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';

const DEFAULT_SECONDS = { timeout: 3, visibility: 30 };
const MAX_TIMEOUT_SECONDS = 900;
/** As AWS advises, so that a batch outlasts throttling. */
const TIMEOUTS_PER_VISIBILITY = 6;

/** A function whose timeout is unknown, such as an imported one, is taken to have the longest. */
export function fittingVisibilitySeconds(handler: IFunction): number {
  const timeout = timeoutSeconds(handler) ?? MAX_TIMEOUT_SECONDS;
  return Math.max(DEFAULT_SECONDS.visibility, TIMEOUTS_PER_VISIBILITY * timeout);
}

/** The first sentence of a complaint, where both times are known and do not fit. */
export function visibilityProblem(handler: IFunction, queue: IQueue): string | undefined {
  const resource = queue.node.defaultChild;
  if (!(resource instanceof CfnQueue)) return undefined;
  const [timeout, visibility] = [
    timeoutSeconds(handler),
    known(resource.visibilityTimeout ?? DEFAULT_SECONDS.visibility),
  ];
  if (timeout === undefined || visibility === undefined || timeout <= visibility) return undefined;
  return `Function ${handler.node.path} may run for ${timeout} seconds, but the queue's visibility timeout is ${visibility}, so Lambda will refuse the event source.`;
}

/** At synth, of the event sources that were added to the router's queues by hand. */
export function warnOfShortVisibility(scope: Construct, queues: ReadonlyMap<string, IQueue>): void {
  scope.node.addValidation({
    validate() {
      const all = scope.node.root.node.findAll();
      const mappings = all.filter((each) => each instanceof CfnEventSourceMapping);
      const functions = all.filter((each) => each instanceof FunctionBase);
      for (const [name, queue] of queues) {
        for (const mapping of mappings.filter(({ eventSourceArn }) => eventSourceArn === queue.queueArn)) {
          const handler = functions.find(({ functionName }) => functionName === mapping.functionName);
          const problem = handler && visibilityProblem(handler, queue);
          if (!problem) continue;
          Annotations.of(scope).addWarningV2(
            `sns-router:visibilityTimeout:${name}`,
            `${problem} Replace the event source with destinations: { ${name}: { function } }, or set the queue's visibilityTimeout to ${fittingVisibilitySeconds(handler)} seconds.`,
          );
        }
      }
      return [];
    },
  });
}

function timeoutSeconds(handler: IFunction): number | undefined {
  if (handler instanceof Alias || handler instanceof Version) return timeoutSeconds(handler.lambda);
  const resource = handler.node.defaultChild;
  return resource instanceof CfnFunction ? known(resource.timeout ?? DEFAULT_SECONDS.timeout) : undefined;
}

function known(seconds: number): number | undefined {
  return Token.isUnresolved(seconds) ? undefined : seconds;
}
