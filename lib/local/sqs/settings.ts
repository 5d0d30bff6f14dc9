// A queue's attributes: their defaults, and what SQS accepts.

import { LIMITS } from '../../aws/limits';
import { isObject } from '../../util/json';
import { quote } from '../../util/text';
import { AwsError, integerIn, isTrue, parseJsonInput } from '../account';
import type { Policy } from '../iam/policy';

export const MAX_VISIBILITY_SECONDS = 43_200;
const INVALID = 'InvalidAttributeValue';
const POLICY = { bytes: 8192, statements: 20 };

const RANGES = new Map<string, readonly [min: number, max: number, initial?: number]>([
  ['DelaySeconds', [0, 900, 0]],
  ['MaximumMessageSize', [1024, LIMITS.queueBytes, LIMITS.queueBytes]],
  ['MessageRetentionPeriod', [60, 1_209_600, 345_600]],
  ['ReceiveMessageWaitTimeSeconds', [0, 20, 0]],
  ['VisibilityTimeout', [0, MAX_VISIBILITY_SECONDS, 30]],
  ['KmsDataKeyReusePeriodSeconds', [60, 86_400]],
]);
const FIFO_ONLY = ['FifoQueue', 'ContentBasedDeduplication', 'DeduplicationScope', 'FifoThroughputLimit'];
const OTHERS = ['Policy', 'RedrivePolicy', 'RedriveAllowPolicy', 'KmsMasterKeyId', 'SqsManagedSseEnabled'];
export const ATTRIBUTE_NAMES = [...RANGES.keys(), ...FIFO_ONLY, ...OTHERS];

export interface QueueSettings {
  readonly attributes: Readonly<Record<string, string>>;
  readonly policy?: Policy | undefined;
  readonly redrive?: { readonly deadLetterTargetArn: string; readonly maxReceiveCount: number } | undefined;
}

/** An empty value puts an attribute back to its default. */
export function settingsFrom(given: Readonly<Record<string, unknown>>, fifo: boolean): QueueSettings {
  const attributes: Record<string, string> = {};
  for (const [name, [, , initial]] of RANGES) if (initial !== undefined) attributes[name] = String(initial);
  for (const [name, value] of Object.entries(given)) {
    if (value === '' || value === undefined || (name === 'FifoQueue' && !isTrue(value))) continue;
    if (!ATTRIBUTE_NAMES.includes(name) || (!fifo && FIFO_ONLY.includes(name))) {
      throw new AwsError('InvalidAttributeName', `Unknown Attribute ${quote(name)}.`);
    }
    const range = RANGES.get(name);
    if (range) integerIn(name, value, range[0], range[1], INVALID);
    attributes[name] = isObject(value) ? JSON.stringify(value) : String(value);
  }
  const policy = parseJsonInput<QueueSettings['policy']>('Policy', attributes.Policy, INVALID);
  const statements = [policy?.Statement].flat().length;
  if (Buffer.byteLength(attributes.Policy ?? '') > POLICY.bytes || statements > POLICY.statements) {
    throw new AwsError('OverLimit', `A queue policy holds ${POLICY.bytes} bytes and ${POLICY.statements} statements.`);
  }
  const redrive = parseJsonInput<QueueSettings['redrive']>('RedrivePolicy', attributes.RedrivePolicy, INVALID);
  if (redrive) integerIn('maxReceiveCount', redrive.maxReceiveCount, 1, 1000, INVALID);
  return { attributes, policy, redrive };
}
