import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { type KnownProps, warnOfUnknownProps } from '../checks/known-props';
import { expiringTable, grantItems, type TableOptions } from './table';

export interface IdempotencyTableProps extends TableOptions {}

const KNOWN_PROPS = {
  encryptionKey: true,
  removalPolicy: true,
} as const satisfies KnownProps<IdempotencyTableProps>;

/** The table of a `dynamoDbStore`. Consumers of any number of queues can share one. */
export class IdempotencyTable extends Construct {
  readonly table: ITable;
  readonly tableName: string;

  constructor(scope: Construct, id: string, props: IdempotencyTableProps = {}) {
    super(scope, id);
    warnOfUnknownProps(this, props, KNOWN_PROPS);
    this.table = expiringTable(this, props);
    this.tableName = this.table.tableName;
  }

  grantReadWrite(grantee: IGrantable): Grant {
    return grantItems(this.table, grantee, ['GetItem', 'PutItem', 'DeleteItem']);
  }
}
