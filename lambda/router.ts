// The router, the verifier and the drift check share this function, and its role.

import type { SQSEvent } from 'aws-lambda';
import { queueKey } from '../lib/aws/addresses';
import { READ_ONLY_QUALIFIER, tableReply } from '../lib/formats/table-reply';
import { routerHandler } from '../lib/router/handler';
import { Instance, type Invocation } from '../lib/router/instance';
import type { Verifier } from '../lib/verifier';

type Request = SQSEvent | { readonly scheduled: true } | { readonly describe: true };

const instance = new Instance(__dirname);
const route = routerHandler(instance);
const holdQueue = queueKey(instance.variable('holdQueue'));
let loaded: Verifier | undefined;

function verifier(): Verifier {
  loaded ??= (require('../lib/verifier') as typeof import('../lib/verifier')).verifierOf(instance);
  return loaded;
}

export async function handler(request: Request, invocation?: Invocation): Promise<unknown> {
  if ('describe' in request) return tableReply(instance.settings);
  if (invocation?.invokedFunctionArn?.endsWith(`:${READ_ONLY_QUALIFIER}`))
    throw new Error(`Invoked as ${READ_ONLY_QUALIFIER}, the router only describes its table. Leave out the qualifier.`);
  if ('scheduled' in request) return verifier().check();
  const held = queueKey(request.Records[0]?.eventSourceARN ?? '') === holdQueue;
  return (held ? verifier().verify : route)(request, invocation);
}
