import { Duration, Names } from 'aws-cdk-lib';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { compile } from '../../compiler/compile';
import { tableOf } from '../../routes/define';
import { tagForErrors } from '../access/handler-errors';
import { OperatorGrants } from '../access/operator-grants';
import { allowServicePublishers, refuseFifoPublishers } from '../access/service-publishers';
import { capacityProblems, checkPlan } from '../checks/capacity';
import { fail } from '../checks/refusals';
import { checkProps, hasSafetyNet, unknownDestination } from '../checks/router-props';
import { checkRoutes } from '../checks/routes';
import { addClaims, checkClaimsPath } from '../claims/claims';
import { addDashboard } from '../monitoring/dashboard';
import { addRouterAlarms } from '../monitoring/router-alarms';
import { addTracing } from '../monitoring/tracing';
import { addHoldQueue, queueProps, suppressDlqNag } from '../resources/queues';
import { FALLBACK_VISIBILITY, RouterFunction } from '../router-function/function';
import { configureCrossAccountQueue } from '../router-function/grants';
import { RouterStorage, stateTableName } from '../router-function/storage';
import { Verifier } from '../router-function/verifier';
import { checkRenames, createTarget, unsubscribable } from '../targets/create-target';
import { warnOfShortVisibility } from '../targets/function-target';
import { destinationScope } from '../targets/groups';
import { QueueTarget } from '../targets/queue-target';
import type { Target } from '../targets/target';
import { addArchive, checkArchive } from './archive';
import { ContentRouterBase, type DestinationName, type IContentRouter } from './base';
import { type ContentRouterAttributes, ImportedRouter } from './imported';
import { addOutputs } from './outputs';
import type { RouterParts } from './parts';
import type { ContentRouterProps } from './props';

/** A topic that routes each message to the queues that a table names for it, and keeps those that match nothing. */
export class ContentRouter<Destination extends string = string> extends ContentRouterBase<Destination> {
  /** A router that another app defines. It creates nothing. */
  static fromContentRouterAttributes(
    scope: Construct,
    id: string,
    attributes: ContentRouterAttributes,
  ): IContentRouter {
    return new ImportedRouter(scope, id, attributes);
  }

  readonly topic: ITopic;
  readonly unmatchedQueue: IQueue;
  readonly routerName: string;
  /** The router Lambda. */
  readonly function: IFunction;
  /** Where messages wait for the router Lambda. */
  readonly fallbackQueue: IQueue;
  /** The archive's bucket, if there is an `archive`. */
  readonly archiveBucket: IBucket | undefined;
  private readonly destinationNames: readonly string[];
  private readonly queues: ReadonlyMap<string, IQueue>;
  private readonly parts: RouterParts;

