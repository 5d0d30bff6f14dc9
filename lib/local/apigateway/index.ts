// API Gateway's WebSocket APIs. The sockets are `ws`, loaded with the first API.

import type { WebSocketServer } from 'ws';
import { messageOf } from '../../util/text';
import { AwsError } from '../account';
import type { Cloud } from '../cloud';
import type { Service } from '../service';
import { type Api, apiResources } from './api';
import { Connection } from './connection';
import { admit } from './handshake';
import { management } from './management';
import { Session } from './session';

const MAX_FRAME_BYTES = 32 * 1024;

function loadServer(): typeof WebSocketServer {
  try {
    return require('ws').WebSocketServer;
  } catch (cause) {
    throw new Error('Running a WebSocket API locally needs ws: npm install --save-dev ws', { cause });
  }
}

export function apigateway(cloud: Cloud): Service {
  const apis = new Map<string, Api>();
  let closed = false;

  return {
    api: management(cloud),
    resources: apiResources(cloud, apis, loadServer),

    upgrade(request, socket, head) {
      const [, apiId = '', stage = ''] = /^\/([^/?]+)\/?([^/?]*)/.exec(request.url ?? '') ?? [];
      const api = apis.get(apiId);
      if (!api) return false;
      const session = new Session(cloud, api, stage, request);
      let subprotocol: string | undefined;
      const server = new (loadServer())({
        noServer: true,
        maxPayload: MAX_FRAME_BYTES,
        handleProtocols: () => subprotocol ?? false,
        verifyClient: (_client, decide) =>
          void admit(session).then(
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
      server.handleUpgrade(request, socket, head, (established) => new Connection(session, established));
      return true;
    },

    close() {
      closed = true;
      for (const connection of cloud.sockets.values()) connection.forget();
    },
  };
}
