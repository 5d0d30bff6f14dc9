// The `@connections` API, through which a backend reaches a client.

import { AwsError, arnOf, unsupported } from '../account';
import type { Access } from '../iam/access';
import type { Call, Protocol, Service } from '../service';
import type { Connection } from './connection';

interface Input {
  readonly apiId: string;
  readonly stage: string;
  readonly connectionId: string;
  readonly data: Buffer;
}

const MAX_POST_BYTES = 128 * 1024;
const PATH = /^\/([^/]+)\/([^/]+)\/(?:@|%40)connections\/([^/?]+)/;
const ACTIONS: Readonly<Record<string, string>> = {
  POST: 'PostToConnection',
  DELETE: 'DeleteConnection',
  GET: 'GetConnection',
};
const RENAMED: Readonly<Record<string, { code: string; status: number }>> = {
  AccessDenied: { code: 'AccessDeniedException', status: 403 },
  ThrottlingException: { code: 'LimitExceededException', status: 429 },
};

const protocol: Protocol = {
  parse({ method = '', url = '' }, data) {
    const [, apiId, stage, connectionId] = (PATH.exec(url) ?? []).map(decodeURIComponent);
    if (!connectionId) throw unsupported("this URL: give the client the stage's callbackUrl as its endpoint");
    return { action: ACTIONS[method] ?? method, input: { apiId, stage, connectionId, data } };
  },
  success: (action) => ({ status: action === 'DeleteConnection' ? 204 : 200, headers: {}, body: '' }),
  failure(error) {
    const { code, status } = RENAMED[error.code] ?? error;
    const headers = { 'content-type': 'application/json', 'x-amzn-errortype': code };
    return { status, headers, body: JSON.stringify({ message: error.message }) };
  },
};

export function management(access: Access, connections: ReadonlyMap<string, Connection>): NonNullable<Service['api']> {
  function find({ apiId, stage, connectionId }: Input, { caller, request }: Call): Connection {
    const arn = arnOf('execute-api', `${apiId}/${stage}/${request.method}/@connections/{connectionId}`);
    access.check(caller, 'execute-api:ManageConnections', { arn });
    const found = connections.get(connectionId);
    if (found?.session.api.id === apiId && found.session.stage === stage) return found;
    throw new AwsError('GoneException', 'The connection is closed, or is not yet established.', 410);
  }

  return {
    name: 'execute-api',
    protocol,
    actions: {
      PostToConnection(input: Input, call) {
        const connection = find(input, call);
        if (input.data.length > MAX_POST_BYTES) {
          throw new AwsError('PayloadTooLargeException', `A message may hold ${MAX_POST_BYTES} bytes.`, 413);
        }
        connection.send(input.data.toString());
      },
      DeleteConnection: (input: Input, call) => find(input, call).close(1000, 'Connection Closed Normally'),
    },
  };
}
