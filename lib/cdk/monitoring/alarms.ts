// An alarm's description is all that the person who is paged gets, so it says what happened, where, and what to run.

import { Annotations, ScopedAws, Stack, Token } from 'aws-cdk-lib';
import { Alarm, CfnAlarm, type IMetric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { alarmDescription, MAX_ALARM_NAME } from '../../formats/alarm-description';
import { shellWord } from '../../util/text';
import { allowAlarms } from '../access/service-publishers';
import { combined, EACH_MINUTE } from './metrics';

export interface AlarmDefinition {
  /** In kebab case, it is the alarm's section in the runbook. */
  readonly id: string;
  readonly metric: IMetric;
  /** The alarm is raised at this value. Default 1. */
  readonly threshold?: number;
  readonly what: string;
  /** The first command to run. */
  readonly command: string;
}

/** Makes the alarms of one construct. */
export class Alarms {
  private readonly stackName: string;
  private readonly regionFlag: string;

  constructor(
    scope: Construct,
    private readonly subject: string,
    private readonly topic: ITopic | undefined,
  ) {
    if (topic) allowAlarms(scope, topic);
    const stack = Stack.of(scope);
    // A nested stack's own `stackName` would make the stacks in it depend on their parent's resource.
    this.stackName = Token.isUnresolved(stack.stackName) ? new ScopedAws(stack).stackName : stack.stackName;
    this.regionFlag = Token.isUnresolved(stack.region) ? '' : ` --region ${stack.region}`;
  }

  add(scope: Construct, { id, metric, threshold = 1, what, command }: AlarmDefinition): void {
    const section = id.replace(/(?<=.)(?=[A-Z])/g, '-').toLowerCase();
    const alarm = new Alarm(scope, `${id}Alarm`, {
      metric,
      threshold,
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      alarmDescription: alarmDescription(this.subject, this.stackName, {
        what,
        command: command + this.regionFlag,
        section,
      }),
    });
    if (this.topic) alarm.addAlarmAction(new SnsAction(this.topic));
  }

  /** One alarm for several queues keeps a stack within CloudFormation's 500 resources. */
  deadLetters(scope: Construct, queues: readonly IQueue[], owner: string, command: string): void {
    const depths = queues.map((queue) => queue.metricApproximateNumberOfMessagesVisible(EACH_MINUTE));
    const what = `messages could not be delivered or handled, and are in a dead-letter queue of ${owner}`;
    this.add(scope, { id: 'DeadLetters', metric: combined('SUM', depths), what, command });
  }

  /** One of our commands, aimed at a router in this stack. Without its name, the command lists those to choose from. */
  routerCommand(routerName: string, words: string): string {
    const name = shellWord(routerName);
    return `npx sns-router ${words} --stack ${this.stackName}${name.length <= MAX_ALARM_NAME ? ` --router ${name}` : ''}`;
  }
}

/** For a queue that none of our commands reads. */
export function browseCommand({ queueUrl }: IQueue): string {
  return `aws sqs receive-message --queue-url ${queueUrl} --message-attribute-names All --visibility-timeout 0`;
}

/** It runs with the validations, when every aspect has added its actions. */
export function warnIfNobodyIsNotified(scope: Construct): void {
  scope.node.addValidation({
    validate() {
      const alarms = scope.node.findAll().filter((child) => child instanceof CfnAlarm);
      if (alarms.some((alarm) => !Stack.of(alarm).resolve(alarm.alarmActions)?.length)) {
        Annotations.of(scope).addWarningV2(
          'sns-router:noAlarmTopic',
          'The alarms notify nobody, so messages can be parked or dead-lettered, and expire, unnoticed. Set alarmTopic to a topic that reaches whoever is on call.',
        );
      }
      return [];
    },
  });
}
