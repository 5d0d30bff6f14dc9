import { CfnOutput, Duration, Stack } from 'aws-cdk-lib';
import { type IWebSocketRouteAuthorizer, WebSocketApi, WebSocketStage } from 'aws-cdk-lib/aws-apigatewayv2';
import { WebSocketLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { ErrorCode } from '../../formats/signalling-frames';
import { FAN_OUT, SETTINGS_VARIABLE, type SignallingSettings, signallingRoutes } from '../../signalling/settings';
import { fail } from '../checks/refusals';
import { Alarms, browseCommand } from '../monitoring/alarms';
import { combined, countMetric, EACH_MINUTE } from '../monitoring/metrics';
import { bundledFunction } from '../resources/bundled-function';
import { IdempotencyTable } from '../resources/idempotency-table';
import { acknowledge } from '../resources/nag';
import { DeadLetterQueues, queueProps } from '../resources/queues';
import { expiringTable, grantItems } from '../resources/table';
import { ContentRouter } from '../router/content-router';
import { jwtAuthorizer } from './jwt-authorizer';
import { configOf, type SignallingProps } from './props';

/** Within API Gateway's 29 seconds. */
const TIMEOUT = Duration.seconds(25);
/** Not the advised six timeouts: a room waits this long behind a batch that failed. */
const VISIBILITY = Duration.seconds(30);

/** A WebSocket server that carries frames to users, to rooms, and to all who share a room with their sender. */
export class Signalling extends Construct {
  /** What `connect` takes as `url`. */
  readonly url: string;
  readonly stage: WebSocketStage;
  readonly router: ContentRouter;
  private readonly signallingName: string;

  constructor(scope: Construct, id: string, props: SignallingProps) {
    super(scope, id);
    const { encryptionKey, removalPolicy, alarmTopic } = props;
    const storage = { encryptionKey, removalPolicy };
    const config = configOf(this, props);
    this.signallingName = config.name;
    const authorizer = this.authorizerOf(props);

    this.router = new ContentRouter(this, 'Router', {
      ...storage,
      routes: signallingRoutes(config.types),
      routerName: config.name,
      fifo: true,
      alarmTopic,
      // Fan out backlog is raised long before.
      destinations: { [FAN_OUT]: { queueProps: { visibilityTimeout: VISIBILITY }, maxAge: false } },
    });
    const [deadLetters] = new DeadLetterQueues(this, 'DeadLetters', ['Departures'], storage).queues as [IQueue];
    const departures = new Queue(this, 'Departures', {
      ...queueProps(storage),
      visibilityTimeout: VISIBILITY,
      deadLetterQueue: { queue: deadLetters, maxReceiveCount: 5 },
    });
    const state = expiringTable(this, storage, 'sk');
    const seen = new IdempotencyTable(this, 'Seen', storage);
    const api = new WebSocketApi(this, 'Api', { description: `sns-router signalling: ${config.name}` });
    this.stage = new WebSocketStage(this, 'Stage', { webSocketApi: api, stageName: 'live', autoDeploy: true });
    this.url = this.stage.url;

    const settings: SignallingSettings = {
      ...config,
      stateTable: state.tableName,
      seenTable: seen.tableName,
      topicArn: this.router.topic.topicArn,
      departuresUrl: departures.queueUrl,
      callbackUrl: this.stage.callbackUrl,
    };
    const serverFunction = (name: string, bundle: string, description: string): LambdaFunction => {
      const own = new Construct(this, name);
      const environment = { [SETTINGS_VARIABLE]: Stack.of(this).toJsonString(settings) };
      const lambda = bundledFunction(own, { bundle, description, environment, timeout: TIMEOUT, removalPolicy });
      grantItems(state, lambda, ['GetItem', 'PutItem', 'UpdateItem', 'Query']);
      this.router.grantPublish(lambda);
      departures.grantSendMessages(lambda);
      this.stage.grantManagementApiAccess(lambda);
      acknowledge(own, 'IAM5', 'Connections are made at run time, so the grant covers all those of this stage.');
      return lambda;
    };
    const sockets = serverFunction('Sockets', 'signalling-socket', 'sns-router: serves signalling sockets');
    const queues = serverFunction('Queues', 'signalling-queues', 'sns-router: fans frames out, and ends grace periods');
    seen.grantReadWrite(sockets);
    for (const queue of [this.router.queue(FAN_OUT), departures]) {
      queues.addEventSource(new SqsEventSource(queue, { reportBatchItemFailures: true }));
    }
    const integration = (name: string): WebSocketLambdaIntegration => new WebSocketLambdaIntegration(name, sockets);
    api.addRoute('$connect', { integration: integration('Connect'), authorizer });
    api.addRoute('$disconnect', { integration: integration('Disconnect') });
    api.addRoute('$default', { integration: integration('Frame') });
    acknowledge(api, 'APIG4', 'A WebSocket API takes an authorizer on $connect only, and that covers the connection.');
    acknowledge(this.stage, 'APIG1', "Access logs need an account-wide role, and could hold a socket's token.");

    const alarms = new Alarms(this, `Signalling ${config.name}`, alarmTopic);
    const logOf = ({ logGroup }: LambdaFunction): string => `aws logs tail ${logGroup.logGroupName} --since 1h`;
    alarms.add(this, {
      id: 'SignallingErrors',
      metric: combined('SUM', [
        ...[sockets, queues].map((lambda) => lambda.metricErrors(EACH_MINUTE)),
        this.metricRefused('try-again', EACH_MINUTE),
      ]),
      what: 'frames or connections failed',
      command: logOf(sockets),
    });
    alarms.add(this, {
      id: 'FanOutBacklog',
      metric: this.router.queue(FAN_OUT).metricApproximateAgeOfOldestMessage(EACH_MINUTE),
      threshold: 60,
      what: 'frames to rooms have waited a minute',
      command: logOf(queues),
    });
    alarms.deadLetters(this, [deadLetters], 'the departures', browseCommand(deadLetters));
    new CfnOutput(this, 'Url', { value: this.url, description: 'The url option of the signalling client' });
  }

  /** All refused frames, or those with one error code. */
  metricRefused(code?: ErrorCode, options?: MetricOptions): Metric {
    return countMetric('Refused', { Signalling: this.signallingName, ...(code && { Code: code }) }, options);
  }

  private authorizerOf({ jwt, authorizer, removalPolicy }: SignallingProps): IWebSocketRouteAuthorizer {
    if (jwt && !authorizer) return jwtAuthorizer(this, this.signallingName, jwt, removalPolicy);
    if (authorizer && !jwt) return authorizer;
    return fail(this, 'Give one of jwt: { issuer, audience } and authorizer. There is no open default.');
  }
}
