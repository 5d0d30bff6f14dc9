import { Annotations, type Duration, Stack, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { Plan } from '../../compiler/compile';
import { failedExamples } from '../../routes/examples';
import { destinationsOf, type Table } from '../../routes/table';
import { append } from '../../util/collections';
import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import { fail, isAwsManaged } from '../access/access';
import { groupNameProblem } from '../router/groups';
import type { ContentRouterProps, RouterFunctionOptions } from '../router/props';
import { ROUTER_PROPS, warnOfUnknownProps } from './known-props';
import { checkTestEnvironment } from './test-environment';
import { checkTopic } from './topic';
import { warnOfTopicAccount } from './topic-account';

const MAX_WARNINGS = 50;
/** How long AWS says that a change of filter policy can take. */
const SNS_SETTLE_MINUTES = 15;
const FUNCTION_RANGES = [
  ['memorySize', 128, 10_240],
  ['maxConcurrency', 2, 1000],
] as const;

export function checkProps(scope: Construct, props: ContentRouterProps, table: Table): void {
  const { topic, fifo, routerName } = props;
  warnOfUnknownProps(scope, props, ROUTER_PROPS);
  const names = destinationsOf(table);
  // Before the examples, which a token would fail for no reason that they could give.
  refuseTokens(scope, props.routes.definition.headers, 'A header');
  for (const route of props.routes.definition.routes) refuseTokens(scope, route, `Route ${quote(route.name)}`);
  const failed = failedExamples(table);
  if (failed.length > 0) fail(scope, `The table fails its own examples:\n  ${failed.join('\n  ')}`);
  checkTestEnvironment(scope, table, props.routesFile);

  if (topic) checkTopic(scope, topic, fifo);
  if (topic) warnOfTopicAccount(scope, topic, props);
  if (props.settleTime) checkSettleTime(scope, props.settleTime);
  checkRouterName(scope, routerName);
  checkFunctionProps(scope, props.functionProps ?? {});
  if (isAwsManaged(props.encryptionKey)) {
    fail(
      scope,
      'encryptionKey is an AWS-managed key, which SNS may not use for queues. Use your own key, or leave it out.',
    );
  }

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

export function checkRouterName(scope: Construct, routerName: string | undefined): void {
  if (routerName !== undefined && (Token.isUnresolved(routerName) || !/^[!-~][ -~]{0,254}$/.test(routerName))) {
    fail(scope, `routerName is ${quote(routerName)}. Give 1 to 255 printable ASCII characters, known at synth time.`);
  }
}

function checkFunctionProps(scope: Construct, options: RouterFunctionOptions): void {
  for (const [prop, min, max] of FUNCTION_RANGES) {
    const value = options[prop];
    if (value === undefined || (Number.isInteger(value) && value >= min && value <= max)) continue;
    fail(scope, `functionProps.${prop} is ${value}. Give a whole number from ${min} to ${max}, known at synth.`);
  }
}

function checkSettleTime(scope: Construct, settleTime: Duration): void {
  if (settleTime.isUnresolved()) fail(scope, 'settleTime holds a CDK token. Give a duration that is known at synth.');
  if (settleTime.toMinutes({ integral: false }) >= SNS_SETTLE_MINUTES) return;
  Annotations.of(scope).addWarningV2(
    'sns-router:shortSettleTime',
    `settleTime is ${settleTime.toHumanString()}, but SNS can take ${SNS_SETTLE_MINUTES} minutes to apply a filter policy. Messages published after a rule change can be lost with no alarm. Give at least ${SNS_SETTLE_MINUTES} minutes, or leave it out.`,
  );
}

/** The compiler and the router Lambda would take a token's placeholder for the value. */
export function refuseTokens(scope: Construct, conditions: unknown, where = 'A condition'): void {
  JSON.stringify(conditions, (_, value: unknown) => {
    if (!Token.isUnresolved(value)) return value;
    fail(scope, `${where} holds a CDK token, such as a region or a parameter. Give a value that is known at synth.`);
  });
}

export function unknownDestination(scope: Construct, name: string, names: readonly string[]): never {
  fail(scope, `No route goes to ${quote(name)}. ${suggestion(name, names)}`);
}

/** Refuses the routes that are sure to go wrong, and warns of those that may. */
export function checkRoutes(scope: Construct, { routes, hazards }: Plan): void {
  const refusals = hazards.flatMap(({ refused, message }) => (refused ? message : []));
  if (refusals.length > 0) fail(scope, refusals.slice(0, MAX_WARNINGS).join('\n  '));
  const warn = (kind: string, subject: string, text: string): void =>
    Annotations.of(scope).addWarningV2(`sns-router:${kind}:${subject.replace(/[^\w.-]/g, '_')}`, text);
  for (const { route, why } of routes.filter(({ path }) => path === 'dead').slice(0, MAX_WARNINGS))
    warn('deadRoute', route, `Route ${quote(route)} can never match. ${why}`);
  const byKind = new Map<string, Plan['hazards'][number][]>();
  for (const hazard of hazards) append(byKind, hazard.kind, hazard);
  for (const own of byKind.values())
    for (const { kind, subject, message } of own.slice(0, MAX_WARNINGS)) warn(kind, subject, message);
}
