// What synth refuses or warns of in a router's props.

import { Annotations, type Duration, Stack, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { failedExamples } from '../../routes/examples';
import { destinationsOf, type Table } from '../../routes/table';
import { isObject } from '../../util/json';
import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import { isAwsManaged } from '../access/keys';
import { isSameEnvironment } from '../resources/environment';
import type { AlarmOptions, ContentRouterProps } from '../router/props';
import { groupNameProblem } from '../targets/groups';
import { type KnownProps, warnOfUnknownProps } from './known-props';
import { checkDuration, checkName, fail, knownSeconds, wholeNumber } from './refusals';
import { refuseTokens } from './routes';
import { checkTopic } from './topic';

/** How long AWS says that a change of filter policy can take. */
const SNS_SETTLE_MINUTES = 15;

const KNOWN_PROPS = {
  routes: true,
  routesFile: true,
  routerName: true,
  topic: true,
  fifo: true,
  encryptionKey: true,
  safetyNet: true,
  settleTime: true,
  trustLabelledAttributes: true,
  discoverSubscriptions: true,
  bodyFilters: true,
  tracing: { resourcePolicy: true },
  removalPolicy: true,
  alarmTopic: true,
  dashboard: true,
  archive: { retention: true, bucket: true, prefix: true },
  alarms: { unroutableThreshold: true, fallbackBacklog: true, deadLetterExpiry: true },
  functionProps: { memorySize: true, maxConcurrency: true, logRetention: true, roleName: true },
  registeredRoutes: { path: true },
  destinations: {
    '*': {
      renamedFrom: true,
      group: true,
      function: true,
      topic: true,
      subscribers: true,
      queue: true,
      maxReceiveCount: true,
      maxAge: true,
      rawMessageDelivery: true,
      queueProps: {
        queueName: true,
        retentionPeriod: true,
        deliveryDelay: true,
        maxMessageSizeBytes: true,
        receiveMessageWaitTime: true,
        visibilityTimeout: true,
        encryption: true,
        encryptionMasterKey: true,
        dataKeyReuse: true,
        fifo: true,
        contentBasedDeduplication: true,
        deduplicationScope: true,
        fifoThroughputLimit: true,
        removalPolicy: true,
        enforceSSL: true,
        deadLetterQueue: { queue: true, maxReceiveCount: true },
        redriveAllowPolicy: { redrivePermission: true, sourceQueues: true },
      },
    },
  },
} as const satisfies KnownProps<ContentRouterProps>;

export function checkProps(scope: Construct, props: ContentRouterProps, table: Table): void {
  const { routes, topic, settleTime } = props;
  warnOfUnknownProps(scope, props, KNOWN_PROPS);
  if (!routes.definition) fail(scope, 'routes is not a route table. Give what defineRoutes returns.');
  // Before the examples, which a token would fail for no reason that they could give.
  refuseTokens(scope, routes.definition.headers, 'A header');
  for (const route of routes.definition.routes) refuseTokens(scope, route, `Route ${quote(route.name)}`);
  const failed = failedExamples(table);
  if (failed.length > 0) fail(scope, `The table fails its own examples:\n  ${failed.join('\n  ')}`);

  if (topic) checkTopic(scope, topic, props);
  if (settleTime !== undefined) checkSettleTime(scope, settleTime);
  checkName(scope, 'routerName', props.routerName);
  const { memorySize, maxConcurrency } = props.functionProps ?? {};
  if (memorySize !== undefined) wholeNumber(scope, 'functionProps.memorySize', memorySize, 128, 10_240);
  if (maxConcurrency !== undefined) wholeNumber(scope, 'functionProps.maxConcurrency', maxConcurrency, 2, 1000);
  if (isObject(props.alarms)) checkAlarmOptions(scope, props.alarms);
  if (isAwsManaged(props.encryptionKey)) {
    fail(
      scope,
      'encryptionKey is an AWS-managed key, which SNS may not use for queues. Use your own key, or leave it out.',
    );
  }

  checkDestinations(scope, props, destinationsOf(table));
}

function checkDestinations(scope: Construct, props: ContentRouterProps, names: readonly string[]): void {
  const owners = new Map<string, string>();
  for (const [name, options] of Object.entries(props.destinations ?? {})) {
    if (!names.includes(name)) unknownDestination(scope, name, names);
    const problem = groupNameProblem(options?.group);
    if (problem) fail(scope, `The group of ${quote(name)} ${problem}`);
    if (!options?.queue) continue;
    const arn = JSON.stringify([
      Stack.of(scope).resolve(options.queue.queueArn),
      Token.isUnresolved(options.queue.queueArn) && Stack.of(options.queue).node.path,
    ]);
    if (owners.has(arn)) {
      fail(
        scope,
        `${quote(owners.get(arn))} and ${quote(name)} have the same queue, and SNS subscribes a queue only once. Make them one destination.`,
      );
    }
    owners.set(arn, name);
  }
}

/** Only CloudWatch reads these, so they may be tokens. */
function checkAlarmOptions(scope: Construct, { unroutableThreshold, fallbackBacklog }: AlarmOptions): void {
  if (unroutableThreshold !== undefined && !Token.isUnresolved(unroutableThreshold))
    wholeNumber(scope, 'alarms.unroutableThreshold', unroutableThreshold, 1);
  if (fallbackBacklog !== undefined)
    checkDuration(scope, 'alarms.fallbackBacklog', fallbackBacklog, 'Duration.minutes(5)');
}

function checkSettleTime(scope: Construct, settleTime: Duration): void {
  if (knownSeconds(scope, 'settleTime', settleTime, 'Duration.minutes(30)') >= SNS_SETTLE_MINUTES * 60) return;
  Annotations.of(scope).addWarningV2(
    'sns-router:shortSettleTime',
    `settleTime is ${settleTime.toHumanString()}, but SNS can take ${SNS_SETTLE_MINUTES} minutes to apply a filter policy. Messages published after a rule change can be lost with no alarm. Give at least ${SNS_SETTLE_MINUTES} minutes, or leave it out.`,
  );
}

export function unknownDestination(scope: Construct, name: string, names: readonly string[]): never {
  fail(scope, `No route goes to ${quote(name)}. ${suggestion(name, names)}`);
}

/** Whether the router Lambda sees every message. Only a table on attributes alone can do without that. */
export function hasSafetyNet(scope: Construct, props: ContentRouterProps, table: Table): boolean {
  if (props.safetyNet ?? true) return true;
  const need = whySafetyNetStays(scope, props, table);
  if (need) Annotations.of(scope).addWarningV2('sns-router:safetyNetKept', need);
  return need !== undefined;
}

function whySafetyNetStays(scope: Construct, props: ContentRouterProps, { headers }: Table): string | undefined {
  if (props.discoverSubscriptions)
    return "safetyNet: false saves nothing with discoverSubscriptions. The router Lambda must see the messages that SNS's filters cannot, so it still sees every message. Remove safetyNet.";
  const lifted = headers.find(({ source }) => source.kind !== 'attribute');
  if (lifted)
    return `safetyNet: false saves nothing, as header ${quote(lifted.name)} is read from the ${lifted.source.kind}. No filter policy can select all that the destinations miss, so the router Lambda still sees every message. Remove safetyNet, or route on attributes alone.`;
  const [foreign] =
    Object.entries(props.destinations ?? {}).find(([, each]) => each?.queue && !isSameEnvironment(scope, each.queue)) ??
    [];
  return (
    foreign &&
    `safetyNet: false saves nothing, as the queue of ${quote(foreign)} is in another account. SNS sends it nothing until its owner confirms, so the router Lambda still sees every message. Remove safetyNet.`
  );
}
