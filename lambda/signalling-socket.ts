import { deployedServer } from '../lib/signalling/server/server';
import { type SocketHandler, socketHandler } from '../lib/signalling/server/socket-handler';

export const handler: SocketHandler = socketHandler(deployedServer());
