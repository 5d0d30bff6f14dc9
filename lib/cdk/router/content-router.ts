import { Duration, Names } from 'aws-cdk-lib';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { compile } from '../../compiler/compile';
import { MANIFEST_VERSION, type Manifest } from '../../formats/directory';
import { tableDigest } from '../../formats/table-digest';
import { tableOf } from '../../routes/define';
import { fail } from '../access/access';
import { type OperatedParts, OperatorGrants } from '../access/operator-grants';
import { allowServicePublishers, refuseFifoPublishers } from '../access/service-publishers';
import { capacityProblems, checkPlan } from '../checks/capacity';
import { checkProps, checkRoutes, unknownDestination } from '../checks/props';
import { addClaims, checkClaimsPath } from '../claims/claims';
import { addDashboard } from '../monitoring/dashboard';
import { tagForErrors } from '../monitoring/handler-errors';
import { addRouterAlarms, type RouterParts } from '../monitoring/router-alarms';
import { addTracing } from '../monitoring/tracing';
import { addHoldQueue, queueProps, suppressDlqNag } from '../resources/queues';
import { FALLBACK_VISIBILITY, RouterFunction } from '../router-function/function';
import { configureCrossAccountQueue } from '../router-function/grants';
import { RouterStorage, stateTableName } from '../router-function/storage';
import { Verifier } from '../router-function/verifier';
import { checkRenames, createTarget, unsubscribable } from '../targets/create-target';
import { warnOfShortVisibility } from '../targets/function-timeouts';
import { QueueTarget } from '../targets/queue-target';
import { addArchive, checkArchive } from './archive';
import { ContentRouterBase, type DestinationName, type IContentRouter } from './base';
import { orderDeploy } from './deploy-order';
import { destinationScope } from './groups';
import { type ContentRouterAttributes, ImportedRouter } from './imported';
import { addOutputs, manifestHeaders } from './outputs';
import type { ContentRouterProps } from './props';
import { hasSafetyNet } from './safety-net';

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
  /** With `archive`. */
  readonly archiveBucket: IBucket | undefined;
  private readonly destinationNames: readonly string[];
  private readonly queues: ReadonlyMap<string, IQueue>;
  private readonly operated: OperatedParts;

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

    const { unmatchedQueue } = this;
    const parts: RouterParts = {
      routerName,
      topic,
      safetyNet,
      hasArchive: Boolean(archive),
      hasClaims: claims !== undefined,
      destinations,
      fallback,
      unmatchedQueue,
      lambda: handler.lambda,
      holdQueue,
      verifier,
    };
    if (alarms) addRouterAlarms(this, parts, props);
    if (props.dashboard ?? true) addDashboard(this, parts);
    this.operated = {
      ...parts,
      plan: handler.plan,
      stateTableArn: storage.table.tableArn,
      encryptionKey,
      archive,
      claimsPath: claims,
      servesOthers:
        discoverSubscriptions || claims !== undefined || table.rules.some(({ outcome }) => outcome === 'external'),
    };
    const manifest: Manifest = {
      v: MANIFEST_VERSION,
      routerName,
      topicArn: topic.topicArn,
      fifo: topic.fifo,
      typeHeader: table.typeHeader,
      headers: manifestHeaders(table.headers),
      table: tableDigest(routes),
      unmatched: unmatchedQueue.queueUrl,
      fallback: fallback.queue.queueUrl,
      fallbackDlq: (fallback.deadLetterQueues[1] as IQueue).queueUrl,
      fallbackSubscriptionDlq: fallback.deadLetterQueues[0].queueUrl,
      hold: holdQueue.queueUrl,
      stateTable: storage.table.tableName,
      directory: handler.directory,
      ...(claims && { claims }),
      ...(archive && { archive: archive.location }),
      plan: handler.plan,
      function: handler.lambda.functionName,
      ...(props.bodyFilters === false && { bodyFilters: false }),
      ...(!safetyNet && { safetyNet }),
      ...(trustLabelledAttributes && { trustLabelledAttributes }),
      ...(discoverSubscriptions && { discoverSubscriptions }),
      settleMillis: settleTime.toMilliseconds(),
    };
    addOutputs(this, manifest, destinations);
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
    return new OperatorGrants(this, this.operated, grantee).inspect();
  }

  /** Allows every command: also `redrive`, `replay`, `discard`, `publish` and `probe`. */
  grantRepair(grantee: IGrantable): Grant {
    return new OperatorGrants(this, this.operated, grantee).repair();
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
