// EventBridge rules that invoke a function on a schedule.

import { randomUUID } from 'node:crypto';
import { ACCOUNT, arnOf, awsErrorOf, parseJsonInput, REGION, unsupported } from './account';
import type { Functions } from './lambda/function';
import type { Provider, Service } from './service';

interface RuleProperties {
  readonly Name?: string;
  readonly ScheduleExpression?: string;
  readonly State?: string;
  readonly Targets?: readonly { Arn: string; Input?: string }[];
}

const UNIT_MS: Readonly<Record<string, number>> = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };
const MAX_TIMER_MS = 2 ** 31 - 1;

export function schedules(functions: Functions): Service {
  const timers = new Map<string, NodeJS.Timeout>();

  function fire(arn: string, target: string, input: unknown): void {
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
    awsErrorOf(() => {
      const found = functions.find(target);
      found.checkInvoker('events.amazonaws.com', arn);
      void found.invoke(event);
    });
  }

  const rule: Provider<RuleProperties> = {
    replacedOn: ['Name'],
    create(properties, context) {
      const name = properties.Name ?? context.generateName(64);
      const arn = arnOf('events', `rule/${name}`);
      const remove = () => clearInterval(timers.get(arn));
      const update = ({ ScheduleExpression = '', State, Targets = [] }: RuleProperties) => {
        const [, count, unit = ''] = /^rate\(([1-9]\d*) (minute|hour|day)s?\)$/.exec(ScheduleExpression) ?? [];
        const unitMs = UNIT_MS[unit];
        if (!unitMs) throw unsupported('rules other than a rate() schedule');
        const targets = Targets.map(({ Arn, Input }) => {
          if (!functions.has(Arn)) throw unsupported(`the target ${Arn}, which is no deployed function`);
          return { Arn, input: parseJsonInput('Input', Input, 'ValidationException') };
        });
        remove();
        if (State === 'DISABLED') return;
        const tick = () => {
          for (const { Arn, input } of targets) fire(arn, Arn, input);
        };
        timers.set(arn, setInterval(tick, Math.min(Number(count) * unitMs, MAX_TIMER_MS)));
      };
      update(properties);
      return { ref: name, attributes: { Arn: arn }, update, remove };
    },
  };

  return { resources: { 'AWS::Events::Rule': rule }, close: () => timers.forEach(clearInterval) };
}
