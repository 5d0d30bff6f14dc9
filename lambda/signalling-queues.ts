import { type QueueHandler, queueHandler } from '../lib/signalling/server/queue-handler';
import { deployedServer } from '../lib/signalling/server/server';

export const handler: QueueHandler = queueHandler(deployedServer());
