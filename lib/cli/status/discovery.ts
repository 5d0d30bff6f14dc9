import type { DiscoveryStatus } from '../../operations/deployed/discovery';
import { staleDiscoveryText } from '../../operations/status/problems';
import { printable } from '../../util/text';
import { counted } from '../terminal/output';
import type { Shorten } from '../terminal/text';

const PROBLEMS: Readonly<Record<DiscoveryStatus['ignored'][number]['problem'], string>> = {
  unconfirmed: 'it is not confirmed',
  unreadable: 'SNS does not let the router read it',
  'not-understood': 'its filter policy is not understood',
  'router-fallback': "it is another router's fallback",
  'router-tap': "it is another router's tap",
};

export function discoveryLines(
  { checkedAt, stale, subscribers, ignored, error }: DiscoveryStatus,
  short: Shorten,
): string[] {
  if (error) return [`The discovered subscriptions could not be read. ${error}`];
  return [
    ...(checkedAt
      ? [`Discovered ${counted(subscribers.length, 'other subscription')} with a filter, at ${checkedAt}.`]
      : []),
    ...(stale ? [`${staleDiscoveryText(checkedAt)} See docs/runbook.md#drift-check`] : []),
    ...short(
      ignored.map(({ name, problem, detail }) =>
        printable(`Ignored ${name}: ${PROBLEMS[problem]}.${detail ? ` ${detail}` : ''}`),
      ),
    ),
  ];
}
