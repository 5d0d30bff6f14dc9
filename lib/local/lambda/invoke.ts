// Lambda's Invoke call.

import { quote } from '../../util/text';
import { parseJsonInput, unsupported } from '../account';
import type { Call, Protocol, Service } from '../service';
import { type AsynchronousDependencies, invokeAsynchronously } from './asynchronous';
import type { InvocationResult } from './protocol';

const PATH = /^\/2015-03-31\/functions\/([^/?]+)\/invocations(\?|$)/;
const MAX_REPLY_BYTES = 6 * 2 ** 20;
const JSON_TYPE = { 'content-type': 'application/json' };

const ACCEPTED = {};

interface Invocation {
  readonly name: string;
  readonly qualifier: string | null;
  readonly event: unknown;
  readonly asynchronous: boolean;
}

const protocol: Protocol = {
  parse({ url = '', headers }, body) {
    const [, name] = PATH.exec(url) ?? [];
    const type = headers['x-amz-invocation-type'] ?? 'RequestResponse';
    if (!name) throw unsupported(`the Lambda call ${quote(url)}`);
    if (type !== 'RequestResponse' && type !== 'Event') throw unsupported(`the invocation type ${quote(type)}`);
    const qualifier = new URL(url, 'http://127.0.0.1').searchParams.get('Qualifier');
    if (qualifier !== null && qualifier !== '$LATEST') throw unsupported(`the version or alias ${quote(qualifier)}`);
    const event = parseJsonInput('The payload', body.toString() || '{}', 'InvalidRequestContentException');
    return {
      action: 'Invoke',
      input: { name: decodeURIComponent(name), qualifier, event, asynchronous: type === 'Event' },
    };
  },
  success(_action, output) {
    if (output === ACCEPTED) return { status: 202, headers: JSON_TYPE, body: '' };
    const { result = null, error, errorType } = output as InvocationResult;
    const body = JSON.stringify(result);
    const errorMessage = error ?? (Buffer.byteLength(body) > MAX_REPLY_BYTES ? 'The reply is over 6 MB.' : undefined);
    if (errorMessage === undefined) return { status: 200, headers: JSON_TYPE, body };
    const headers = { ...JSON_TYPE, 'x-amz-function-error': 'Unhandled' };
    return { status: 200, headers, body: JSON.stringify({ errorType, errorMessage }) };
  },
  failure: ({ status, code, message }) => ({
    status,
    headers: { ...JSON_TYPE, 'x-amzn-errortype': code },
    body: JSON.stringify({ message }),
  }),
};

export function invokeApi(deps: AsynchronousDependencies): NonNullable<Service['api']> {
  const { functions, access } = deps;
  async function Invoke({ name, qualifier, event, asynchronous }: Invocation, { caller }: Call): Promise<unknown> {
    const target = functions.find(name);
    const arn = qualifier === null ? target.arn : `${target.arn}:${qualifier}`;
    access.check(caller, 'lambda:InvokeFunction', { arn });
    if (!asynchronous) return target.invoke(event, arn);
    void invokeAsynchronously(deps, arn, event);
    return ACCEPTED;
  }
  return { name: 'lambda', protocol, actions: { Invoke } };
}
