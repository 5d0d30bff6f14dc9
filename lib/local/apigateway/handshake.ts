// Whether a client may connect: the authorizer decides first, and then the `$connect` route.

import { isObject } from '../../util/json';
import { AwsError } from '../account';
import { evaluatePolicies, type Policy } from '../iam/policy';
import { internalError, type Session } from './session';

const unauthorized = () => new AwsError('Unauthorized', 'Unauthorized', 401);

/** Returns the subprotocol that `$connect` chose, if any. Throws the error that the client is to get. */
export async function acceptConnection(session: Session): Promise<string | undefined> {
  if (!session.api.isDeployed(session.stage)) throw new AwsError('Forbidden', 'Forbidden', 403);
  const route = session.api.route('$connect');
  if (!route) return undefined;
  if (route.AuthorizationType === 'CUSTOM') session.authorizer = await authorize(session, route.AuthorizerId ?? '');
  const event = { ...session.handshake(), requestContext: session.context('$connect', 'CONNECT') };
  const { statusCode, headers, body = '' } = await session.integrate(route, event);
  if (statusCode < 200 || statusCode > 299) throw new AwsError('Refused', String(body), statusCode);
  return header(headers ?? {}, 'sec-websocket-protocol');
}

async function authorize(session: Session, id: string): Promise<Record<string, string>> {
  const authorizer = session.api.authorizers.get(id);
  if (!authorizer) throw internalError(500);
  if (authorizer.IdentitySource?.some((source) => !identity(session, source))) throw unauthorized();
  const methodArn = session.api.arn(`${session.stage}/$connect`);
  const { result, error } = await session.invoke(authorizer.AuthorizerUri, `authorizers/${id}`, {
    type: 'REQUEST',
    methodArn,
    queryStringParameters: {},
    multiValueQueryStringParameters: {},
    ...session.handshake(),
    stageVariables: {},
    requestContext: session.context('$connect', 'CONNECT'),
  });
  if (error === 'Unauthorized') throw unauthorized();
  if (!isObject(result) || !result.principalId || !isObject(result.policyDocument)) throw internalError(500);
  const values = Object.entries({ ...(result.context as object), principalId: result.principalId });
  // A context holds strings, numbers and booleans only, and the routes get them all as strings.
  if (values.some(([, value]) => typeof value === 'object' && value !== null)) throw internalError(500);
  const request = { principal: '', action: 'execute-api:Invoke', resource: methodArn, context: {} };
  const found = evaluatePolicies([result.policyDocument as Policy], request);
  if (found.has('deny') || !found.has('allow')) {
    throw new AwsError('Forbidden', 'User is not authorized to access this resource', 403);
  }
  return Object.fromEntries(values.filter(([, value]) => value !== null).map(([key, value]) => [key, String(value)]));
}

function identity({ headers, query }: Session, source: string): string | undefined {
  const [, place, name = ''] = /^route\.request\.(\w+)\.(.+)$/.exec(source) ?? [];
  return (place === 'header' ? header(headers, name) : new Map(Object.entries(query)).get(name))?.at(-1);
}

function header<Value>(headers: Readonly<Record<string, Value>>, name: string): Value | undefined {
  return Object.entries(headers).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}
