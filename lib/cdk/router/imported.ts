import type { IKey } from 'aws-cdk-lib/aws-kms';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import { extendConsumeGrants } from '../access/handler-errors';
import { type KnownProps, warnOfUnknownProps } from '../checks/known-props';
import { checkName, fail } from '../checks/refusals';
import { ContentRouterBase } from './base';

export interface ContentRouterAttributes {
  readonly topicArn: string;

  /**
   * The `Router` dimension of its metrics.
   * @default - the metrics are not available
   */
  readonly routerName?: string;

  /**
   * The ARNs of its queues, by destination.
   * @default - no queue is available
   */
  readonly queueArns?: Readonly<Record<string, string>>;

  /** @default - the unmatched queue is not available */
  readonly unmatchedQueueArn?: string;

  /**
   * The `stateTable` of its manifest, where consumers record their handlers' errors.
   * @default - a grant to consume does not cover that, and `trace` shows no error
   */
  readonly stateTableName?: string;

  /**
   * The router's `encryptionKey`. Without it, grants leave the key out, and calls are denied.
   * @default - the router has none
   */
  readonly encryptionKey?: IKey;
}

const ATTRIBUTES = {
  topicArn: true,
  routerName: true,
  queueArns: { '*': true },
  unmatchedQueueArn: true,
  stateTableName: true,
  encryptionKey: true,
} as const satisfies Record<keyof KnownProps<ContentRouterAttributes>, unknown>;

export class ImportedRouter extends ContentRouterBase {
  readonly topic: ITopic;
  private readonly queues: ReadonlyMap<string, IQueue>;
  private readonly unmatched: IQueue | undefined;

  constructor(
    scope: Construct,
    id: string,
    private readonly attributes: ContentRouterAttributes,
  ) {
    super(scope, id);
    warnOfUnknownProps(this, attributes, ATTRIBUTES);
    const { topicArn = this.missing('topicArn'), queueArns = {}, unmatchedQueueArn, encryptionKey } = attributes;
    checkName(this, 'routerName', attributes.routerName);
    const keyArn = encryptionKey?.keyArn;
    const queue = (id: string, queueArn: string): IQueue => Queue.fromQueueAttributes(this, id, { queueArn, keyArn });
    this.topic = Topic.fromTopicAttributes(this, 'Topic', { topicArn, keyArn });
    this.queues = new Map(Object.entries(queueArns).map(([name, arn]) => [name, queue(`To-${name}`, arn)]));
    if (attributes.stateTableName) extendConsumeGrants(this.queues, attributes.stateTableName);
    this.unmatched = unmatchedQueueArn === undefined ? undefined : queue('Unmatched', unmatchedQueueArn);
  }

  get routerName(): string {
    return this.attributes.routerName ?? this.missing('routerName');
  }

  get unmatchedQueue(): IQueue {
    return this.unmatched ?? this.missing('unmatchedQueueArn');
  }

  queue(name: string): IQueue {
    const names = [...this.queues.keys()];
    return this.queues.get(name) ?? fail(this, `queueArns has no ${quote(name)}. ${suggestion(name, names)}`);
  }

  private missing(attribute: keyof ContentRouterAttributes): never {
    fail(this, `The router was imported without ${attribute}. Add it to the attributes.`);
  }
}
