// The retired queues of a running router that hold messages, or may.

import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { readVersionedDirectory } from '../../aws/parameters';
import { StateTable } from '../../aws/state-table';
import type { Manifest } from '../../formats/directory';
import { type RetiredReading, readRetired } from '../../verifier/check/retired';
import type { Aws } from '../connection/aws';

export async function occupiedRetiredQueues(aws: Aws, manifest: Manifest): Promise<RetiredReading[]> {
  const { inventory } = await new StateTable(aws.client('dynamodb', DynamoDBClient), manifest.stateTable).read([
    'inventory',
  ]);
  const directory = await readVersionedDirectory(aws.ssm, manifest.directory);
  const { readings } = await readRetired(aws, inventory?.body, manifest, directory);
  return readings.filter(({ waiting }) => waiting !== 0);
}
