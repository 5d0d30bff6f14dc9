// Invocations that nobody waits for: from a topic, a schedule, or a call of the type Event.

import { randomUUID } from 'node:crypto';
import type { MessageAttributes } from '../../routes/attributes';
import { attachment, type Provider } from '../service';
import { sendToTarget, type TargetDependencies } from '../targets';
import type { AsynchronousSettings, LocalFunction } from './function';
import type { Functions } from './functions';

export interface AsynchronousDependencies extends TargetDependencies {
  readonly functions: Functions;
}

export function asynchronousSettings(functions: Functions): Provider {
  return attachment<AsynchronousSettings & { FunctionName: string; Qualifier: string }>((properties) => {
    const { asynchronousSettings: settings } = functions.find(properties.FunctionName);
    settings.set(properties.Qualifier, properties);
    return () => settings.get(properties.Qualifier) === properties && settings.delete(properties.Qualifier);
  });
}

/** Retries with no pause. Then the outcome goes to the function's destination, and a failed event to its dead-letter queue. */
export async function invokeAsynchronously(deps: AsynchronousDependencies, arn: string, event: unknown): Promise<void> {
  const target = deps.functions.find(arn);
  const qualifier = arn.split(':')[7] ?? '$LATEST';
  const { MaximumRetryAttempts = 2, DestinationConfig = {} } = target.asynchronousSettings.get(qualifier) ?? {};
  let outcome = await target.invoke(event, arn);
  let approximateInvokeCount = 1;
  for (; outcome.error !== undefined && approximateInvokeCount <= MaximumRetryAttempts; approximateInvokeCount++)
    outcome = await target.invoke(event, arn);

  const { result = null, error, errorType } = outcome;
  const failed = error !== undefined;
  const requestId = randomUUID();
  const { deadLetterArn } = target.version;
  if (failed && deadLetterArn) {
    await send(deps, target, deadLetterArn, event, {
      RequestID: { DataType: 'String', StringValue: requestId },
      ErrorCode: { DataType: 'Number', StringValue: '200' },
      ErrorMessage: { DataType: 'String', StringValue: error.slice(0, 1024) || 'Error' },
    });
  }
  const destination = DestinationConfig[failed ? 'OnFailure' : 'OnSuccess']?.Destination;
  if (!destination) return;
  const condition = failed ? 'RetriesExhausted' : 'Success';
  await send(deps, target, destination, {
    version: '1.0',
    timestamp: new Date().toISOString(),
    requestContext: { requestId, functionArn: `${target.arn}:${qualifier}`, condition, approximateInvokeCount },
    requestPayload: event,
    responseContext: { statusCode: 200, executedVersion: '$LATEST', ...(failed && { functionError: 'Unhandled' }) },
    responsePayload: failed ? { errorType, errorMessage: error } : result,
  });
}

async function send(
  deps: AsynchronousDependencies,
  { name, version: { caller } }: LocalFunction,
  arn: string,
  payload: unknown,
  attributes: MessageAttributes = {},
): Promise<void> {
  if (!deps.functions.holds(arn))
    return sendToTarget(deps, `the function ${name}`, caller, arn, { body: JSON.stringify(payload), attributes });
  if (deps.access.allows(caller, 'lambda:InvokeFunction', { arn })) await invokeAsynchronously(deps, arn, payload);
}
