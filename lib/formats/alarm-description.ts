// An alarm's description. CloudFormation names the alarms, so this is also how a router's own are found.

export interface AlarmText {
  /** What happened, with no full stop. */
  readonly what: string;
  readonly command: string;
  /** The section of the runbook. */
  readonly section: string;
}

/** CloudWatch takes a description of 1,024 characters. */
export const MAX_ALARM_NAME = 160;
const REST = /^(.+)\. First run `(.+)`\. See docs\/runbook\.md#([\w-]+) /s;

export function routerSubject(routerName: string): string {
  return `Router ${routerName}`;
}

export function alarmDescription(subject: string, stackName: string, { what, command, section }: AlarmText): string {
  return `${opening(subject, stackName)}${what}. First run \`${command}\`. See docs/runbook.md#${section} in the sns-router package.`;
}

/** `undefined` for an alarm of anything else. */
export function readAlarmDescription(subject: string, stackName: string, description: string): AlarmText | undefined {
  const start = opening(subject, stackName);
  const [, what, command = '', section = ''] =
    (description.startsWith(start) && REST.exec(description.slice(start.length))) || [];
  return what === undefined ? undefined : { what, command, section };
}

function opening(subject: string, stackName: string): string {
  return `${subject.slice(0, MAX_ALARM_NAME)} in stack ${stackName}: `;
}
