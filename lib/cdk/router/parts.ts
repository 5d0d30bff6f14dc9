import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { QueueTarget } from '../targets/queue-target';
import type { Target } from '../targets/target';
import type { Archive } from './archive';

/** A router once it is built: what its alarms, its dashboard, its outputs and an operator's grants go by. */
export interface RouterParts {
  readonly routerName: string;
  readonly topic: ITopic;
  readonly safetyNet: boolean;
  readonly destinations: ReadonlyMap<string, Target>;
  readonly fallback: QueueTarget;
  readonly unmatchedQueue: IQueue;
  readonly holdQueue: IQueue;
  readonly lambda: IFunction;
  /** The nested stack, which has room for alarms. */
  readonly verifier: Construct;
  readonly stateTable: ITable;
  /** The name of the plan parameter. */
  readonly plan: string;
  /** The names of the directory's parameters. */
  readonly directory: readonly string[];
  readonly encryptionKey: IKey | undefined;
  readonly archive: Archive | undefined;
  readonly claimsPath: string | undefined;
  /** A repair may send to queues that the stack does not know: those of claims, and of other subscribers. */
  readonly servesOthers: boolean;
}
