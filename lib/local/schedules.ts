// EventBridge rules that invoke a function on a schedule.

import { randomUUID } from 'node:crypto';
import { ACCOUNT, arnOf, awsErrorOf, integerIn, parseJsonInput, REGION, unsupported } from './account';
import type { Functions } from './lambda/functions';
import type { Provider, Service } from './service';

interface RuleProperties {
  readonly Name?: string;
  readonly ScheduleExpression?: string;
  readonly State?: string;
  readonly Targets?: readonly Target[];
}

interface Target {
  readonly Arn: string;
  readonly Input?: string;
  /** It is checked and has no effect, as handing an event to a local function never needs a retry. */
  readonly RetryPolicy?: { readonly MaximumEventAgeInSeconds?: number; readonly MaximumRetryAttempts?: number };
}

const UNIT_MS: Readonly<Record<string, number>> = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };
const INVALID = 'ValidationException';
const MAX_TIMER_MS = 2 ** 31 - 1;

export function schedules(functions: Functions): Service & { runAll(): Promise<void> } {
  const enabled = new Map<string, { readonly timer: NodeJS.Timeout | undefined; run(): Promise<unknown> }>();

  async function fire(arn: string, target: string, input: unknown): Promise<void> {
    const event = input ?? {
      version: '0',
      id: randomUUID(),
      'detail-type': 'Scheduled Event',
      source: 'aws.events',
      account: ACCOUNT,
      time: new Date().toISOString(),
      region: REGION,
      resources: [arn],
      detail: {},
    };
    // The error is dropped: a denial has been reported as an event.
    if (awsErrorOf(() => functions.find(target).checkInvoker('events.amazonaws.com', arn))) return;
    await functions.find(target).invoke(event);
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
        const targets = Targets.map(({ Arn, Input, RetryPolicy = {} }) => {
          if (awsErrorOf(() => functions.find(Arn)))
            throw unsupported(`the target ${Arn}, which is no deployed function`);
          integerIn('MaximumEventAgeInSeconds', RetryPolicy.MaximumEventAgeInSeconds ?? 60, 60, 86_400, INVALID);
          integerIn('MaximumRetryAttempts', RetryPolicy.MaximumRetryAttempts ?? 0, 0, 185, INVALID);
          return { Arn, input: parseJsonInput('Input', Input, INVALID) };
        });
        remove();
        if (State === 'DISABLED') return;
        const run = () => Promise.all(targets.map(({ Arn, input }) => fire(arn, Arn, input)));
        // A cron() schedule runs only on request.
        const timer = unitMs ? setInterval(run, Math.min(Number(count) * unitMs, MAX_TIMER_MS)) : undefined;
        enabled.set(arn, { run, timer });
      };
      update(properties);
      return { ref: name, attributes: { Arn: arn }, update, remove };
    },
  };

  return {
    resources: { 'AWS::Events::Rule': rule },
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
