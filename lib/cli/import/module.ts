// An imported table as a TypeScript module, with the `destinations` prop for the queues that it came from.

import { createHash } from 'node:crypto';
import { parseArn } from '../../analysis/audit/arns';
import type { ImportedTable } from '../../analysis/import/import';
import { Code, literal } from '../terminal/literal';

/** A router's 200 destinations then come to about 25 in each, and a group holds 50. */
const GROUPS = 8;

const WARNING = `/**
 * The \`destinations\` prop of ContentRouter: the existing queues, each with the form of message that it gets today.
 * Call it as destinations(stack, Queue). A table's file may import only types from the CDK, so Queue is passed in.
 *
 * SNS allows a queue one subscription to a topic, so pass this only once the old subscriptions are gone. Until then,
 * let the router make new queues. \`sns-router diff cdk.out --stack NAME\` checks a deploy, and the steps are here:
 * node_modules/sns-router/docs/changing-rules.md#taking-over-a-consumers-subscription
 *
 * The CDK cannot change a queue that it knows only by its ARN. Its policy must go on admitting the topic, and in
 * another account it must admit the router Lambda too. For an encrypted queue, use fromQueueAttributes with keyArn.`;
const GROUP_WARNING = ` *
 * Never change the group of a deployed destination. A new one may join any group that has fewer than 50.`;

export function importedModule({ definition, destinations }: ImportedTable, grouped: boolean): string[] {
  const table = ['', `export default defineRoutes(${literal(definition, 'ts', '', 30)});`];
  const routesImport = "import { defineRoutes } from 'sns-router';";
  if (destinations.size === 0) return [routesImport, ...table].join('\n').split('\n');

  // What only a deploy would show, the caller gives.
  const given: Record<string, unknown> = Object.create(null);
  const options = [...destinations].map(([name, { endpoint = '', rawDelivery }]) => {
    const arn = arnExpression(endpoint);
    const parameter = (prop: string): Code => new Code(`given[${literal(name)}].${prop}`);
    if (!arn || rawDelivery === undefined) {
      given[name] = {
        queue: arn ? undefined : new Code('sqs.IQueue'),
        rawMessageDelivery: rawDelivery === undefined ? new Code('boolean') : undefined,
      };
    }
    const queue = arn ? new Code(`queue(${literal(name)}, ${arn})`) : parameter('queue');
    const rawMessageDelivery = rawDelivery ?? parameter('rawMessageDelivery');
    return [name, { queue, rawMessageDelivery, group: grouped ? groupOf(name) : undefined }];
  });
  const givenType = Object.keys(given).length > 0 && literal(given, 'ts', '  ', 7);
  const lines = [
    "import type { Stack } from 'aws-cdk-lib';",
    "import type * as sqs from 'aws-cdk-lib/aws-sqs';",
    routesImport,
    "import type { DestinationOptions } from 'sns-router/cdk';",
    ...table,
    '',
    WARNING,
    grouped && GROUP_WARNING,
    ' */',
    'export function destinations(',
    '  stack: Stack,',
    '  Queue: typeof sqs.Queue,',
    givenType && `  given: ${givenType},`,
    '): Record<string, DestinationOptions> {',
    "  const queue = (name: string, arn: string) => Queue.fromQueueArn(stack, 'Queue-' + name, arn);",
    `  return ${literal(Object.fromEntries(options), 'ts', '  ', 8)};`,
    '}',
  ];
  return lines.flatMap((line) => (line === false ? [] : line.split('\n')));
}

/** It depends on the name alone, so importing again after other subscriptions have come moves no destination. */
function groupOf(name: string): string {
  return `imported-${(createHash('sha256').update(name).digest().readUInt8() % GROUPS) + 1}`;
}

/** `undefined` where more of the ARN is unknown than the stack's own partition, region and account. */
function arnExpression(endpoint: string): string | undefined {
  const arn = parseArn(endpoint);
  if (arn?.service !== 'sqs') return undefined;
  if (!endpoint.includes('${')) return literal(endpoint);
  const region = /^\$\{AWS::Region\}$/.test(arn.region) ? undefined : arn.region;
  const account = /^\$\{AWS::AccountId\}$/.test(arn.account) ? undefined : arn.account;
  if ([region, account, arn.name].some((part) => part?.includes('${'))) return undefined;
  return `stack.formatArn(${literal({ service: 'sqs', region, account, resource: arn.name }, 'ts', '    ')})`;
}
