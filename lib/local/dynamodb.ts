// DynamoDB is dynalite, started with the first table. Calls are checked here and then passed on to it.

import { once } from 'node:events';
import { Agent, type IncomingMessage, request, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { AwsError, arnOf, REGION, unsupported } from './account';
import { jsonProtocol } from './http/protocols';
import { KMS_READ_ACTIONS } from './iam/access';
import type { Call, Provider, Service, ServiceContext } from './service';

interface TableProperties {
  readonly TableName?: string;
  readonly KeySchema: readonly { readonly AttributeName: string }[];
  readonly AttributeDefinitions: unknown;
  readonly GlobalSecondaryIndexes?: readonly object[];
  readonly LocalSecondaryIndexes?: readonly object[];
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

const ACTIONS = [
  'GetItem',
  'PutItem',
  'UpdateItem',
  'DeleteItem',
  'Query',
  'Scan',
  'BatchGetItem',
  'BatchWriteItem',
  'DescribeTable',
];
const CODES = { AccessDenied: 'AccessDeniedException', KmsAccessDenied: 'AccessDeniedException' };
/** dynalite wants a signature, and does not verify it. */
const SIGNED = {
  authorization: `AWS4-HMAC-SHA256 Credential=test/20000101/${REGION}/dynamodb/aws4_request, SignedHeaders=host, Signature=0`,
  'x-amz-date': '20000101T000000Z',
  'content-type': 'application/x-amz-json-1.0',
};

async function startDynalite(): Promise<Server> {
  const dynalite: (options: object) => Server = require('dynalite');
  const server = dynalite({ createTableMs: 0, deleteTableMs: 0, updateTableMs: 0 });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

export function dynamodb({ access }: ServiceContext): Service {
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

  function forward(input: Input, { caller, action }: Call): Promise<unknown> {
    for (const name of input.RequestItems ? Object.keys(input.RequestItems) : [String(input.TableName)]) {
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
    return send(action, input);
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
      tables.set(TableName, properties);
      const Arn = arnOf('dynamodb', `table/${TableName}`);
      return {
        ref: TableName,
        attributes: { Arn, StreamArn: `${Arn}/stream/local`, TableId: TableName },
        update(next) {
          if (!isDeepStrictEqual(next.GlobalSecondaryIndexes, properties.GlobalSecondaryIndexes)) {
            throw unsupported("changing a table's indexes");
          }
          tables.set(TableName, next);
        },
        remove: () => tables.delete(TableName) && send('DeleteTable', { TableName }),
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
