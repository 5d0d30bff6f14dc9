import { quote } from '../../util/text';
import { AwsError, isTrue } from '../account';
import { jsonProtocol } from '../http/protocols';
import type { Policy } from '../iam/policy';
import { attachment, type Provider, type Service } from '../service';
import { findQueue, type QueueAliases, sqsActions } from './actions';
import { Queue, type SqsDependencies } from './queue';
import { ATTRIBUTE_NAMES } from './settings';

interface QueueProperties {
  readonly QueueName?: string;
  readonly RedrivePolicy?: { readonly deadLetterTargetArn?: string };
  readonly Tags?: readonly { Key: string; Value: string }[];
  readonly [attribute: string]: unknown;
}

const PREFIXED = [
  'BatchEntryIdsNotDistinct',
  'BatchRequestTooLong',
  'EmptyBatchRequest',
  'InvalidBatchEntryId',
  'MessageNotInflight',
  'TooManyEntriesInBatchRequest',
  'UnsupportedOperation',
];
const QUERY_CODES = {
  ...Object.fromEntries(PREFIXED.map((code) => [code, `AWS.SimpleQueueService.${code}`])),
  QueueDoesNotExist: 'AWS.SimpleQueueService.NonExistentQueue',
  QueueNameExists: 'QueueAlreadyExists',
  KmsAccessDenied: 'KMS.AccessDeniedException',
};

export function sqs(deps: SqsDependencies, aliases: QueueAliases): Service {
  const queue: Provider<QueueProperties> = {
    replacedOn: ['QueueName', 'FifoQueue'],
    create(properties, context) {
      const target = properties.RedrivePolicy?.deadLetterTargetArn;
      if (target && !deps.queues.has(target))
        throw new AwsError('QueueDoesNotExist', `No deployed template holds the dead-letter queue ${target}.`);
      const name = properties.QueueName ?? context.generateName(75) + (isTrue(properties.FifoQueue) ? '.fifo' : '');
      const created = new Queue(deps, name, { FifoQueue: properties.FifoQueue });
      if (deps.queues.has(created.arn)) throw new Error(`The queue ${quote(name)} already exists.`);
      const update = (next: QueueProperties) => {
        const names = ATTRIBUTE_NAMES.filter((attribute) => attribute !== 'Policy');
        created.configure(Object.fromEntries(names.map((attribute) => [attribute, next[attribute]])));
        created.tags = Object.fromEntries((next.Tags ?? []).map(({ Key, Value }) => [Key, Value]));
      };
      update(properties);
      deps.queues.set(created.arn, created);
      const attributes = { Arn: created.arn, QueueName: name, QueueUrl: created.url };
      return { ref: created.url, attributes, update, remove: () => created.remove() };
    },
  };

  // A queue has one policy: a second resource overwrites the first, and removing either clears it.
  const policy = attachment<{ Queues: string[]; PolicyDocument: Policy }>(({ Queues, PolicyDocument }) => {
    const targets = Queues.map((url) => findQueue(deps, url));
    for (const target of targets) target.configure({ Policy: PolicyDocument });
    return () => {
      for (const target of targets) target.configure({ Policy: '' });
    };
  });

  return {
    api: {
      name: 'sqs',
      protocol: jsonProtocol({ ThrottlingException: 'RequestThrottled' }, QUERY_CODES),
      actions: sqsActions(deps, aliases),
    },
    resources: { 'AWS::SQS::Queue': queue, 'AWS::SQS::QueuePolicy': policy },
    close() {
      for (const each of deps.queues.values()) each.remove();
    },
  };
}
