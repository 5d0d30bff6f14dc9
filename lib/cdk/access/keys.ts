// What it takes to use the KMS key of a queue or a topic.

import type { IKey } from 'aws-cdk-lib/aws-kms';

/** What a caller needs of a key to send to a queue or topic that it encrypts. */
export const SEND_KEY_ACTIONS = ['kms:Decrypt', 'kms:GenerateDataKey'];

export function isAwsManaged(key: IKey | undefined): boolean {
  return key?.keyArn.includes('alias/aws/') ?? false;
}
