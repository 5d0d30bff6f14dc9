import { Annotations } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { Table } from '../routes/table';
import { quote } from '../util/text';
import type { ContentRouterProps } from './props';

/** Whether the router Lambda sees every message. Only a table on attributes alone can do without that. */
export function hasSafetyNet(
  scope: Construct,
  { safetyNet = true, discoverSubscriptions }: ContentRouterProps,
  { headers }: Table,
): boolean {
  const lifted = headers.find(({ source }) => source.kind !== 'attribute');
  if (!safetyNet && discoverSubscriptions) {
    Annotations.of(scope).addWarningV2(
      'sns-router:safetyNetKept',
      "safetyNet: false saves nothing with discoverSubscriptions. The router Lambda must see the messages that SNS's filters cannot, so it still sees every message. Remove safetyNet.",
    );
    return true;
  }
  if (safetyNet || !lifted) return safetyNet;
  Annotations.of(scope).addWarningV2(
    'sns-router:safetyNetKept',
    `safetyNet: false saves nothing, as header ${quote(lifted.name)} is read from the ${lifted.source.kind}. No filter policy can select all that the destinations miss, so the router Lambda still sees every message. Remove safetyNet, or route on attributes alone.`,
  );
  return true;
}
