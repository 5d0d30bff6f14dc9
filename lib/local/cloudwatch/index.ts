import { arnOf } from '../account';
import type { Access } from '../iam/access';
import type { Provider, Service } from '../service';
import type { Alarm, AlarmProperties, Alarms } from './alarms';
import { cloudwatchApi } from './api';

const EVALUATION_MS = 250;

export function cloudwatch(alarms: Alarms, access: Access): Service {
  let timer: NodeJS.Timeout | undefined;

  const alarm: Provider<AlarmProperties> = {
    replacedOn: ['AlarmName'],
    create(properties, { logicalId, generateName }) {
      const name = properties.AlarmName ?? generateName(255);
      const created: Alarm = { logicalId, name, properties, state: 'INSUFFICIENT_DATA', changedAt: Date.now() };
      alarms.all.add(created);
      timer ??= setInterval(() => alarms.evaluate(), EVALUATION_MS);
      return {
        ref: name,
        attributes: { Arn: arnOf('cloudwatch', `alarm:${name}`) },
        update: (next) => Object.assign(created, { properties: next }),
        remove: () => alarms.all.delete(created),
      };
    },
  };

  return {
    api: cloudwatchApi(alarms, access),
    resources: {
      'AWS::CloudWatch::Alarm': alarm,
      'AWS::CloudWatch::Dashboard': nameOnly('DashboardName', 255),
      'AWS::XRay::ResourcePolicy': nameOnly('PolicyName', 128),
      'AWS::Logs::LogGroup': nameOnly('LogGroupName', 512, (name) => arnOf('logs', `log-group:${name}:*`)),
    },
    close: () => clearInterval(timer),
  };
}

/** A resource type that is accepted and does nothing. */
function nameOnly(key: string, maxLength: number, arn?: (name: string) => string): Provider<Record<string, string>> {
  return {
    replacedOn: [key],
    create(properties, context) {
      const name = properties[key] ?? context.generateName(maxLength);
      return { ref: name, attributes: { Arn: arn?.(name) } };
    },
  };
}
