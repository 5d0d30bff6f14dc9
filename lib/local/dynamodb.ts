// DynamoDB is dynalite, started with the first table. Calls are checked here and then passed on to it.

import { once } from 'node:events';
import { Agent, type IncomingMessage, request, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { mapConcurrently } from '../util/concurrency';
import { AwsError, arnOf, REGION, unsupported } from './account';
import { jsonProtocol } from './http/protocols';
import { KMS_READ_ACTIONS } from './iam/access';
import { attached, type Call, type Provider, type Service, type ServiceContext } from './service';

interface TableProperties {
  readonly TableName?: string;
  readonly KeySchema: readonly { readonly AttributeName: string }[];
  readonly AttributeDefinitions: unknown;
  readonly GlobalSecondaryIndexes?: readonly object[];
  readonly LocalSecondaryIndexes?: readonly object[];
  readonly KinesisStreamSpecification?: unknown;
  readonly SSESpecification?: { readonly KMSMasterKeyId?: string };
}

interface Input {
  readonly TableName?: string;
  readonly IndexName?: string;
  readonly RequestItems?: object;
  readonly Item?: Item;
  readonly Key?: Item;
}

type Item = Readonly<Record<string, Readonly<Record<string, string>>>>;

const WRITES = ['PutItem', 'UpdateItem', 'DeleteItem', 'BatchWriteItem'];
const ACTIONS = [...WRITES, 'GetItem', 'Query', 'Scan', 'BatchGetItem', 'DescribeTable'];
const CODES = { AccessDenied: 'AccessDeniedException', KmsAccessDenied: 'AccessDeniedException' };
/** dynalite wants a signature, and does not verify it. */
const SIGNED = {
  authorization: `AWS4-HMAC-SHA256 Credential=test/20000101/${REGION}/dynamodb/aws4_request, SignedHeaders=host, Signature=0`,
  'x-amz-date': '20000101T000000Z',
  'content-type': 'application/x-amz-json-1.0',
};

function streamArnOf(table: string): string {
  return arnOf('dynamodb', `table/${table}/stream/local`);
}

async function startDynalite(): Promise<Server> {
  const dynalite: (options: object) => Server = require('dynalite');
  const server = dynalite({ createTableMs: 0, deleteTableMs: 0, updateTableMs: 0 });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

export function dynamodb({
  access,
  skippedReaders,
}: ServiceContext): Service & { clear(kept: readonly unknown[]): Promise<void> } {
  const tables = new Map<string, TableProperties>();
  const agent = new Agent({ keepAlive: true });
  let started: Promise<Server> | undefined;
  const running = new Set<Promise<unknown>>();

  function send<Output>(action: string, input: object): Promise<Output> {
    const call = post<Output>(action, input).finally(() => running.delete(call));
    running.add(call);
    return call;
  }

  async function post<Output>(action: string, input: object): Promise<Output> {
    if (!started)
      throw new AwsError(
        'ResourceNotFoundException',
        'No deployed template holds a table. Add an IdempotencyTable to the stack, or use memoryStore().',
      );
    const { port } = (await started).address() as AddressInfo;
    const headers = { ...SIGNED, 'x-amz-target': `DynamoDB_20120810.${action}` };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request({ host: '127.0.0.1', port, method: 'POST', agent, headers }, resolve)
        .on('error', reject)
        .end(JSON.stringify(input));
    });
    const output = await json(response);
    if (response.statusCode === 200) return output as Output;
    const { __type = '', message, Message } = output as Record<string, string | undefined>;
    throw new AwsError(__type.replace(/^.*#/, ''), message ?? Message ?? '', response.statusCode);
  }

  async function forward(input: Input, { caller, action }: Call): Promise<unknown> {
    const names = input.RequestItems ? Object.keys(input.RequestItems) : [String(input.TableName)];
    for (const name of names) {
      const arn = arnOf('dynamodb', `table/${name}${input.IndexName ? `/index/${input.IndexName}` : ''}`);
      const keyId = tables.get(name)?.SSESpecification?.KMSMasterKeyId;
      const partition = (input.Item ?? input.Key)?.[tables.get(name)?.KeySchema[0]?.AttributeName ?? ''];
      const conditionKeys = { 'dynamodb:leadingkeys': Object.values(partition ?? {})[0] };
      access.check(
        caller,
        `dynamodb:${action}`,
        { arn, keyId, conditionKeys },
        action === 'DescribeTable' ? [] : KMS_READ_ACTIONS,
      );
    }
    const output = await send(action, input);
    if (WRITES.includes(action))
      for (const name of names) skippedReaders.report(streamArnOf(name), `A change to the table ${name}`);
    return output;
  }

  async function clear(TableName: string, { KeySchema }: TableProperties): Promise<void> {
    for (;;) {
      const { Items } = await send<{ Items: Item[] }>('Scan', { TableName });
      if (Items.length === 0) return;
      await mapConcurrently(Items, 8, (item) => {
        const Key = Object.fromEntries(KeySchema.map(({ AttributeName }) => [AttributeName, item[AttributeName]]));
        return send('DeleteItem', { TableName, Key });
      });
    }
  }

  const table: Provider<TableProperties> = {
    replacedOn: ['TableName', 'KeySchema', 'LocalSecondaryIndexes'],
    async create(properties, context) {
      started ??= startDynalite();
      const TableName = properties.TableName ?? context.generateName(255);
      const { KeySchema, AttributeDefinitions, LocalSecondaryIndexes } = properties;
      const GlobalSecondaryIndexes = properties.GlobalSecondaryIndexes?.map((index) => ({
        ...index,
        ProvisionedThroughput: undefined,
      }));
      const schema = { KeySchema, AttributeDefinitions, LocalSecondaryIndexes, GlobalSecondaryIndexes };
      await send('CreateTable', { TableName, BillingMode: 'PAY_PER_REQUEST', ...schema });
      const describe = () => send<{ Table: { TableStatus: string } }>('DescribeTable', { TableName });
      while ((await describe()).Table.TableStatus !== 'ACTIVE') await sleep(5);
      const registered = attached(properties, (current) => {
        tables.set(TableName, current);
        if (!current.KinesisStreamSpecification) return () => {};
        return skippedReaders.add(streamArnOf(TableName), 'its Kinesis stream, which does not run here.');
      });
      const Arn = arnOf('dynamodb', `table/${TableName}`);
      return {
        ref: TableName,
        attributes: { Arn, StreamArn: streamArnOf(TableName), TableId: TableName },
        update(next) {
          if (!isDeepStrictEqual(next.GlobalSecondaryIndexes, properties.GlobalSecondaryIndexes)) {
            throw unsupported("changing a table's indexes");
          }
          registered.update(next);
        },
        remove() {
          registered.remove();
          return tables.delete(TableName) && send('DeleteTable', { TableName });
        },
      };
    },
  };

  return {
    api: {
      name: 'dynamodb',
      protocol: jsonProtocol(CODES),
      actions: Object.fromEntries(ACTIONS.map((action) => [action, forward])),
    },
    resources: { 'AWS::DynamoDB::Table': table, 'AWS::DynamoDB::GlobalTable': table },
    async clear(kept) {
      for (const [name, properties] of tables) if (!kept.includes(name)) await clear(name, properties);
    },
    async close() {
      const server = await started?.catch(() => undefined);
      started = undefined;
      // dynalite throws, outside any promise, where its database closes under a call.
      await Promise.allSettled(running);
      agent.destroy();
      server?.closeAllConnections();
      if (server) await new Promise((resolve) => server.close(resolve));
    },
  };
}
