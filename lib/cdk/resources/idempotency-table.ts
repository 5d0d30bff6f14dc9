import type { RemovalPolicy } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Construct } from 'constructs';
import { type KnownProps, warnOfUnknownProps } from '../checks/known-props';
import { expiringTable, grantItems } from './table';

export interface IdempotencyTableProps {
  /**
   * A customer-managed key for the table.
   * @default - DynamoDB's own key
   */
  readonly encryptionKey?: IKey | undefined;

  /** @default RemovalPolicy.RETAIN */
  readonly removalPolicy?: RemovalPolicy | undefined;
}

const KNOWN_PROPS = {
  encryptionKey: true,
  removalPolicy: true,
} as const satisfies KnownProps<IdempotencyTableProps>;

/** The table of a `dynamoDbStore`. Consumers of any number of queues can share one. */
export class IdempotencyTable extends Construct {
  readonly table: ITable;
  /** What `dynamoDbStore` takes as `tableName`. */
  readonly tableName: string;

  constructor(scope: Construct, id: string, props: IdempotencyTableProps = {}) {
    super(scope, id);
    warnOfUnknownProps(this, props, KNOWN_PROPS);
    this.table = expiringTable(this, props);
    this.tableName = this.table.tableName;
  }

  /** All that a consumer's store needs. */
  grantReadWrite(grantee: IGrantable): Grant {
    return grantItems(this.table, grantee, ['GetItem', 'PutItem', 'DeleteItem']);
  }
}
