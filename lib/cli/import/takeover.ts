// What `import` says of the deploys that take queues over from their subscriptions.

import type { ImportedTable } from '../../analysis/import/import';
import { inLine, quote } from '../../util/text';

export function takeoverSteps({ destinations }: ImportedTable): string[] {
  if (destinations.size === 0) return [];
  const names = inLine([...destinations.keys()].map(quote));
  return [
    `More than one deploy: ${names}. SNS allows a queue one subscription to a topic, so the router cannot have these queues while their subscriptions exist.`,
    '  1. Deploy this table with no queue under destinations, so that the router makes new ones. Give each its rawMessageDelivery.',
    '  2. Let each consumer read its new queue too. It gets each message twice for a while.',
    '  3. Remove the old subscriptions.',
    '  4. Drain the old queues. Or give them under destinations, deploy, and drain the new ones.',
  ];
}
