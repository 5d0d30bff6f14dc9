import { existsSync } from 'node:fs';
import { Aws, Duration, Lazy, type RemovalPolicy, Stack } from 'aws-cdk-lib';
import { ArnPrincipal, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { type Function as LambdaFunction, RecursiveLoop } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { type CfnParameter, ParameterTier, StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { DESTINATIONS_PER_PARAMETER } from '../aws/stack-limits';
import { FALLBACK, writePlan } from '../formats/plan-parameter';
import { ENVIRONMENT, ROUTES_MODULE, type RouterSettings, SETTINGS_FILE } from '../formats/settings';
import { tableDigest } from '../formats/table-digest';
import { bundleRoutes, runRoutesModule } from '../routes/routes-file';
import type { RouteTable } from '../routes/types';
import { append, chunks } from '../util/collections';
import { quote } from '../util/text';
import { fail, SEND_KEY_ACTIONS } from './access';
import { bundledFunction } from './bundled-function';
import type { Target } from './targets/target';

export interface RouterFunctionProps {
  readonly routes: RouteTable;
  readonly routesFile: string | undefined;
  readonly routerName: string;
  readonly settleTime: Duration;
  readonly removalPolicy: RemovalPolicy | undefined;
  readonly destinations: ReadonlyMap<string, Target>;
  readonly topic: ITopic;
  readonly fallback: Target;
  readonly trustLabelledAttributes: boolean;
  /** Follows the plan parameter's name in that of the live parameter. */
  readonly liveSuffix: string;
  readonly unmatchedQueue: IQueue;
  /** Whether some well-formed message waits for the router Lambda to be delivered. */
  readonly hasOwnRoutes: boolean;
}

/** Six times the router Lambda's timeout, as AWS advises, and room for the batch window. */
export const FALLBACK_VISIBILITY = Duration.seconds(200);
/** The CDK moves whole statements out of a role's policy when it outgrows IAM's limit, but splits none. */
const ARNS_PER_STATEMENT = 20;
const MAX_CONCURRENCY = 16;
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
    const fallbackQueue = fallback.queue;
    const destinations = [...props.destinations, [FALLBACK, fallback] as const].map(([name, { settings }]) => ({
      name,
      ...settings,
    }));
    const plan = this.parameter(
      'Plan',
      writePlan(destinations),
      'The filter policies of each deploy. Its history keeps rule changes safe.',
    );
    const directory = chunks([...props.destinations], DESTINATIONS_PER_PARAMETER).map((some, at) => {
      const entries = Object.fromEntries(some.map(([name, destination]) => [name, destination.directoryEntry]));
      return this.parameter(`Directory${at}`, Stack.of(this).toJsonString(entries), 'The queues of the destinations.');
    });
    this.plan = plan.parameterName;
    this.live = this.plan + props.liveSuffix;
    this.directory = directory.map(({ parameterName }) => parameterName);

    const module = this.routesModule(props);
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
      // Each hop of a long workflow on one topic passes through here, which Lambda would take for a loop.
      recursiveLoop: RecursiveLoop.ALLOW,
      environment: {
        [ENVIRONMENT.unmatchedQueue]: unmatchedQueue.queueUrl,
        [ENVIRONMENT.planParameter]: plan.parameterName,
        [ENVIRONMENT.liveParameter]: this.live,
        [ENVIRONMENT.topicArn]: topic.topicArn,
        [ENVIRONMENT.fallbackQueue]: fallbackQueue.queueUrl,
        [ENVIRONMENT.refreshMillis]: String((1000 * MAX_CONCURRENCY) / PARAMETER_READS_PER_SECOND),
        ...(directory.length > 0 && { [ENVIRONMENT.directoryParameters]: this.directory.join(',') }),
      },
    });

    const grants = [
      { action: 'sqs:SendMessage', arn: unmatchedQueue.queueArn, key: unmatchedQueue.encryptionMasterKey },
      ...[...props.destinations.values()].map(({ sendGrant }) => sendGrant),
    ];
    const keys = new Set([fallbackQueue.encryptionMasterKey ?? [], ...grants.map(({ key }) => key ?? [])].flat());
    for (const key of keys) {
      if (key.grant(this.lambda, ...SEND_KEY_ACTIONS).success) continue;
      fail(
        this,
        `The use of ${key.node.path} cannot be granted, as with an imported alias. Import the key by its ARN.`,
      );
    }
    const arnsByAction = new Map<string, string[]>();
    for (const { action, arn } of grants) append(arnsByAction, action, arn);
    for (const [action, arns] of arnsByAction)
      for (const some of chunks(arns, ARNS_PER_STATEMENT)) this.allow([action], some);
    this.allow(['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'], [fallbackQueue.queueArn]);
    const liveArn = plan.parameterArn + props.liveSuffix;
    this.allow(['ssm:GetParameters'], [liveArn, ...[plan, ...directory].map(({ parameterArn }) => parameterArn)]);
    this.allow(['ssm:PutParameter'], [liveArn]);
    // The first release's instances call this, and some start while an upgrade from it is under way.
    this.allow(['ssm:GetParameterHistory'], [plan.parameterArn]);
    // SNS authorizes a call about a subscription against its topic.
    this.allow(['sns:ListSubscriptionsByTopic', 'sns:GetSubscriptionAttributes'], [topic.topicArn]);

    // Large batches cost less, but their window can hold a message for 20 seconds.
    const large = !props.hasOwnRoutes && !fallbackQueue.fifo;
    this.lambda.addEventSourceMapping('Source', {
      eventSourceArn: fallbackQueue.queueArn,
      reportBatchItemFailures: true,
      maxConcurrency: MAX_CONCURRENCY,
      batchSize: large ? 1000 : 10,
      maxBatchingWindow: large ? Duration.seconds(5) : fallbackQueue.fifo ? undefined : Duration.seconds(0),
    });
  }

  /** The statement that a queue in another account needs for the router Lambda to reach it. */
  sendStatement(queue: IQueue): PolicyStatement {
    const principals = [new ArnPrincipal(this.lambda.role?.roleArn ?? '')];
    return new PolicyStatement({ principals, actions: ['sqs:SendMessage'], resources: [queue.queueArn] });
  }

  /** A new name would start a new history, so the name changes only where the logical id does. */
  private parameter(id: string, stringValue: string, description: string): StringParameter {
    const logicalId = Lazy.string({ produce: () => (parameter.node.defaultChild as CfnParameter).logicalId });
    const parameter: StringParameter = new StringParameter(this, id, {
      parameterName: `/sns-router/${Aws.STACK_NAME}/${logicalId}`,
      simpleName: false,
      stringValue,
      description,
      tier: ParameterTier.INTELLIGENT_TIERING,
    });
    return parameter;
  }

  private allow(actions: string[], resources: string[]): void {
    this.lambda.addToRolePolicy(new PolicyStatement({ actions, resources }));
  }

  private routesModule({ routes, routesFile }: RouterFunctionProps): string | undefined {
    const tested = routes.definition.routes.find(({ test }) => test);
    if (!tested) return undefined;
    if (!routesFile) {
      fail(
        this,
        `Route ${quote(tested.name)} has a test function. Set routesFile to the module that exports the table.`,
      );
    }
    if (!existsSync(routesFile)) {
      fail(this, `routesFile ${quote(routesFile)} is not in ${process.cwd()}. Give its path, with the extension.`);
    }
    const module = bundleRoutes(routesFile);
    if (tableDigest(runRoutesModule(module, routesFile)) !== tableDigest(routes)) {
      fail(this, `The default export of ${routesFile} is not the table given as routes. Import routes from that file.`);
    }
    return module;
  }
}
