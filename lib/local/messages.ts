// The rules that SNS and SQS share: names, attributes, batches, FIFO ids and deduplication.

import { createHash } from 'node:crypto';
import { LIMITS } from '../aws/limits';
import { attributeNameProblem, type MessageAttribute, type MessageAttributes } from '../routes/attributes';
import { quote } from '../util/text';
import { AwsError, awsErrorOf } from './account';
import type { ApiCall, Faults } from './events';

/** A message on its way into a topic or a queue. Binary values are base64. */
export interface Message {
  readonly body: string;
  readonly attributes: MessageAttributes;
  readonly groupId?: string | undefined;
  readonly deduplicationId?: string | undefined;
  readonly traceHeader?: string | undefined;
}

export interface Receipt {
  readonly messageId: string;
  readonly sequenceNumber?: string | undefined;
}

export function checkName(kind: 'queue' | 'topic', name: string, fifo: boolean, code: string): void {
  const max = kind === 'queue' ? 80 : 256;
  if (/^[\w-]+(\.fifo)?$/.test(name) && name.length <= max && name.endsWith('.fifo') === fifo) return;
  const rule = `Use 1 to ${max} letters, digits, hyphens or underscores, ending in .fifo for a FIFO ${kind} only.`;
  throw new AwsError(code, `The ${kind} name ${quote(name)} is invalid. ${rule}`);
}

export function checkAttributes(attributes: MessageAttributes, code: string): void {
  for (const [name, attribute] of Object.entries(attributes)) {
    const problem = attributeNameProblem(name) ?? valueProblem(attribute);
    if (problem) throw new AwsError(code, `The message attribute ${quote(name)} is invalid. ${problem}`);
  }
}

function valueProblem(attribute: MessageAttribute | undefined): string | undefined {
  const { DataType = '', StringValue, BinaryValue } = attribute ?? {};
  if (!/^(String|Number|Binary)(\..+)?$/.test(DataType) || DataType.length > 256) {
    return 'Its type must be String, Number or Binary, with an optional label after a dot.';
  }
  const [value, other] = DataType.startsWith('Binary') ? [BinaryValue, StringValue] : [StringValue, BinaryValue];
  if (typeof value !== 'string' || !value || other) return `It must hold one non-empty value of type ${DataType}.`;
  if (DataType.startsWith('Number') && !isAwsNumber(value)) {
    return 'It must be a number of up to 38 digits, from 1e-128 to below 1e126.';
  }
  return undefined;
}

function isAwsNumber(text: string): boolean {
  const [, whole = '', fraction = '', exponent = '0'] = /^[+-]?(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text) ?? [];
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  if (first < 0) return digits !== '';
  const magnitude = whole.length - first - 1 + Number(exponent);
  return !/[1-9]/.test(digits.slice(first + 38)) && magnitude >= -128 && magnitude < 126;
}

export interface FifoSettings {
  readonly fifo: boolean;
  readonly contentDeduplication: boolean;
}

/** Checks the group and deduplication ids, and gives the deduplication id that counts. */
export function deduplicationIdOf(message: Message, target: FifoSettings, code: string): string | undefined {
  const { groupId, deduplicationId } = message;
  for (const id of [groupId, deduplicationId]) {
    if (id === undefined || /^[!-~]{1,128}$/.test(id)) continue;
    throw new AwsError(code, `The id ${quote(id)} must be 1 to 128 ASCII letters, digits or punctuation marks.`);
  }
  if (!target.fifo) {
    if (deduplicationId === undefined) return undefined;
    throw new AwsError(code, 'MessageDeduplicationId is valid only for FIFO topics and queues.');
  }
  if (groupId === undefined) throw new AwsError(code, 'FIFO topics and queues require MessageGroupId.');
  if (deduplicationId !== undefined) return deduplicationId;
  if (target.contentDeduplication) return createHash('sha256').update(message.body).digest('hex');
  throw new AwsError(code, 'Give a MessageDeduplicationId, or enable ContentBasedDeduplication.');
}

export function sequenceNumber(count: number): string {
  return `1${String(count).padStart(19, '0')}`;
}

const DEDUPLICATION_MS = 5 * 60_000;

/** Remembers ids for five minutes. It keeps two generations of them, so that expiry needs no scan. */
export class Deduplicator {
  private recent = new Map<string, { at: number; receipt: Receipt }>();
  private older: typeof this.recent = new Map();
  private rotatedAt = Date.now();

  /** Runs `accept` unless the message is a repeat, which gets the first one's receipt. */
  once({ groupId, deduplicationId }: Message, perGroup: boolean, accept: () => Receipt): Receipt {
    if (deduplicationId === undefined) return accept();
    const at = Date.now();
    if (at - this.rotatedAt > DEDUPLICATION_MS)
      [this.older, this.recent, this.rotatedAt] = [this.recent, new Map(), at];
    const key = perGroup ? `${groupId} ${deduplicationId}` : deduplicationId;
    const seen = this.recent.get(key) ?? this.older.get(key);
    if (seen && at - seen.at < DEDUPLICATION_MS) return seen.receipt;
    const receipt = accept();
    this.recent.set(key, { at, receipt });
    return receipt;
  }
}

export interface Entry {
  readonly Id?: string | undefined;
}

export function checkBatch<T extends Entry>(entries: T[] | undefined, maxBytes = 0, sizeOf = (_: T) => 0): T[] {
  if (!Array.isArray(entries) || entries.length === 0) throw new AwsError('EmptyBatchRequest', 'The batch is empty.');
  if (entries.length > LIMITS.batchEntries) {
    throw new AwsError('TooManyEntriesInBatchRequest', `A batch holds at most ${LIMITS.batchEntries} entries.`);
  }
  if (entries.some((entry) => !/^[\w-]{1,80}$/.test(entry?.Id ?? ''))) {
    throw new AwsError('InvalidBatchEntryId', 'An entry id is 1 to 80 letters, digits, hyphens or underscores.');
  }
  if (new Set(entries.map((entry) => entry.Id)).size < entries.length) {
    throw new AwsError('BatchEntryIdsNotDistinct', 'Two entries of the batch have the same id.');
  }
  const bytes = entries.reduce((sum, entry) => sum + sizeOf(entry), 0);
  if (bytes <= maxBytes) return entries;
  throw new AwsError('BatchRequestTooLong', `A batch holds at most ${maxBytes} bytes, not ${bytes}.`);
}

export function runBatch<T extends Entry>(
  entries: readonly T[],
  call: ApiCall,
  faults: Faults,
  run: (entry: T) => unknown,
) {
  const Successful: object[] = [];
  const Failed: object[] = [];
  for (const entry of entries) {
    const error = awsErrorOf(() => {
      if (faults.failEntry?.(call, entry)) throw new AwsError('InternalError', 'The entry failed. Try again.', 500);
      Successful.push({ Id: entry.Id, ...(run(entry) ?? {}) });
    });
    if (error) Failed.push({ Id: entry.Id, Code: error.code, Message: error.message, SenderFault: error.status < 500 });
  }
  return { Successful, Failed };
}
