// Lambda's Invoke call, for a caller that waits for the result.

import { quote } from '../../util/text';
import { parseJsonInput, unsupported } from '../account';
import type { Call, Protocol, Service } from '../service';
import type { LambdaDependencies } from './mapping';

const PATH = /^\/2015-03-31\/functions\/([^/?]+)\/invocations(\?|$)/;
const MAX_REPLY_BYTES = 6 * 2 ** 20;
const JSON_TYPE = { 'content-type': 'application/json' };

interface Invocation {
  readonly name: string;
  readonly event: unknown;
}

const protocol: Protocol = {
  parse({ url = '', headers }, body) {
    const [, name] = PATH.exec(url) ?? [];
    const type = headers['x-amz-invocation-type'] ?? 'RequestResponse';
    if (!name) throw unsupported(`the Lambda call ${quote(url)}`);
    if (type !== 'RequestResponse') throw unsupported(`the invocation type ${quote(type)}`);
    const event = parseJsonInput('The payload', body.toString() || '{}', 'InvalidRequestContentException');
    return { action: 'Invoke', input: { name: decodeURIComponent(name), event } };
  },
  success(_action, output) {
    const { result = null, error } = output as { result?: unknown; error?: string };
    const body = JSON.stringify(result);
    const errorMessage = error ?? (Buffer.byteLength(body) > MAX_REPLY_BYTES ? 'The reply is over 6 MB.' : undefined);
    if (errorMessage === undefined) return { status: 200, headers: JSON_TYPE, body };
    const headers = { ...JSON_TYPE, 'x-amz-function-error': 'Unhandled' };
    return { status: 200, headers, body: JSON.stringify({ errorMessage }) };
  },
  failure: ({ status, code, message }) => ({
    status,
    headers: { ...JSON_TYPE, 'x-amzn-errortype': code },
    body: JSON.stringify({ message }),
  }),
};

export function invokeApi({ functions, access }: LambdaDependencies): NonNullable<Service['api']> {
  function Invoke({ name, event }: Invocation, { caller }: Call): Promise<unknown> {
    const target = functions.find(name);
    access.check(caller, 'lambda:InvokeFunction', { arn: target.arn });
    return target.invoke(event);
  }
  return { name: 'lambda', protocol, actions: { Invoke } };
}
