import { Duration, type RemovalPolicy } from 'aws-cdk-lib';
import { type Function as LambdaFunction, RecursiveLoop } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { discoveryParameterNames } from '../formats/live-parameter';
import { FALLBACK } from '../formats/plan-parameter';
import { ENVIRONMENT, ROUTES_MODULE, type RouterSettings, SETTINGS_FILE } from '../formats/settings';
import { tableOf } from '../routes/define';
import { hasSplit } from '../routes/table';
import type { RouteTable } from '../routes/types';
import { bundledFunction } from './bundled-function';
import type { RouterFunctionOptions } from './props';
import { allow, grantRouting } from './router-grants';
import { addDirectory, addGroupDirectory, addPlanParameter, settingsOf } from './router-parameters';
import { routesModule } from './routes-module';
import type { QueueTarget } from './targets/queue-target';
import { publishToTopic, type Target } from './targets/target';

export interface RouterFunctionProps {
  readonly routes: RouteTable;
  readonly routesFile: string | undefined;
  readonly routerName: string;
  readonly settleTime: Duration;
  readonly removalPolicy: RemovalPolicy | undefined;
  readonly destinations: ReadonlyMap<string, Target>;
  readonly topic: ITopic;
  readonly fallback: QueueTarget;
  readonly trustLabelledAttributes: boolean;
  readonly discoverSubscriptions: boolean;
  /** Follows the plan parameter's name in that of the live parameter. */
  readonly liveSuffix: string;
  readonly unmatchedQueue: IQueue;
  /** Whether some well-formed message waits for the router Lambda to be delivered. */
  readonly hasOwnRoutes: boolean;
  readonly functionProps: RouterFunctionOptions | undefined;
}

/** Six times the router Lambda's timeout, as AWS advises, and room for the batch window. */
export const FALLBACK_VISIBILITY = Duration.seconds(200);
/** Time to read many subscriptions or to publish many parts, and to end before the next check begins. */
const LONG_TIMEOUT = Duration.seconds(55);
/** SNS allows 30 in the smallest regions. */
const DISCOVERY_READS_PER_SECOND = 20;
const DEFAULT_CONCURRENCY = 16;
/** By all instances together, at worst. Parameter Store allows an account 40. */
const PARAMETER_READS_PER_SECOND = 32;

/** The router Lambda, and the parameters that it reads. It refers to them, so a deploy updates them before it. */
export class RouterFunction extends Construct {
  readonly lambda: LambdaFunction;
  readonly directory: readonly string[];
  readonly plan: string;
  readonly live: string;

  constructor(scope: Construct, id: string, props: RouterFunctionProps) {
    super(scope, id);
    const { topic, fallback, unmatchedQueue } = props;
    const { memorySize, maxConcurrency = DEFAULT_CONCURRENCY, logRetention, roleName } = props.functionProps ?? {};
    const fallbackQueue = fallback.queue;
    const destinations = [...props.destinations, [FALLBACK, fallback] as const].map(([name, target]) => ({
      name,
      ...settingsOf(target),
    }));
    const plan = addPlanParameter(this, destinations);
    const ungrouped = addDirectory(this, props.destinations);
    const grouped = addGroupDirectory(this, plan, props.destinations);
    const directory = [...ungrouped, ...grouped];
    this.plan = plan.parameterName;
    this.live = this.plan + props.liveSuffix;
    this.directory = directory.map(({ parameterName }) => parameterName);

    const splits = hasSplit(tableOf(props.routes));
    const module = routesModule(this, props.routes, props.routesFile);
    const { examples: _, ...definition } = props.routes.definition;
    const settings: RouterSettings = {
      routerName: props.routerName,
      fifo: fallbackQueue.fifo,
      settleMillis: props.settleTime.toMilliseconds(),
      trustLabelledAttributes: props.trustLabelledAttributes,
      destinations,
      definition,
      tested: definition.routes.flatMap(({ name, test }) => (test ? name : [])),
    };
    this.lambda = bundledFunction(this, {
      bundle: 'router',
      files: { [SETTINGS_FILE]: JSON.stringify(settings), ...(module && { [ROUTES_MODULE]: module }) },
      description: 'sns-router: delivers what SNS cannot, and keeps what matches no route',
      removalPolicy: props.removalPolicy,
      memorySize,
      retention: logRetention,
      roleName,
      // Each hop of a long workflow on one topic passes through here, which Lambda would take for a loop.
      recursiveLoop: RecursiveLoop.ALLOW,
      ...((props.discoverSubscriptions || splits) && { timeout: LONG_TIMEOUT }),
      environment: {
        ...(props.discoverSubscriptions && { [ENVIRONMENT.discoveryRate]: String(DISCOVERY_READS_PER_SECOND) }),
        [ENVIRONMENT.unmatchedQueue]: unmatchedQueue.queueUrl,
        [ENVIRONMENT.planParameter]: plan.parameterName,
        [ENVIRONMENT.liveParameter]: this.live,
        [ENVIRONMENT.topicArn]: topic.topicArn,
        [ENVIRONMENT.fallbackQueue]: fallbackQueue.queueUrl,
        [ENVIRONMENT.refreshMillis]: String(Math.ceil((1000 * maxConcurrency) / PARAMETER_READS_PER_SECOND)),
        ...(ungrouped.length > 0 && {
          [ENVIRONMENT.directoryParameters]: this.directory.slice(0, ungrouped.length).join(','),
        }),
        ...(grouped.length > 0 && { [ENVIRONMENT.groupDirectories]: String(grouped.length) }),
      },
    });
    this.lambda.node.defaultChild?.node.addDependency(...grouped);

    grantRouting(
      this,
      this.lambda,
      fallbackQueue,
      unmatchedQueue,
      [...props.destinations.values()],
      splits ? [publishToTopic(topic)] : [],
    );
    const liveArn = plan.parameterArn + props.liveSuffix;
    allow(
      this.lambda,
      ['ssm:GetParameters'],
      [liveArn, ...[plan, ...directory].map(({ parameterArn }) => parameterArn)],
    );
    allow(this.lambda, ['ssm:PutParameter'], [liveArn]);
    if (props.discoverSubscriptions)
      allow(this.lambda, ['ssm:GetParameters', 'ssm:PutParameter'], discoveryParameterNames(liveArn));
    // The first release's instances call this, and some start while an upgrade from it is under way.
    allow(this.lambda, ['ssm:GetParameterHistory'], [plan.parameterArn]);
    // SNS authorizes a call about a subscription against its topic.
    allow(this.lambda, ['sns:ListSubscriptionsByTopic', 'sns:GetSubscriptionAttributes'], [topic.topicArn]);

    // Large batches cost less, but their window can hold a message for 20 seconds.
    const large = !props.hasOwnRoutes && !fallbackQueue.fifo;
    // A FIFO parent's parts are published one by one, so one parent can need the whole invocation.
    const small = splits && fallbackQueue.fifo ? 1 : 10;
    this.lambda.addEventSourceMapping('Source', {
      eventSourceArn: fallbackQueue.queueArn,
      reportBatchItemFailures: true,
      maxConcurrency,
      batchSize: large ? 1000 : small,
      maxBatchingWindow: large ? Duration.seconds(5) : fallbackQueue.fifo ? undefined : Duration.seconds(0),
    });
  }
}
