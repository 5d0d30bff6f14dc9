import { Duration } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import { type Function as LambdaFunction, RecursiveLoop } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { FALLBACK } from '../../formats/plan-parameter';
import { ENVIRONMENT, ROUTES_MODULE, type RouterSettings, SETTINGS_FILE } from '../../formats/settings';
import { tableOf } from '../../routes/define';
import { hasSplit } from '../../routes/table';
import type { RouteTable } from '../../routes/types';
import { bundledFunction } from '../resources/bundled-function';
import type { RouterFunctionOptions } from '../router/props';
import type { QueueTarget } from '../targets/queue-target';
import { publishToTopic, sendToQueue, type Target } from '../targets/target';
import { grantChecking, grantRouting } from './grants';
import { addPlanParameter, settingsOf } from './parameters';
import { checkTestEnvironment, routesModule } from './routes-file';
import type { RouterStorage } from './storage';

export interface RouterFunctionProps {
  readonly routes: RouteTable;
  readonly routesFile: string | undefined;
  readonly routerName: string;
  readonly settleTime: Duration;
  readonly destinations: ReadonlyMap<string, Target>;
  readonly topic: ITopic;
  readonly fallback: QueueTarget;
  readonly trustLabelledAttributes: boolean;
  readonly discoverSubscriptions: boolean;
  readonly storage: RouterStorage;
  readonly unmatchedQueue: IQueue;
  readonly holdQueue: IQueue;
  readonly hasLambdaRoutes: boolean;
  readonly hasClaims: boolean;
  readonly functionProps: RouterFunctionOptions | undefined;
}

/** Six times the router Lambda's timeout, as AWS advises, and room for the batch window. */
export const FALLBACK_VISIBILITY = Duration.seconds(200);
/** Time to read many subscriptions or to publish many parts, and to end before the next check begins. */
const LONG_TIMEOUT = Duration.seconds(55);

/** The router Lambda, and the parameters that it reads. It refers to them, so a deploy updates them before it. */
export class RouterFunction extends Construct {
  readonly lambda: LambdaFunction;
  readonly directory: readonly string[];
  readonly plan: string;

  constructor(scope: Construct, id: string, props: RouterFunctionProps) {
    super(scope, id);
    const { topic, fallback, unmatchedQueue, holdQueue, storage, discoverSubscriptions } = props;
    const { memorySize, maxConcurrency, roleName } = props.functionProps ?? {};
    const fallbackQueue = fallback.queue;
    const destinations = [
      ...[...props.destinations].map(([name, target]) => ({ name, ...settingsOf(name, target) })),
      { name: FALLBACK, ...fallback.settings },
    ];
    const plan = addPlanParameter(this, destinations);
    this.plan = plan.parameterName;
    this.directory = storage.addDirectory(this.plan, props.destinations);
    const [subscriptionDlq, dlq] = fallback.deadLetterQueues as [IQueue, IQueue];

    const table = tableOf(props.routes);
    const splits = hasSplit(table);
    const module = routesModule(this, props.routes, props.routesFile);
    const { examples: _, ...definition } = props.routes.definition;
    const settings: RouterSettings = {
      routerName: props.routerName,
      fifo: fallbackQueue.fifo,
      settleMillis: props.settleTime.toMilliseconds(),
      trustLabelledAttributes: props.trustLabelledAttributes,
      discoverSubscriptions,
      destinations,
      definition,
      tested: definition.routes.flatMap(({ name, test }) => (test ? name : [])),
    };
    this.lambda = bundledFunction(this, {
      bundle: 'router',
      files: { [SETTINGS_FILE]: JSON.stringify(settings), ...(module && { [ROUTES_MODULE]: module }) },
      description: 'sns-router: delivers what SNS cannot, and keeps what matches no route',
      logGroup: storage.logGroup,
      memorySize,
      roleName,
      // Each hop of a long workflow on one topic passes through here, which Lambda would take for a loop.
      recursiveLoop: RecursiveLoop.ALLOW,
      ...((discoverSubscriptions || splits) && { timeout: LONG_TIMEOUT }),
      environment: {
        [ENVIRONMENT.topicArn]: topic.topicArn,
        [ENVIRONMENT.fallbackQueue]: fallbackQueue.queueUrl,
        [ENVIRONMENT.fallbackDlq]: dlq.queueUrl,
        [ENVIRONMENT.fallbackSubscriptionDlq]: subscriptionDlq.queueUrl,
        [ENVIRONMENT.unmatchedQueue]: unmatchedQueue.queueUrl,
        [ENVIRONMENT.holdQueue]: holdQueue.queueUrl,
        [ENVIRONMENT.stateTable]: storage.table.tableName,
        [ENVIRONMENT.planParameter]: this.plan,
        [ENVIRONMENT.directorySize]: String(this.directory.length),
      },
    });
    checkTestEnvironment(scope, this.lambda, table, props.routesFile);

    storage.allowLogging(this.lambda.role as IRole);
    const own = [unmatchedQueue, holdQueue, dlq].map(sendToQueue);
    const sources = [fallbackQueue, holdQueue];
    grantRouting(
      this,
      this.lambda,
      sources,
      [...props.destinations.values()],
      splits ? [...own, publishToTopic(topic)] : own,
    );
    grantChecking(this.lambda, {
      topic,
      fallbackQueue,
      plan,
      table: storage.table,
      directorySize: this.directory.length,
      hasClaims: props.hasClaims,
      discoverSubscriptions,
    });

    // Large batches cost less, but their window can hold a message for 20 seconds.
    const large = !props.hasLambdaRoutes && !props.hasClaims && !fallbackQueue.fifo;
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
