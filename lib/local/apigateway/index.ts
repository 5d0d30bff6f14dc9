// API Gateway's WebSocket APIs. The sockets are `ws`, loaded with the first API.

import { messageOf } from '../../util/text';
import { AwsError } from '../account';
import type { Service } from '../service';
import { type Api, apiResources } from './api';
import { Connection } from './connection';
import { acceptConnection } from './handshake';
import { management } from './management';
import { type ApiGatewayDependencies, Session } from './session';

const MAX_FRAME_BYTES = 32 * 1024;

const loadWs = (): typeof import('ws') => require('ws');

/** `connections` holds the open sockets, by connection id. */
export function apigateway(deps: ApiGatewayDependencies, connections: Map<string, Connection>): Service {
  const apis = new Map<string, Api>();
  let closed = false;

  return {
    api: management(deps.access, connections),
    resources: apiResources(deps.endpoint, apis, loadWs),

    upgrade(request, socket, head) {
      const [, apiId = '', stage = ''] = /^\/([^/?]+)\/?([^/?]*)/.exec(request.url ?? '') ?? [];
      const api = apis.get(apiId);
      if (!api) return false;
      const session = new Session(deps, api, stage, request);
      let subprotocol: string | undefined;
      const server = new (loadWs().WebSocketServer)({
        noServer: true,
        maxPayload: MAX_FRAME_BYTES,
        handleProtocols: () => subprotocol ?? false,
        verifyClient: (_client, decide) =>
          void acceptConnection(session).then(
            (chosen) => {
              subprotocol = chosen;
              decide(!closed, 503);
            },
            (error) => {
              const body = JSON.stringify({ message: messageOf(error), connectionId: session.connectionId });
              decide(false, error instanceof AwsError ? error.status : 500, body, {
                'Content-Type': 'application/json',
              });
            },
          ),
      });
      server.handleUpgrade(request, socket, head, (established) => new Connection(session, established, connections));
      return true;
    },

    close() {
      closed = true;
      for (const connection of connections.values()) connection.unregister();
    },
  };
}
