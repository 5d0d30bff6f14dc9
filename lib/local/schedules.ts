// EventBridge rules on a schedule, whose targets are functions, queues or topics.

import { randomUUID } from 'node:crypto';
import { ACCOUNT, arnOf, awsErrorOf, integerIn, parseJsonInput, REGION, unsupported } from './account';
import { type AsynchronousDependencies, invokeAsynchronously } from './lambda/asynchronous';
import { neverRuns, type Provider, type Service } from './service';
import { sendToTarget } from './targets';

interface RuleProperties {
  readonly Name?: string;
  readonly ScheduleExpression?: string;
  readonly State?: string;
  readonly Targets?: readonly Target[];
}

interface Target {
  readonly Arn: string;
  readonly Input?: string;
  readonly InputPath?: string;
  readonly InputTransformer?: unknown;
  readonly RoleArn?: string;
  readonly SqsParameters?: { readonly MessageGroupId?: string };
  /** It is checked and has no effect, as handing an event to a local target never needs a retry. */
  readonly RetryPolicy?: { readonly MaximumEventAgeInSeconds?: number; readonly MaximumRetryAttempts?: number };
}

const UNIT_MS: Readonly<Record<string, number>> = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };
const INVALID = 'ValidationException';
const SERVICE = 'events.amazonaws.com';
const MAX_TIMER_MS = 2 ** 31 - 1;

export function schedules(deps: AsynchronousDependencies): Service & { runAll(): Promise<void> } {
  const { functions, queues, topics, access } = deps;
  const enabled = new Map<string, { readonly timer?: NodeJS.Timeout | undefined; run(): unknown }>();

  function checkTarget({ Arn, Input, InputPath, InputTransformer, RetryPolicy = {} }: Target): void {
    if (!functions.holds(Arn) && !queues.has(Arn) && !topics.has(Arn))
      throw unsupported(`the target ${Arn}, which is no deployed function, queue or topic`);
    if (InputPath || InputTransformer) throw unsupported("a target's InputPath or InputTransformer");
    parseJsonInput('Input', Input, INVALID);
    integerIn('MaximumEventAgeInSeconds', RetryPolicy.MaximumEventAgeInSeconds ?? 60, 60, 86_400, INVALID);
    integerIn('MaximumRetryAttempts', RetryPolicy.MaximumRetryAttempts ?? 0, 0, 185, INVALID);
  }

  async function fire(arn: string, { Arn, Input, RoleArn, SqsParameters }: Target): Promise<void> {
    const body = Input ?? JSON.stringify(scheduledEvent(arn));
    if (!functions.holds(Arn)) {
      const role = RoleArn && access.credentialsFor(access.role(RoleArn));
      const caller = role ? access.identify(role.accessKeyId) : { name: SERVICE, sourceArn: arn };
      const message = { body, attributes: {}, groupId: SqsParameters?.MessageGroupId };
      return sendToTarget(deps, `the schedule ${arn}`, caller, Arn, message);
    }
    // The error is dropped: a denial has been reported as an event.
    if (awsErrorOf(() => functions.find(Arn).checkInvoker(SERVICE, arn))) return;
    await invokeAsynchronously(deps, Arn, JSON.parse(body));
  }

  function watchSkipped({ ScheduleExpression, State }: RuleProperties, description: string) {
    if (!ScheduleExpression || State === 'DISABLED') return undefined;
    const key = randomUUID();
    enabled.set(key, { run: () => deps.emit({ type: 'unsupported', reason: `It is time for ${description}` }) });
    return () => enabled.delete(key);
  }

  const rule: Provider<RuleProperties> = {
    replacedOn: ['Name'],
    create(properties, context) {
      const name = properties.Name ?? context.generateName(64);
      const arn = arnOf('events', `rule/${name}`);
      const remove = () => {
        clearInterval(enabled.get(arn)?.timer);
        enabled.delete(arn);
      };
      const update = ({ ScheduleExpression = '', State, Targets = [] }: RuleProperties) => {
        const [, count, unit = ''] = /^rate\(([1-9]\d*) (minute|hour|day)s?\)$/.exec(ScheduleExpression) ?? [];
        const unitMs = UNIT_MS[unit];
        if (!unitMs && !ScheduleExpression.startsWith('cron(')) throw unsupported('rules other than a schedule');
        Targets.forEach(checkTarget);
        remove();
        if (State === 'DISABLED') return;
        const run = () => Promise.all(Targets.map((target) => fire(arn, target)));
        // A cron() schedule runs only on request.
        const timer = unitMs ? setInterval(run, Math.min(Number(count) * unitMs, MAX_TIMER_MS)) : undefined;
        enabled.set(arn, { run, timer });
      };
      update(properties);
      return { ref: name, attributes: { Arn: arn }, update, remove };
    },
    watchSkipped,
  };

  return {
    resources: { 'AWS::Events::Rule': rule, ...neverRuns('AWS::Scheduler::Schedule', watchSkipped) },
    async runAll() {
      // It stands for the next run, which would otherwise begin beside it.
      for (const { timer } of enabled.values()) timer?.refresh();
      await Promise.all([...enabled.values()].map(({ run }) => run()));
    },
    close() {
      for (const { timer } of enabled.values()) clearInterval(timer);
    },
  };
}

function scheduledEvent(ruleArn: string): object {
  return {
    version: '0',
    id: randomUUID(),
    'detail-type': 'Scheduled Event',
    source: 'aws.events',
    account: ACCOUNT,
    time: new Date().toISOString(),
    region: REGION,
    resources: [ruleArn],
    detail: {},
  };
}
