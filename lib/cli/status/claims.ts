import type { ClaimsStatus } from '../../operations/deployed/claims';
import { claimProblems } from '../../operations/status/problems';
import { printable, quote } from '../../util/text';
import { columns } from '../terminal/output';
import type { Shorten } from '../terminal/text';

export function claimLines(claims: ClaimsStatus | undefined, short: Shorten): string[] {
  if (!claims) return [];
  const { path, active, error } = claims;
  const rows = active.map(({ name, priority, queueUrl, when }) => [
    name,
    String(priority),
    queueUrl.slice(queueUrl.lastIndexOf('/') + 1),
    quote(when),
  ]);
  const listed =
    rows.length > 0
      ? [
          `Claims under ${path}, in the order tried:`,
          ...short(columns([['name', 'priority', 'queue', 'when'], ...rows], '  ')),
        ]
      : [`No claim is in force under ${path}.`];
  return [
    ...(error ? [`The claims could not be read. ${error} See docs/runbook.md#claims`] : listed),
    ...short(claimProblems(claims).map((problem) => printable(`${problem} See docs/runbook.md#claims`))),
  ];
}
