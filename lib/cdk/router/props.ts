import type { Duration, RemovalPolicy } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ITopic, ITopicSubscription } from 'aws-cdk-lib/aws-sns';
import type { IQueue, QueueProps } from 'aws-cdk-lib/aws-sqs';
import type { HeaderDeclarations, RouteTable } from '../../routes/types';

export interface ContentRouterProps<Destination extends string = string> {
  /** The table, from `defineRoutes`. */
  readonly routes: RouteTable<HeaderDeclarations, string, Destination>;

  /**
   * The module whose default export is `routes`, or `PATH#NAME` for a named export.
   * A table with `test` functions needs it, to be bundled for the router Lambda.
   * @default - none
   */
  readonly routesFile?: string;

  /**
   * The `Router` dimension of the metrics.
   * @default - the construct's path
   */
  readonly routerName?: string;

  /**
   * Your own topic to route from, in the region of this stack.
   * @default - a new topic
   */
  readonly topic?: ITopic;

  /**
   * Makes the topic and the queues FIFO, so that each message group keeps its order.
   * @default - that of `topic`, or false
   */
  readonly fifo?: boolean;

  /**
   * A customer-managed key for the topics, queues, table and bucket that the router creates.
   * @default - topics are not encrypted, and SQS, DynamoDB and S3 use their own keys
   */
  readonly encryptionKey?: IKey;

  /**
   * Whether the router Lambda sees every message. With `false` it sees only what no policy matches, which costs less.
   * Malformed messages can then be lost, and so can those published while a rule change settles. It stays on, with a
   * warning, with `discoverSubscriptions`, a header from the body or the subject, or a queue in another account.
   * @default true
   */
  readonly safetyNet?: boolean;

  /**
   * How long SNS may go on applying an old policy after it shows the new one. AWS says up to 15 minutes. A deploy that
   * has not reached SNS within this time raises the Drift alarm.
   * @default Duration.minutes(30)
   */
  readonly settleTime?: Duration;

  /**
   * Whether SNS filters on the body, which AWS bills for each subscription. With `false`, a destination whose policy
   * would be on the body has no subscription, and the router Lambda delivers for it.
   * @default true
   */
  readonly bodyFilters?: boolean;

  /**
   * Set it if `sns-router probe` shows that SNS's filters see a message with a labelled attribute, such as Spring's
   * `Number.java.lang.Long`. Such a message is then not sent again, unless the label is on a declared header.
   * @default false
   */
  readonly trustLabelledAttributes?: boolean;

  /**
   * Reads the filters of the topic's other subscriptions, and does not park a message that one of them takes.
   * @default false
   */
  readonly discoverSubscriptions?: boolean;

  /**
   * Turns on X-Ray for the router Lambda, and for the topic if the router creates it. SNS needs an X-Ray resource
   * policy, and an account holds five: give `{ resourcePolicy: false }` where another stack has made one.
   * @default false
   */
  readonly tracing?:
    | boolean
    | {
        /**
         * Whether this stack makes the X-Ray resource policy.
         * @default true
         */
        readonly resourcePolicy?: boolean;
      };

  /**
   * For the queues and the log group that the router creates. Its archive bucket is always retained, and its topics and
   * its state table are always deleted.
   * @default RemovalPolicy.RETAIN
   */
  readonly removalPolicy?: RemovalPolicy;

  /**
   * A standard topic that every alarm notifies.
   * @default - alarms notify nobody, and synth warns
   */
  readonly alarmTopic?: ITopic;

  /**
   * `false` creates no alarms.
   * @default true
   */
  readonly alarms?: boolean | AlarmOptions;

  /**
   * Whether there is a CloudWatch dashboard for the router, and one for each `group`.
   * @default true
   */
  readonly dashboard?: boolean;

  /**
   * Each parameter `PATH/NAME` in Parameter Store claims messages that the table leaves unmatched.
   * Whoever may write under the path can receive those messages. A `RegisteredRoute` writes one.
   * @default - no claims
   */
  readonly registeredRoutes?: { readonly path: string };

  /**
   * Keeps every message in S3, for `sns-router find` and `replay`. It needs the safety net.
   * @default - no archive
   */
  readonly archive?: ArchiveOptions;

  /**
   * Settings of the router Lambda.
   * @default - 512 MB, no cap on instances, and logs kept for a month
   */
  readonly functionProps?: RouterFunctionOptions;

