import { Annotations, CfnOutput, Duration, Names, Stack, Token } from 'aws-cdk-lib';
import type { Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { compile } from '../compiler/compile';
import { MANIFEST_OUTPUT, type Manifest } from '../formats/directory';
import { manifestDigests } from '../formats/table-digest';
import { tableOf } from '../routes/define';
import { readsBody } from '../routes/table';
import { quote } from '../util/text';
import { fail } from './access';
import { addRouterAlarms, isSameEnvironment, type RouterParts } from './alarms';
import { capacityProblems, checkPlan } from './capacity';
import { checkProps, unknownDestination, warnOfRoutes } from './check-props';
import { addDashboard } from './dashboard';
import { addDriftCheck, placeDriftCheck } from './drift-check';
import { countMetric } from './metrics';
import type { ContentRouterProps } from './props';
import { queueProps, suppressDlqNag } from './queues';
import { addOrWarn } from './resource-policy';
import { FALLBACK_VISIBILITY, RouterFunction } from './router-function';
import { QueueTarget } from './targets/queue-target';
import type { Target } from './targets/target';

/** A topic that routes each message to the queues that a table names for it, and keeps those that match nothing. */
export class ContentRouter extends Construct {
  readonly topic: ITopic;
  readonly unmatchedQueue: IQueue;
  private readonly routerName: string;
  private readonly queues: ReadonlyMap<string, IQueue>;

  constructor(scope: Construct, id: string, props: ContentRouterProps) {
    super(scope, id);
    const { routes, routesFile, encryptionKey, removalPolicy, safetyNet = true, alarms = true } = props;
    const table = tableOf(routes);
    checkProps(this, props, table);
    this.routerName = props.routerName ?? this.node.path;
    this.topic = props.topic ?? this.newTopic(props);
    const { topic, routerName } = this;
    const plan = compile(table, { fifo: topic.fifo, safetyNet, bodyFilters: props.bodyFilters });
    checkPlan(this, plan, topic);
    warnOfRoutes(this, plan);

    const scoped = props.bodyFilters !== undefined || readsBody(table);
    const defaults = { encryptionKey, removalPolicy };
    const options = new Map(Object.entries(props.destinations ?? {}));
    const destinations = new Map(
      [...plan.destinations].map(([name, { policy, scope }]) => [
        name,
        new QueueTarget(this, `To-${name}`, {
          ...options.get(name),
          topic,
          policy,
          defaults,
          filterScope: scoped ? scope : undefined,
        }),
      ]),
    );
    this.queues = new Map([...destinations].map(([name, { queue }]) => [name, queue]));
    const fallback = new QueueTarget(this, 'Fallback', {
      topic,
      policy: plan.fallback.policy,
      defaults,
      rawMessageDelivery: false,
      queueProps: { visibilityTimeout: FALLBACK_VISIBILITY },
    });
    this.unmatchedQueue = new Queue(this, 'Unmatched', queueProps(defaults));
    suppressDlqNag(this.unmatchedQueue);

    const settleTime = props.settleTime ?? Duration.minutes(30);
    const { trustLabelledAttributes = false } = props;
    const driftCheck = placeDriftCheck(this);
    const handler = new RouterFunction(this, 'Handler', {
      routes,
      routesFile,
      routerName,
      removalPolicy,
      settleTime,
      destinations,
      topic,
      fallback,
      trustLabelledAttributes,
      liveSuffix: driftCheck.parameterSuffix,
      unmatchedQueue: this.unmatchedQueue,
      hasOwnRoutes: plan.hasLambdaRoutes,
    });
    for (const [name, queue] of this.queues) this.configureCrossAccountQueue(handler, name, queue);
    orderDeploy(handler, [...destinations.values()], fallback);
    const subscriptions = [...destinations.values(), fallback].flatMap(({ subscription }) => subscription ?? []);
    addDriftCheck(driftCheck.scope, handler.lambda, handler.live, subscriptions);

    const { unmatchedQueue } = this;
    const parts: RouterParts = {
      routerName,
      topic,
      safetyNet,
      destinations,
      fallback,
      unmatchedQueue,
      lambda: handler.lambda,
      driftCheck: driftCheck.scope,
    };
    if (alarms) addRouterAlarms(this, parts, props.alarmTopic, alarms === true ? {} : alarms);
    if (props.dashboard ?? true) addDashboard(this, parts);
    this.addOutputs({
      v: 1,
      routerName,
      topicArn: topic.topicArn,
      fifo: topic.fifo,
      typeHeader: table.typeHeader,
      headers: Object.fromEntries(table.headers.map(({ name, type }) => [name, type])),
      ...manifestDigests(routes),
      unmatched: unmatchedQueue.queueUrl,
      fallback: fallback.queue.queueUrl,
      fallbackDlq: (fallback.deadLetterQueues[1] as IQueue).queueUrl,
      fallbackSubscriptionDlq: fallback.deadLetterQueues[0].queueUrl,
      directory: handler.directory,
      plan: handler.plan,
      live: handler.live,
      ...(trustLabelledAttributes && { trustLabelledAttributes }),
      settleMillis: settleTime.toMilliseconds(),
    });
    this.node.addValidation({ validate: () => capacityProblems(this, topic) });
  }

  queue(name: string): IQueue {
    return this.queues.get(name) ?? unknownDestination(this, name, [...this.queues.keys()]);
  }

  grantPublish(grantee: IGrantable): Grant {
    return this.topic.grantPublish(grantee);
  }

  grantConsume(name: string, grantee: IGrantable): Grant {
    return this.queue(name).grantConsumeMessages(grantee);
  }

  /** All unroutable messages, or those of one type. `(none)` and `(other)` are types too. */
  metricUnroutable(type?: string, options?: MetricOptions): Metric {
    return countMetric('Unroutable', { Router: this.routerName, ...(type !== undefined && { Type: type }) }, options);
  }

  private newTopic({ fifo, encryptionKey }: ContentRouterProps): Topic {
    // Always named, so that a queue in another stack can allow it, and adding such a queue does not replace it.
    const topicName = Names.uniqueResourceName(this, {
      maxLength: 200,
      separator: '-',
      allowedSpecialCharacters: '-_',
    });
    return new Topic(this, 'Topic', { topicName, ...(fifo && { fifo }), masterKey: encryptionKey, enforceSSL: true });
  }

  /** The router Lambda's own policy is not enough for a queue in another account, and its client knows one region. */
  private configureCrossAccountQueue(handler: RouterFunction, name: string, queue: IQueue): void {
    const { region } = Stack.of(this);
    const known = (text: string): boolean => !Token.isUnresolved(text);
    if (known(region) && known(queue.env.region) && queue.env.region !== region) {
      fail(
        this,
        `The queue of ${quote(name)} is in ${queue.env.region}. Use a queue in ${region}, or a FilteredSubscription there.`,
      );
    }
    if (isSameEnvironment(this, queue)) return;
    addOrWarn(this, queue, handler.sendStatement(queue));
    Annotations.of(this).addWarningV2(
      `sns-router:unconfirmed:${name}`,
      `The queue of ${quote(name)} is in another account. Its owner must confirm the subscription within two days, and what SNS would deliver until then is lost. Publish for it only once they have.`,
    );
  }

  private addOutputs(manifest: Manifest): void {
    new CfnOutput(this, 'TopicArn', { value: manifest.topicArn });
    new CfnOutput(this, 'UnmatchedQueueUrl', { value: manifest.unmatched });
    for (const [name, { queueUrl }] of this.queues) {
      new CfnOutput(this, `QueueUrl-${name}`, { value: queueUrl, description: `The queue of destination ${name}` });
    }
    new CfnOutput(this, MANIFEST_OUTPUT, {
      value: Stack.of(this).toJsonString(manifest),
      description: 'Read by the sns-router command',
    });
  }
}

/**
 * The router Lambda must know of a policy before SNS does. And on a topic that is already live, the first plan is trusted
 * at once, so the router Lambda must see no message from before the destinations were subscribed.
 */
function orderDeploy(handler: RouterFunction, destinations: readonly Target[], fallback: Target): void {
  const lambda = handler.lambda.node.defaultChild as Construct;
  const subscriptions = destinations.flatMap(({ subscription }) => subscription ?? []);
  for (const subscription of subscriptions) subscription.node.addDependency(lambda);
  fallback.subscription?.node.addDependency(lambda, ...subscriptions);
}
