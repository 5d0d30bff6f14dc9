// The styles in which a handler can end its invocation. From Node.js 24, only by returning.

import type { Invocation } from '../protocol';
import { type Handler, runtimeError } from './load';

export async function callHandler(handler: Handler, invocation: Invocation, takesCallbacks: boolean): Promise<unknown> {
  const { env } = process;
  const { payload, awsRequestId, invokedFunctionArn, deadline } = invocation;
  const context = {
    functionName: env.AWS_LAMBDA_FUNCTION_NAME,
    functionVersion: env.AWS_LAMBDA_FUNCTION_VERSION,
    memoryLimitInMB: env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE,
    logGroupName: env.AWS_LAMBDA_LOG_GROUP_NAME,
    logStreamName: env.AWS_LAMBDA_LOG_STREAM_NAME,
    clientContext: undefined,
    identity: undefined,
    tenantId: undefined,
    invokedFunctionArn,
    awsRequestId,
    getRemainingTimeInMillis: () => deadline - Date.now(),
  };
  let onEmptyLoop = (): void => {};
  try {
    return await new Promise((succeed, fail) => {
      if (!takesCallbacks) {
        onEmptyLoop = () => fail(runtimeError('NodeJsExit', "The handler's promise can never settle."));
        process.once('beforeExit', onEmptyLoop);
        return void Promise.resolve(handler(JSON.parse(payload), context)).then(succeed, fail);
      }
      let ending: (() => void) | undefined;
      const end = (error: unknown, result: unknown, waits: boolean): void => {
        if (ending) return;
        ending = () => succeed(result);
        if (error !== undefined && error !== null) fail(error);
        else if (!waits) ending();
      };
      const withCallbacks = {
        ...context,
        callbackWaitsForEmptyEventLoop: true,
        done: (error: unknown, result: unknown) => end(error, result, false),
        succeed: (result: unknown) => end(null, result, false),
        fail: (error: unknown) => end(error ?? 'handled', null, false),
      };
      // So the value that a handler returns is lost, unless it is a promise.
      onEmptyLoop = () => (ending ? ending() : succeed(null));
      process.once('beforeExit', onEmptyLoop);
      const returned = handler(JSON.parse(payload), withCallbacks, (error: unknown, result: unknown) =>
        end(error, result, withCallbacks.callbackWaitsForEmptyEventLoop),
      );
      if (typeof Object(returned).then === 'function')
        (returned as PromiseLike<unknown>).then(withCallbacks.succeed, withCallbacks.fail);
    });
  } finally {
    process.off('beforeExit', onEmptyLoop);
  }
}
