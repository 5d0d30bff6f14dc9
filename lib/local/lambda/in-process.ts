// A test's own handler, in the place of a function. It has no role and no timeout, so that it can stop at a breakpoint.

import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import type { Context, SQSEvent } from 'aws-lambda';
import { LOCAL_CLIENT_CONFIG } from '../../formats/event-source';
import { messageOf } from '../../util/text';
import { arnOf, REGION } from '../account';
import type { ServiceContext } from '../service';
import type { Queue } from '../sqs/queue';
import type { Consumer } from './mapping';
import type { InvocationResult } from './protocol';

export type Handler = (event: SQSEvent, context: Context) => unknown;

const REMAINING_MS = 900_000;
/** The developer's variables and profile could otherwise refuse the endpoint, or look for the instance metadata. */
export const SDK_SETTINGS = { useFipsEndpoint: false, useDualstackEndpoint: false, defaultsMode: 'legacy' };

export function inProcess(
  { access, emit, endpoint }: ServiceContext,
  queue: Queue,
  handler: Handler,
  closing: AbortSignal,
): Consumer {
  const functionName = `handler-of-${queue.name}`;
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
  const clientConfig = { endpoint, region: REGION, credentials, ...SDK_SETTINGS };

  async function run(event: unknown): Promise<InvocationResult> {
    const context = {
      functionName,
      functionVersion: '$LATEST',
      invokedFunctionArn: arnOf('lambda', `function:${functionName}`),
      awsRequestId: randomUUID(),
      getRemainingTimeInMillis: () => REMAINING_MS,
    };
    const copy: SQSEvent = JSON.parse(JSON.stringify(event));
    for (const record of copy.Records) Object.defineProperty(record, LOCAL_CLIENT_CONFIG, { value: clientConfig });
    try {
      return { result: await handler(copy, context as Context) };
    } catch (error) {
      for (const line of inspect(error).split('\n')) emit({ type: 'log', functionName, line });
      return { error: messageOf(error) };
    }
  }

  return {
    name: functionName,
    version: { caller: access.identify('test'), timeoutSeconds: 0, concurrency: 1 },
    // A handler that never returns must not hold up `close`.
    invoke: (event) =>
      new Promise((resolve) => {
        const abandon = () => resolve({ error: 'The local runtime is closed.' });
        closing.addEventListener('abort', abandon);
        void run(event).then((outcome) => {
          closing.removeEventListener('abort', abandon);
          resolve(outcome);
        });
      }),
  };
}
