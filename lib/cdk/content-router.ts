import { Duration, Names } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { compile } from '../compiler/compile';
import type { Manifest } from '../formats/directory';
import { writeManifestHeaders } from '../formats/manifest-headers';
import { manifestDigests } from '../formats/table-digest';
import { tableOf } from '../routes/define';
import { readsBody } from '../routes/table';
import { fail } from './access';
import { addRouterAlarms, type RouterParts } from './alarms';
import { addArchive, checkArchive } from './archive';
import { capacityProblems, checkPlan } from './capacity';
import { checkProps, unknownDestination, warnOfRoutes } from './check-props';
import { addClaims, checkClaimsPath } from './claims';
import { addDashboard } from './dashboard';
import { orderDeploy } from './deploy-order';
import { addDriftCheck, placeDriftCheck } from './drift-check';
import { destinationScope } from './groups';
import { type ContentRouterAttributes, ImportedRouter } from './imported-router';
import { addOutputs } from './outputs';
import type { ContentRouterProps } from './props';
import { queueProps, suppressDlqNag } from './queues';
import { ContentRouterBase, type IContentRouter } from './router-base';
import { FALLBACK_VISIBILITY, RouterFunction } from './router-function';
import { configureCrossAccountQueue } from './router-grants';
import { hasSafetyNet } from './safety-net';
import { allowServicePublishers } from './service-publishers';
import { createTarget, unsubscribable } from './targets/create-target';
import { warnOfShortVisibility } from './targets/function-timeouts';
import { QueueTarget } from './targets/queue-target';
import { addTracing } from './tracing';

/** A topic that routes each message to the queues that a table names for it, and keeps those that match nothing. */
export class ContentRouter extends ContentRouterBase {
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
    const plan = compile(table, {
      fifo: topic.fifo,
      safetyNet,
      bodyFilters: props.bodyFilters,
      unsubscribable: unsubscribable(props.destinations),
    });
    checkPlan(this, plan, topic);
    warnOfRoutes(this, plan);

    const scoped = props.bodyFilters !== undefined || readsBody(table);
    const defaults = { encryptionKey, removalPolicy };
    const options = new Map(Object.entries(props.destinations ?? {}));
    const destinations = new Map(
      [...plan.destinations].map(([name, { policy, scope }]) => [
        name,
        createTarget(destinationScope(this, options.get(name)?.group), name, options.get(name) ?? {}, {
          topic,
          policy,
          defaults,
          filterScope: scoped ? scope : undefined,
        }),
      ]),
    );
    this.queues = new Map([...destinations].flatMap(([name, { queue }]) => (queue ? [[name, queue] as const] : [])));
    this.destinationNames = [...destinations.keys()];
    warnOfShortVisibility(this, this.queues);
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
    const { trustLabelledAttributes = false, discoverSubscriptions = false } = props;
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
      discoverSubscriptions,
      liveSuffix: driftCheck.parameterSuffix,
      unmatchedQueue: this.unmatchedQueue,
      hasOwnRoutes: plan.hasLambdaRoutes || claims !== undefined,
      functionProps: props.functionProps,
    });
    this.function = handler.lambda;
    addTracing(this, topic, handler.lambda, props);
    this.fallbackQueue = fallback.queue;
    const archive = props.archive && addArchive(this, props.archive, handler.lambda, encryptionKey);
    this.archiveBucket = archive?.bucket;
    for (const [name, queue] of this.queues) configureCrossAccountQueue(this, handler.lambda, name, queue);
    for (const target of destinations.values()) target.connect?.(handler.lambda);
    if (claims) addClaims(driftCheck.scope, claims, handler, fallback.deadLetterQueues);
    orderDeploy(handler.lambda, [...destinations.values()], fallback);
    const subscriptions = [...destinations.values(), fallback].flatMap(({ subscription }) => subscription ?? []);
    addDriftCheck(driftCheck.scope, handler.lambda, handler.live, subscriptions, discoverSubscriptions);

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
      driftCheck: driftCheck.scope,
    };
    if (alarms) addRouterAlarms(this, parts, props.alarmTopic, alarms === true ? {} : alarms);
    if (props.dashboard ?? true) addDashboard(this, parts);
    const manifest: Manifest = {
      v: 1,
      routerName,
      topicArn: topic.topicArn,
      fifo: topic.fifo,
      typeHeader: table.typeHeader,
      ...writeManifestHeaders(table.headers),
      ...manifestDigests(routes),
      unmatched: unmatchedQueue.queueUrl,
      fallback: fallback.queue.queueUrl,
      fallbackDlq: (fallback.deadLetterQueues[1] as IQueue).queueUrl,
      fallbackSubscriptionDlq: fallback.deadLetterQueues[0].queueUrl,
      directory: handler.directory,
      ...(claims && { claims }),
      ...(archive && { archive: archive.location }),
      plan: handler.plan,
      live: handler.live,
      function: handler.lambda.functionName,
      ...(props.bodyFilters === false && { bodyFilters: false }),
      ...(trustLabelledAttributes && { trustLabelledAttributes }),
      ...(discoverSubscriptions && { discoverSubscriptions }),
      settleMillis: settleTime.toMilliseconds(),
    };
    addOutputs(this, manifest, destinations);
    this.node.addValidation({ validate: () => capacityProblems(this, topic) });
  }

  queue(name: string): IQueue {
    if (!this.destinationNames.includes(name)) unknownDestination(this, name, this.destinationNames);
    return this.queues.get(name) ?? fail(this, `Destination "${name}" has a topic or subscribers, and so no queue.`);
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
