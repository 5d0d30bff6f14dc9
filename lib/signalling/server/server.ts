import { ApiGatewayManagementApiClient } from '@aws-sdk/client-apigatewaymanagementapi';
import type { SQSClient } from '@aws-sdk/client-sqs';
import { createClient } from '../../aws/clients';
import { createPublisher, dynamoDbStore, type IdempotencyStore, type Publisher } from '../../client';
import { dynamoDbClient, sqsClient } from '../../client/internal';
import type { RouteTable } from '../../routes/types';
import { SETTINGS_VARIABLE, type SignallingSettings, signallingRoutes } from '../settings';
import { Buffers } from './buffers';
import { RateLimiter } from './rate-limiter';
import { Rooms } from './rooms';
import { Sessions } from './sessions';
import { Sockets } from './sockets';
import { StateTable } from './state-table';

/** What the functions work with. */
export interface Server {
  readonly settings: SignallingSettings;
  readonly routes: RouteTable;
  readonly sessions: Sessions;
  readonly buffers: Buffers;
  readonly rooms: Rooms;
  readonly rate: RateLimiter;
  readonly sockets: Sockets;
  readonly idempotency: IdempotencyStore;
  readonly publisher: Publisher;
  readonly sqs: SQSClient;
}

export function deployedServer(): Server {
  const settings: SignallingSettings = JSON.parse(process.env[SETTINGS_VARIABLE] ?? '');
  const routes = signallingRoutes(settings.types);
  // One slow socket must not use up the time of a batch. A client asks for what a post did not bring.
  const socketConfig = { maxAttempts: 2, timeoutMillis: 4_000, endpoint: settings.callbackUrl };
  const dynamodb = dynamoDbClient({ maxAttempts: 4 });
  const table = new StateTable(dynamodb, settings.stateTable);
  const sessions = new Sessions(table, settings.bufferFrames);
  return {
    settings,
    routes,
    sessions,
    buffers: new Buffers(table, sessions, settings.bufferSeconds),
    rooms: new Rooms(table, settings.maxRoomSize),
    rate: new RateLimiter(table, settings),
    sockets: new Sockets(createClient(ApiGatewayManagementApiClient, socketConfig)),
    idempotency: dynamoDbStore({ tableName: settings.seenTable, dynamodb, keepSeconds: settings.deduplicationSeconds }),
    publisher: createPublisher({ routes, topicArn: settings.topicArn, maxAttempts: 4 }),
    sqs: sqsClient({}),
  };
}