  constructor(scope: Construct, id: string, props: ContentRouterProps<Destination>);
  constructor(scope: Construct, id: string, props: ContentRouterProps) {
    super(scope, id);
    const { routes, routesFile, encryptionKey, removalPolicy, alarms = true } = props;
    const table = tableOf(routes);
    const safetyNet = hasSafetyNet(this, props, table);
    checkProps(this, { ...props, safetyNet }, table);
    const claims = props.registeredRoutes?.path;
    if (props.registeredRoutes) checkClaimsPath(this, 'registeredRoutes.path', claims);
    checkArchive(this, { ...props, safetyNet });
    this.routerName = props.routerName ?? this.node.path;
    this.topic = props.topic ?? this.newTopic(props);
    const { topic, routerName } = this;
    refuseFifoPublishers(this, topic);
    const plan = compile(table, {
      fifo: topic.fifo,
      safetyNet,
      bodyFilters: props.bodyFilters,
      unsubscribable: unsubscribable(props.destinations),
    });
    checkPlan(this, plan, topic);
    checkRoutes(this, plan);

    const defaults = { encryptionKey, removalPolicy };
    const taps = new Set(table.rules.flatMap(({ tap, to }) => (tap ? to : [])));
    checkRenames(this, [...plan.destinations.keys()], props.destinations);
    const options = new Map(Object.entries(props.destinations ?? {}));
    const destinations = new Map(
      [...plan.destinations].map(([name, { policy, scope }]) => [
        name,
        createTarget(destinationScope(this, options.get(name)?.group), name, options.get(name) ?? {}, {
          topic,
          policy,
          defaults,
          filterScope: scope,
          role: taps.has(name) ? 'router-tap' : undefined,
        }),
      ]),
    );
    this.queues = new Map([...destinations].flatMap(([name, { queue }]) => (queue ? [[name, queue] as const] : [])));
    this.destinationNames = [...destinations.keys()];
    warnOfShortVisibility(this, this.queues);
    const tableName = stateTableName(this);
    tagForErrors(this, this.queues, tableName);
    for (const target of destinations.values()) target.addConsumer?.();
    const fallback = new QueueTarget(this, 'Fallback', {
      topic,
      policy: plan.fallback.policy,
      defaults,
      role: 'router-fallback',
      rawMessageDelivery: false,
      queueProps: { visibilityTimeout: FALLBACK_VISIBILITY },
    });
    this.unmatchedQueue = new Queue(this, 'Unmatched', queueProps(defaults));
    suppressDlqNag(this.unmatchedQueue);

    const settleTime = props.settleTime ?? Duration.minutes(30);
    const { trustLabelledAttributes = false, discoverSubscriptions = false } = props;
    const holdQueue = addHoldQueue(this, this.unmatchedQueue, { ...defaults, fifo: topic.fifo }, FALLBACK_VISIBILITY);
    const storage = new RouterStorage(this, tableName, defaults, props.functionProps?.logRetention);
    const handler = new RouterFunction(this, 'Handler', {
      routes,
      routesFile,
      routerName,
      settleTime,
      destinations,
      topic,
      fallback,
      trustLabelledAttributes,
      discoverSubscriptions,
      storage,
      holdQueue,
      unmatchedQueue: this.unmatchedQueue,
      hasLambdaRoutes: plan.hasLambdaRoutes,
      hasClaims: claims !== undefined,
      functionProps: props.functionProps,
    });
    this.function = handler.lambda;
    addTracing(this, topic, handler.lambda, props);
    this.fallbackQueue = fallback.queue;
    const archive = props.archive && addArchive(this, props.archive, handler.lambda, encryptionKey);
    this.archiveBucket = archive?.bucket;
    for (const [name, queue] of this.queues) configureCrossAccountQueue(this, handler.lambda, name, queue);
    for (const target of destinations.values()) target.connect?.(handler.lambda, storage);
    if (claims) addClaims(handler.lambda, claims);
    orderDeploy(handler.lambda, [...destinations.values()], fallback);
    const subscriptions = [...destinations.values(), fallback].flatMap(({ subscription }) => subscription ?? []);
    const verifier = new Verifier(this, handler.lambda, holdQueue, subscriptions);

    this.parts = {
      routerName,
      topic,
      safetyNet,
      destinations,
      fallback,
      unmatchedQueue: this.unmatchedQueue,
      holdQueue,
      lambda: handler.lambda,
      verifier,
      stateTable: storage.table,
      plan: handler.plan,
      directory: handler.directory,
      encryptionKey,
      archive,
      claimsPath: claims,
      servesOthers:
        discoverSubscriptions || claims !== undefined || table.rules.some(({ outcome }) => outcome === 'external'),
    };
    if (alarms) addRouterAlarms(this, this.parts, props);
    if (props.dashboard ?? true) addDashboard(this, this.parts);
    addOutputs(this, this.parts, { ...props, settleTime });
    this.node.addValidation({ validate: () => capacityProblems(this, topic) });
  }

  queue<Name extends string>(name: DestinationName<Destination, Name>): IQueue {
    if (!this.destinationNames.includes(name)) unknownDestination(this, name, this.destinationNames);
    return this.queues.get(name) ?? fail(this, `Destination "${name}" has a topic or subscribers, and so no queue.`);
  }

  /** Where the messages go that the destination's consumer keeps failing. */
  deadLetterQueue<Name extends string>(name: DestinationName<Destination, Name>): IQueue {
    const { deadLetterQueue } = this.queue<Name>(name) as Partial<Queue>;
    return deadLetterQueue?.queue ?? fail(this, `The queue of "${name}" is imported, or has no dead-letter queue.`);
  }

  /** Allows the commands that only read, such as `status`, `peek` and `trace`. They show messages' bodies. */
  grantInspect(grantee: IGrantable): Grant {
    return new OperatorGrants(this, this.parts, grantee).inspect();
  }

  /** Allows every command: also `redrive`, `replay`, `discard`, `publish` and `probe`. */
  grantRepair(grantee: IGrantable): Grant {
    return new OperatorGrants(this, this.parts, grantee).repair();
  }

  private newTopic({ fifo, encryptionKey }: ContentRouterProps): Topic {
    // Always named, so that a queue in another stack can allow it, and adding such a queue does not replace it.
    const topicName = Names.uniqueResourceName(this, {
      maxLength: 200,
      separator: '-',
      allowedSpecialCharacters: '-_',
    });
    const topic = new Topic(this, 'Topic', {
      topicName,
      ...(fifo && { fifo }),
      masterKey: encryptionKey,
      enforceSSL: true,
    });
    allowServicePublishers(topic);
    return topic;
  }
}

/**
 * The router Lambda must know of a policy before SNS does. And on a topic that is already live, the first plan is trusted
 * at once, so the router Lambda must see no message from before the destinations were subscribed.
 */
function orderDeploy(lambda: IFunction, destinations: readonly Target[], fallback: Target): void {
  const resource = lambda.node.defaultChild as Construct;
  const subscriptions = destinations.flatMap(({ subscription }) => subscription ?? []);
  for (const subscription of subscriptions) subscription.node.addDependency(resource);
  fallback.subscription?.node.addDependency(resource, ...subscriptions);
}
