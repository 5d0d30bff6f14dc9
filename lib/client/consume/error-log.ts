// Records why each message failed, for `trace` and `peek`. It is best effort: nothing here throws or is reported, and
// what does not fit its bounds is left out.

import type { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { ListQueueTagsCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { createClient } from '../../aws/clients';
import { conditional, expressionNames } from '../../aws/conditional-write';
import {
  BEST_EFFORT_HEADER,
  ERRORS_TAG,
  type ErrorLocation,
  errorItem,
  type HandlerError,
  readErrorsTag,
  shortMessage,
} from '../../formats/handler-error';
import { backoffMillis } from '../../util/backoff';
import { messageOf } from '../../util/text';
import { withDeadline } from '../deadline';
import type { ConsumeError } from '../errors';
import type { DecodedMessage } from './message';

interface Table extends ErrorLocation {
  readonly dynamodb: DynamoDBClient;
  readonly PutItem: typeof PutItemCommand;
}

interface HttpRequest {
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly headers: Record<string, string>;
}

/** For one call, and for the wait of a consumer that stops or of an invocation that ends. */
const WAIT_MILLIS = 2_000;
const RATE = { perSecond: 10, burst: 500 };
/** Few, as they share the sockets of the consumer's SQS client. */
const WRITERS = 4;
const UNLESS_OLDER = 'attribute_not_exists(pk) OR #receiveCount <= :receiveCount';
const AWS_HOST = /\.(amazonaws\.com(\.cn)?|api\.aws)$/;

export class ErrorLog {
  /** By SQS's message id. */
  private readonly pending = new Map<string, HandlerError>();
  private writing: Promise<void> | undefined;
  private table: Table | undefined;
  /** The time up to which the rate's allowance is used. */
  private spentUntil = 0;
  private pausedUntil = 0;
  private failures = 0;

  constructor(
    private readonly sqs: SQSClient,
    private readonly queueUrl: string,
  ) {}

  record({ sqsId, metadata: { receiveCount } }: DecodedMessage, error: ConsumeError): void {
    const now = Date.now();
    const spentUntil = Math.max(this.spentUntil, now - (RATE.burst * 1000) / RATE.perSecond) + 1000 / RATE.perSecond;
    if (now < this.pausedUntil || spentUntil > now || this.pending.size >= RATE.burst) return;
    this.spentUntil = spentUntil;
    const message = shortMessage(textOf(error));
    this.pending.set(sqsId, { code: error.code, message, at: new Date(now).toISOString(), receiveCount });
    this.writing ??= this.writeAll();
  }

  /** Resolves once all is written or given up, or after this long. */
  async settled(millis: number, signal?: AbortSignal): Promise<void> {
    const { writing } = this;
    if (writing) await withDeadline(Math.max(0, Math.min(millis, WAIT_MILLIS)), () => writing, signal).catch(() => {});
  }

  private async writeAll(): Promise<void> {
    try {
      const table = this.table ?? (await findTable(this.sqs, this.queueUrl));
      this.table = table;
      while (this.pending.size > 0) {
        const some = [...this.pending].slice(0, WRITERS);
        for (const [sqsId] of some) this.pending.delete(sqsId);
        await Promise.all(some.map(([sqsId, error]) => write(table, sqsId, error)));
      }
      this.failures = 0;
    } catch {
      // A deploy may bring the grant or another tag, so the tag is read again after the pause.
      this.table = undefined;
      this.pending.clear();
      this.pausedUntil = Date.now() + backoffMillis(++this.failures, 10_000, 900_000, 4);
    }
    this.writing = undefined;
  }
}

/** What the user's code threw needs no queue or id before it. */
function textOf({ code, cause, message }: ConsumeError): string {
  if (code !== 'handler' || cause === undefined) return message;
  const { name } = Object(cause);
  return typeof name === 'string' && name !== 'Error' ? `${name}: ${messageOf(cause)}` : messageOf(cause);
}

/** DynamoDB is called where the request to SQS really went, which an option, a variable or the queue's URL can decide. */
async function findTable(sqs: SQSClient, QueueUrl: string): Promise<Table> {
  let sent: HttpRequest | undefined;
  const command = new ListQueueTagsCommand({ QueueUrl });
  command.middlewareStack.add(
    (next) => (call) => {
      sent = bestEffort(call.request);
      return next(call);
    },
    { step: 'build', priority: 'low' },
  );
  const { Tags } = await withDeadline(WAIT_MILLIS, (http) => sqs.send(command, http));
  const location = readErrorsTag(Tags?.[ERRORS_TAG]);
  if (!location || !sent) throw new Error('The queue names no table.');

  const { protocol, hostname, port, path } = sent;
  const endpoint = AWS_HOST.test(hostname) ? undefined : `${protocol}//${hostname}${port ? `:${port}` : ''}${path}`;
  const { region, credentials, requestHandler, useFipsEndpoint, useDualstackEndpoint, defaultsMode } = sqs.config;
  const shared: object = { region, credentials, useFipsEndpoint, useDualstackEndpoint, defaultsMode };
  // A consumer with no store needs it only once a handler fails.
  const sdk = await import('@aws-sdk/client-dynamodb');
  const dynamodb = createClient(sdk.DynamoDBClient, {
    ...shared,
    endpoint,
    maxAttempts: 2,
    timeoutMillis: WAIT_MILLIS,
  });
  // It may be what sends the calls elsewhere, as a proxy's does.
  dynamodb.config.requestHandler = requestHandler;
  dynamodb.middlewareStack.add((next) => (call) => next({ ...call, request: bestEffort(call.request) }), {
    step: 'build',
  });
  return { ...location, dynamodb, PutItem: sdk.PutItemCommand };
}

function bestEffort(request: unknown): HttpRequest {
  (request as HttpRequest).headers[BEST_EFFORT_HEADER] = '1';
  return request as HttpRequest;
}

/** Another consumer's write of a later receive may have come first. */
async function write(
  { dynamodb, PutItem, tableName, destination }: Table,
  sqsId: string,
  error: HandlerError,
): Promise<void> {
  const Item = errorItem(destination, sqsId, error);
  const command = new PutItem({
    TableName: tableName,
    Item,
    ConditionExpression: UNLESS_OLDER,
    ExpressionAttributeNames: expressionNames(UNLESS_OLDER),
    ExpressionAttributeValues: { ':receiveCount': Item.receiveCount },
  });
  await conditional(withDeadline(WAIT_MILLIS, (http) => dynamodb.send(command, http)));
}