  /**
   * Options by the name of a destination.
   * @default - a new queue for each destination, with raw delivery
   */
  readonly destinations?: NoInfer<Destinations<Destination>>;
}

type Destinations<Destination extends string> = string extends Destination
  ? Readonly<Record<string, DestinationOptions>>
  : { readonly [Name in Destination]?: DestinationOptions };

export interface ArchiveOptions {
  /** In whole days. It becomes a lifecycle rule on the prefix, which the owner of an imported bucket must add. */
  readonly retention: Duration;

  /**
   * Your own bucket.
   * @default - a new bucket: private, TLS only, encrypted with `encryptionKey` if there is one, and always retained
   */
  readonly bucket?: IBucket;

  /**
   * Where in the bucket the archive is. It ends in a slash, and nothing else may write under it. After a change, the
   * commands no longer read what is under the old one.
   * @default - `messages/`, or in your own bucket `sns-router/ACCOUNT/REGION/ROUTER/`
   */
  readonly prefix?: string;
}

export interface RouterFunctionOptions {
  /**
   * In MB, from 128 to 10,240.
   * @default 512
   */
  readonly memorySize?: number;

  /**
   * How many instances the fallback queue may keep busy, from 2 to 1000. It does not cap the verifier.
   * @default - as many as Lambda starts
   */
  readonly maxConcurrency?: number;

  /** @default RetentionDays.ONE_MONTH */
  readonly logRetention?: RetentionDays;

  /**
   * The name of its role, for policies that must name that. Changing it replaces the role.
   * @default - a generated name
   */
  readonly roleName?: string;
}

export interface AlarmOptions {
  /**
   * How many unroutable messages in a minute raise the alarm.
   * @default 1
   */
  readonly unroutableThreshold?: number;

  /**
   * How long a message may wait for the router Lambda before the alarm is raised.
   * @default Duration.minutes(5)
   */
  readonly fallbackBacklog?: Duration;

  /**
   * `false` takes dead-letter queues out of the near-expiry alarms, which saves two of a destination's six billed
   * metrics. The dead-letters alarm still fires for as long as one holds a message.
   * @default true
   */
  readonly deadLetterExpiry?: boolean;
}

export interface DestinationOptions {
  /**
   * Consumes the destination's queue, with partial batch failures on and a visibility timeout that fits its own timeout.
   * @default - you connect a consumer
   */
  readonly function?: IFunction;

  /**
   * Instead of a queue: a topic in any account or region, which the router Lambda publishes to.
   * @default - a queue
   */
  readonly topic?: ITopic;

  /**
   * Instead of a queue: subscriptions, such as email or HTTPS, to a topic that the router creates for them.
   * @default - a queue
   */
  readonly subscribers?: readonly ITopicSubscription[];

  /**
   * The name that the destination was first deployed under. It keeps that destination's queues, subscription and alarms
   * for as long as this stays.
   * @default - a new name makes new queues, and the old ones are retired
   */
  readonly renamedFrom?: string;

  /**
   * Puts the destination's resources in a nested stack with the others of this group. Give a group up to 50 destinations.
   * A change of group makes new queues, and `sns-router redrive --retired` moves what waits in the old ones.
   * @default - the router's own stack
   */
  readonly group?: string;

  /**
   * Your own queue, from any stack in this region. It keeps its own settings and dead-letter queue.
   * @default - a new queue with a dead-letter queue
   */
  readonly queue?: IQueue;

  /**
   * Overrides for the new queue. They do not combine with `queue`.
   * @default - encrypted, TLS only, 14 days' retention, and FIFO if the topic is
   */
  readonly queueProps?: QueueProps;

  /**
   * How often a message is received before it moves to the dead-letter queue, from 1 to 1000. Your own `queue` or
   * `queueProps.deadLetterQueue` has its own count.
   * @default 5
   */
  readonly maxReceiveCount?: number;

  /**
   * Raises an alarm when a message has waited this long for its consumer. `false` suits a queue that is seldom read.
   * @default - one hour, or no alarm if the queue is in another account or keeps a message for an hour at most
   */
  readonly maxAge?: Duration | false;

  /**
   * `false` delivers the SNS envelope as the body.
   * @default true
   */
  readonly rawMessageDelivery?: boolean;
}
