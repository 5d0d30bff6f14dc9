import { RemovalPolicy } from 'aws-cdk-lib';
import {
  AttributeType,
  BillingMode,
  type ITable,
  Table,
  TableEncryption,
  type TableProps,
} from 'aws-cdk-lib/aws-dynamodb';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';

/** Adds `Table`: on demand, keyed by the string `pk`, with items that expire at `expires`. */
export function expiringTable(
  scope: Construct,
  options: Pick<TableProps, 'encryptionKey' | 'removalPolicy'>,
  sortKey?: string,
  tableName?: string,
): Table {
  const { encryptionKey, removalPolicy = RemovalPolicy.RETAIN } = options;
  return new Table(scope, 'Table', {
    tableName,
    partitionKey: { name: 'pk', type: AttributeType.STRING },
    ...(sortKey && { sortKey: { name: sortKey, type: AttributeType.STRING } }),
    billingMode: BillingMode.PAY_PER_REQUEST,
    timeToLiveAttribute: 'expires',
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    ...(encryptionKey && { encryption: TableEncryption.CUSTOMER_MANAGED, encryptionKey }),
    removalPolicy,
  });
}

export function grantItems(table: ITable, grantee: IGrantable, actions: readonly string[]): Grant {
  table.encryptionKey?.grantDecrypt(grantee);
  return table.grant(grantee, ...actions.map((action) => `dynamodb:${action}`));
}
