// The events of one connection, from its handshake to its `$disconnect`, and the functions that they go to.

import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { append } from '../../util/collections';
import { isObject } from '../../util/json';
import { AwsError } from '../account';
import type { Functions } from '../lambda/functions';
import type { InvocationResult } from '../lambda/protocol';
import type { ServiceContext } from '../service';
import type { Api, Route } from './api';

export interface ApiGatewayDependencies extends ServiceContext {
  readonly functions: Functions;
}

export interface ProxyResponse {
  readonly statusCode: number;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
}

/** Like API Gateway's, it ends in `=`, which a URL must escape. */
export const newRequestId = () => `${randomBytes(11).toString('base64url')}=`;

export const internalError = (status: number) => new AwsError('InternalServerError', 'Internal server error', status);

export class Session {
  readonly connectionId = newRequestId();
  /** The authorizer's `principalId` and context. */
  authorizer: Readonly<Record<string, string>> | undefined;
  readonly headers: Record<string, string[]>;
  readonly query: Record<string, string[]>;
  private readonly connectedAt = Date.now();

  constructor(
    readonly deps: ApiGatewayDependencies,
    readonly api: Api,
    readonly stage: string,
    private readonly request: IncomingMessage,
  ) {
    const { rawHeaders, url = '' } = request;
    this.headers = grouped(rawHeaders.flatMap((name, at) => (at % 2 ? [] : [[name, rawHeaders[at + 1] ?? '']])));
    this.query = grouped(new URLSearchParams(url.replace(/^[^?]*/, '')));
  }

  /** What the events of the authorizer and of `$connect` say about the HTTP request. */
  handshake() {
    const query = Object.keys(this.query).length > 0 && {
      queryStringParameters: lastOfEach(this.query),
      multiValueQueryStringParameters: this.query,
    };
    return { headers: lastOfEach(this.headers), multiValueHeaders: this.headers, ...query };
  }

  context(routeKey: string, eventType: 'CONNECT' | 'MESSAGE' | 'DISCONNECT') {
    const [now, requestId] = [new Date(), newRequestId()];
    const [, day, month, year, time] = now.toUTCString().split(' ');
    return {
      routeKey,
      eventType,
      authorizer: this.authorizer,
      requestId,
      extendedRequestId: requestId,
      requestTime: `${day}/${month}/${year}:${time} +0000`,
      requestTimeEpoch: now.getTime(),
      messageDirection: 'IN',
      connectionId: this.connectionId,
      connectedAt: this.connectedAt,
      identity: { sourceIp: '127.0.0.1', userAgent: this.request.headers['user-agent'] },
      domainName: new URL(this.deps.endpoint).host,
      apiId: this.api.id,
      stage: this.stage,
    };
  }

  /** Runs the route's function. Throws the error that the client is to see. */
  async integrate(route: Route, event: object): Promise<ProxyResponse> {
    const uri = this.api.integrations.get(route.Target?.replace('integrations/', '') ?? '')?.IntegrationUri;
    const source = `${this.stage}/${route.RouteKey}`;
    const { result, error } = await this.invoke(uri, source, { ...event, isBase64Encoded: false });
    if (error !== undefined || !isObject(result) || !Number.isInteger(result.statusCode)) throw internalError(502);
    return result as unknown as ProxyResponse;
  }

  /** Throws unless the function in the URI exists and lets this part of the API invoke it. */
  invoke(uri: string | undefined, source: string, event: object): Promise<InvocationResult> {
    try {
      const target = this.deps.functions.find(/\/functions\/(.+)\/invocations$/.exec(uri ?? '')?.[1] ?? '');
      target.checkInvoker('apigateway.amazonaws.com', this.api.arn(source));
      return target.invoke(event);
    } catch {
      throw internalError(500);
    }
  }
}

function grouped(pairs: Iterable<readonly string[]>): Record<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const [name = '', value = ''] of pairs) append(groups, name, value);
  return Object.fromEntries(groups);
}

function lastOfEach(groups: Record<string, string[]>) {
  return Object.fromEntries(Object.entries(groups).map(([name, values]) => [name, values.at(-1)]));
}
