import { ApiGatewayManagementApiClient } from '@aws-sdk/client-apigatewaymanagementapi';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { SQSClient } from '@aws-sdk/client-sqs';
import { createClient } from '../../aws/clients';
import { writeLine } from '../../aws/emf';
import { sqsFor } from '../../client/clients';
import { dynamoDbStore } from '../../client/idempotency/dynamodb-store';
import type { IdempotencyStore } from '../../client/idempotency/store';
import { createPublisher } from '../../client/publish/publisher';
import type { Publisher } from '../../client/publish/types';
import type { RouteTable } from '../../routes/types';
import { messageOf } from '../../util/text';
import { SETTINGS_VARIABLE, type Settings, signallingRoutes } from '../settings';
import { Buffers } from './buffers';
import { Items } from './items';
import { Rate } from './rate';
import { Rooms } from './rooms';
import { Sessions } from './sessions';
import { Sockets } from './sockets';

/** What the functions work with. */
export interface Server {
  readonly settings: Settings;
  readonly routes: RouteTable;
  readonly sessions: Sessions;
  readonly buffers: Buffers;
  readonly rooms: Rooms;
  readonly rate: Rate;
  readonly sockets: Sockets;
  readonly seen: IdempotencyStore;
  readonly publisher: Publisher;
  readonly sqs: SQSClient;
}

export function deployedServer(): Server {
  const settings: Settings = JSON.parse(process.env[SETTINGS_VARIABLE] ?? '');
  const routes = signallingRoutes(settings.types);
  const patient = { maxAttempts: 4, timeoutMillis: 5_000 };
  // One slow socket must not use up the time of a batch. A client asks for what a post did not bring.
  const hasty = { maxAttempts: 2, timeoutMillis: 4_000 };
  const dynamodb = createClient(DynamoDBClient, patient);
  const items = new Items(dynamodb, settings.stateTable);
  const sessions = new Sessions(items, settings.bufferFrames);
  return {
    settings,
    routes,
    sessions,
    buffers: new Buffers(items, sessions, settings.bufferSeconds),
    rooms: new Rooms(items, settings.maxRoomSize),
    rate: new Rate(items, settings),
    sockets: new Sockets(
      createClient(ApiGatewayManagementApiClient, { ...hasty, endpoint: settings.callbackUrl }),
      logError,
    ),
    seen: dynamoDbStore({ tableName: settings.seenTable, dynamodb, keepSeconds: settings.deduplicationSeconds }),
    publisher: createPublisher({ routes, topicArn: settings.topicArn, maxAttempts: 4 }),
    sqs: sqsFor(settings.departuresUrl),
  };
}

/** Never an event or a frame: those hold tokens, and what users say to each other. */
export function logError(what: string, error: unknown): void {
  writeLine(JSON.stringify({ level: 'ERROR', message: `${what}: ${messageOf(error)}` }));
}
