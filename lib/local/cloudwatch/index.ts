import { arnOf } from '../account';
import type { Provider, Service } from '../service';
import type { Alarm, AlarmProperties, Alarms } from './alarms';

const EVALUATION_MS = 250;

export function cloudwatch(alarms: Alarms): Service {
  let timer: NodeJS.Timeout | undefined;

  const alarm: Provider<AlarmProperties> = {
    replacedOn: ['AlarmName'],
    create(properties, { logicalId, generateName }) {
      const name = properties.AlarmName ?? generateName(255);
      const created: Alarm = { logicalId, name, properties, state: 'INSUFFICIENT_DATA' };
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

  const logGroup: Provider<{ LogGroupName?: string }> = {
    replacedOn: ['LogGroupName'],
    create(properties, context) {
      const name = properties.LogGroupName ?? context.generateName(512);
      return { ref: name, attributes: { Arn: arnOf('logs', `log-group:${name}:*`) } };
    },
  };

  const dashboard: Provider<{ DashboardName?: string }> = {
    replacedOn: ['DashboardName'],
    create: (properties, context) => ({ ref: properties.DashboardName ?? context.generateName(255) }),
  };

  return {
    resources: {
      'AWS::CloudWatch::Alarm': alarm,
      'AWS::CloudWatch::Dashboard': dashboard,
      'AWS::Logs::LogGroup': logGroup,
    },
    close: () => clearInterval(timer),
  };
}
