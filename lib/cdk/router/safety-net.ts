import { Annotations } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { Table } from '../../routes/table';
import { quote } from '../../util/text';
import { isSameEnvironment } from '../monitoring/alarms';
import type { ContentRouterProps } from './props';

/** Whether the router Lambda sees every message. Only a table on attributes alone can do without that. */
export function hasSafetyNet(scope: Construct, props: ContentRouterProps, table: Table): boolean {
  if (props.safetyNet ?? true) return true;
  const need = needFor(scope, props, table);
  if (need) Annotations.of(scope).addWarningV2('sns-router:safetyNetKept', need);
  return need !== undefined;
}

function needFor(scope: Construct, props: ContentRouterProps, { headers }: Table): string | undefined {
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
