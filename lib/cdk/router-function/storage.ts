// What the router Lambda needs before it starts. This is a nested stack, as is the verifier's, because a stack that holds
// a router may be full. The two take the place that the log group and the directory would have there.

import {
  Aws,
  Fn,
  Lazy,
  Names,
  NestedStack,
  RemovalPolicy,
  ScopedAws,
  Stack,
  CfnParameter as TemplateParameter,
} from 'aws-cdk-lib';
import { type ITable, Table } from 'aws-cdk-lib/aws-dynamodb';
import { type IRole, Policy } from 'aws-cdk-lib/aws-iam';
import { type ILogGroup, LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import { CfnParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import { directoryNames } from '../../formats/directory';
import { chunks } from '../../util/collections';
import type { QueueDefaults } from '../resources/queues';
import { expiringTable } from '../resources/table';
import { groupOf } from '../targets/groups';
import type { Target } from '../targets/target';
import { directoryEntryOf } from './parameters';

/** Entries of the longest kind stay within the 4 KB of a template's parameter, and the 8 KB of a stored one. */
const ENTRIES = { passed: 4, stored: 12 };

/** Queues and consumers' roles hold this name, so it cannot come from `Storage`, which depends on the queues. */
export function stateTableName(router: Construct): string {
  const anchor = inTopStack(router);
  const top = Stack.of(anchor);
  const suffix = `-SnsRouter-${Names.uniqueResourceName(router, {}).slice(-8)}`;
  // A template can be deployed under several names. But one that another stack refers to cannot, so that needs no export.
  const deployedName = new ScopedAws(anchor).stackName;
  return Lazy.uncachedString({
    produce: ({ scope }) => (Stack.of(inTopStack(scope)) === top ? deployedName : top.stackName) + suffix,
  });
}

/** The construct, or the resource of the outermost nested stack that holds it. */
function inTopStack(construct: Construct): Construct {
  const { nestedStackResource } = Stack.of(construct);
  return nestedStackResource ? inTopStack(nestedStackResource) : construct;
}

/** Its resources have known names, so the router's stack needs none of its outputs, which moto cannot resolve. */
export class RouterStorage extends NestedStack {
  /** As the router's stack refers to them. */
  readonly table: ITable;
  readonly logGroup: ILogGroup;
  private readonly logs: LogGroup;

  constructor(
    scope: Construct,
    tableName: string,
    { encryptionKey, removalPolicy }: QueueDefaults,
    retention = RetentionDays.ONE_MONTH,
  ) {
    super(scope, 'Storage');
    // It holds no message, and the check fills a new one.
    expiringTable(this, { encryptionKey, removalPolicy: RemovalPolicy.DESTROY }, 'sk', tableName);
    const logGroupName = (stackName: string): string => `/sns-router/${stackName}`;
    this.logs = new LogGroup(this, 'Logs', {
      logGroupName: logGroupName(Aws.STACK_NAME),
      retention,
      removalPolicy: removalPolicy ?? RemovalPolicy.RETAIN,
    });

    // The reference is `ARN/NAME/ID` on AWS, and the name alone on moto.
    const reference = this.nestedStackResource?.ref as string;
    const name = Fn.select(1, Fn.split('/', `${reference}/${reference}`));
    this.table = Table.fromTableName(scope, 'StateTable', tableName);
    this.logGroup = LogGroup.fromLogGroupName(scope, 'LogGroup', logGroupName(name));
  }

  allowLogging(role: IRole): void {
    this.logs.grantWrite(new Policy(this, 'Logging', { roles: [role] }));
  }

  /** Gives the names of its parameters. They follow from the plan's, as a list of them could outgrow an environment. */
  addDirectory(planName: string, destinations: ReadonlyMap<string, Target>): string[] {
    const parent = this.nestedStackParent as Stack;
    const members = [...destinations].map(([name, destination]) => {
      const [group, entry] = [groupOf(destination), directoryEntryOf(name, destination)];
      const text = group ? group.passUp(destination, 'Queues', group.toJsonString(entry)) : parent.toJsonString(entry);
      return `${JSON.stringify(name)}:${text}`;
    });
    // A template has 200 parameters, which is too few for one to each URL.
    const passed = chunks(members, ENTRIES.passed).map((some, at) => {
      const parameter = new TemplateParameter(this, `Entries${at}`);
      this.setParameter(`Entries${at}`, some.join(','));
      return parameter.valueAsString;
    });
    const values = chunks(passed, ENTRIES.stored / ENTRIES.passed).map((some) => `{${some.join(',')}}`);
    // A rollback deletes a new parameter with its history, which is how the check learns of a queue that came and went.
    // So the one that the next destinations will go in exists already.
    values.push('{}');
    return directoryNames(planName, values.length).map((name, at) => {
      const description = 'The queues of the destinations.';
      const value = values[at] as string;
      new CfnParameter(this, `Directory${at}`, {
        name,
        value,
        description,
        type: 'String',
        tier: 'Intelligent-Tiering',
      });
      return name;
    });
  }
}
