import { ArnFormat, CfnOutput, Duration, Names, type RemovalPolicy, Stack } from 'aws-cdk-lib';
import type { Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { type PoolAddress, PREFIX_VARIABLE } from '../../formats/pool-address';
import { SERVICE } from '../../formats/worker-messages';
import { defineRoutes } from '../../routes/define';
import { quote } from '../../util/text';
import type { PoolMetric } from '../../workers/pool';
import { SEND_KEY_ACTIONS } from '../access/keys';
import { type KnownProps, warnOfUnknownProps } from '../checks/known-props';
import { checkName, fail } from '../checks/refusals';
import { countMetric } from '../monitoring/metrics';
import { bundledFunction } from '../resources/bundled-function';
import { IdempotencyTable } from '../resources/idempotency-table';
import { acknowledge } from '../resources/nag';
import { ContentRouter } from '../router/content-router';

export interface WorkerPoolProps {
  /** The names of the services. Each gets a queue. */
  readonly services: readonly string[];

  /**
   * The `Pool` dimension of the pool's metrics, and the `Router` dimension of its router's.
   * @default - the construct's path
   */
  readonly poolName?: string;

  /**
   * How often workers take a request without answering it before it moves to the dead-letter queue, from 1 to 1000.
   * @default 5
   */
  readonly maxReceiveCount?: number;

  /**
   * A customer-managed key for the topic, the queues, the reply queues and the tables.
   * @default - the topic is not encrypted, and SQS and DynamoDB use their own keys
   */
  readonly encryptionKey?: IKey;

  /**
   * For the pool's queues, its log groups and its table of replies.
   * @default RemovalPolicy.RETAIN
   */
  readonly removalPolicy?: RemovalPolicy;

  /**
   * A standard topic that every alarm notifies.
   * @default - alarms notify nobody, and synth warns
   */
  readonly alarmTopic?: ITopic;
}

const KNOWN_PROPS = {
  services: true,
  poolName: true,
  maxReceiveCount: true,
  encryptionKey: true,
  removalPolicy: true,
  alarmTopic: true,
} as const satisfies KnownProps<WorkerPoolProps>;

const REQUESTER_ACTIONS = [
  'CreateQueue',
  'TagQueue',
  'DeleteQueue',
  'ReceiveMessage',
  'DeleteMessage',
  'ChangeMessageVisibility',
];

/** Request and reply, with a queue for each service and no broker. The workers are yours to run. */
export class WorkerPool extends Construct {
  /** What `createRequester` and `createWorker` take as `pool`. */
  readonly address: string;
  readonly router: ContentRouter;
  private readonly replies: IdempotencyTable;
  private readonly poolName: string;
  private readonly replyPrefix: string;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: WorkerPoolProps,
  ) {
    super(scope, id);
    warnOfUnknownProps(this, props, KNOWN_PROPS);
    const { services, maxReceiveCount, encryptionKey, removalPolicy, alarmTopic } = props;
    if (!Array.isArray(services) || services.length === 0) {
      fail(this, `services is ${quote(services)}. Give a list of one or more names.`);
    }
    this.poolName = props.poolName ?? this.node.path;
    checkName(this, 'poolName', this.poolName);
    // With 32 random digits after it, a name stays within SQS's 80 characters.
    this.replyPrefix = `${Names.uniqueResourceName(this, { maxLength: 40 })}-reply-`;
    this.router = new ContentRouter(this, 'Router', {
      routes: defineRoutes({
        headers: { [SERVICE]: { type: 'string', values: services } },
        typeHeader: SERVICE,
        routes: services.map((name) => ({ name, when: { [SERVICE]: name }, to: name })),
      }),
      routerName: this.poolName,
      destinations: Object.fromEntries(services.map((name) => [name, { maxReceiveCount }])),
      encryptionKey,
      removalPolicy,
      alarmTopic,
    });
    this.replies = new IdempotencyTable(this, 'Replies', { encryptionKey, removalPolicy });
    this.addSweeper();

    const address: PoolAddress = {
      v: 1,
      name: this.poolName,
      topicArn: this.router.topic.topicArn,
      tableName: this.replies.tableName,
      replyPrefix: this.replyPrefix,
      keyArn: encryptionKey?.keyArn,
      queues: Object.fromEntries(services.map((name) => [name, this.router.queue(name).queueUrl])),
    };
    this.address = Stack.of(this).toJsonString(address);
    new CfnOutput(this, 'Address', { value: this.address, description: 'The pool option of requesters and workers' });
  }

  /** To publish requests, and to manage queues under the pool's reply prefix. */
  grantRequest(grantee: IGrantable): Grant {
    return this.router.grantPublish(grantee).combine(this.grantQueues(grantee, REQUESTER_ACTIONS, this.replyPrefix));
  }

  /** To take the requests of these services, or of all, and to store and send replies. */
  grantServe(grantee: IGrantable, services: readonly string[] = this.props.services): Grant {
    this.props.encryptionKey?.grant(grantee, ...SEND_KEY_ACTIONS);
    return services
      .map((name) => this.router.grantConsume(name, grantee))
      .reduce((all, grant) => all.combine(grant), this.replies.grantReadWrite(grantee))
      .combine(this.grantQueues(grantee, ['SendMessage'], this.replyPrefix));
  }

  /** A count that requesters and workers log, for the whole pool or for one service. */
  metric(name: PoolMetric, service?: string, options?: MetricOptions): Metric {
    return countMetric(name, { Pool: this.poolName, ...(service !== undefined && { Service: service }) }, options);
  }

  private addSweeper(): void {
    const scope = new Construct(this, 'Sweeper');
    const sweeper = bundledFunction(scope, {
      bundle: 'sweeper',
      description: 'sns-router: deletes the reply queues of requesters that crashed',
      environment: { [PREFIX_VARIABLE]: this.replyPrefix },
      timeout: Duration.minutes(15),
      memorySize: 256,
      removalPolicy: this.props.removalPolicy,
    });
    this.grantQueues(sweeper, ['ListQueueTags', 'DeleteQueue'], this.replyPrefix);
    this.grantQueues(sweeper, ['ListQueues'], '');
    acknowledge(
      scope,
      'IAM5',
      'Only the start of the names of reply queues is known, and IAM cannot narrow a listing to a prefix.',
    );
    new Rule(scope, 'Hourly', { schedule: Schedule.rate(Duration.hours(1)), targets: [new LambdaFunction(sweeper)] });
  }

  private grantQueues(grantee: IGrantable, actions: readonly string[], prefix: string): Grant {
    const arn = Stack.of(this).formatArn({
      service: 'sqs',
      resource: `${prefix}*`,
      arnFormat: ArnFormat.NO_RESOURCE_NAME,
    });
    return Grant.addToPrincipal({ grantee, actions: actions.map((name) => `sqs:${name}`), resourceArns: [arn] });
  }
}
