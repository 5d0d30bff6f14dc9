import { readFileSync } from 'node:fs';
import { TABLE_FILE } from '../stacks';

/** On each side of each condition in the table. */
const MESSAGES = [
  ...[999, 1000, 1_000_000, '1000'].map((amount) => ({ type: 'placed', amount })),
  ...[0, 500, 501].map((amount) => ({ type: 'canceled', amount })),
  ...['trial-7', 'trial-x'].map((customer) => ({ type: 'placed', customer })),
  ...['qa-1', '1-qa', 'OPS', 'bob', 'eve'].map((customer) => ({ type: 'shipped', customer })),
  ...['10.1.2.3', '11.1.2.3'].map((ip) => ({ type: 'shipped', customer: 'xyz', ip })),
  ...['shipped', 'ping', 'legacy', 'refunded', undefined].map((type) => ({ type })),
];

/** Where the JSON table sends each message. Of a reason, only the code is fixed. */
export function matches(build) {
  const table = build.require('sns-router').parseRoutes(readFileSync(TABLE_FILE, 'utf8'));
  return MESSAGES.map((headers) => {
    const { outcome, to, routes, reason } = table.match(headers);
    return `${JSON.stringify(headers)} ${reason?.split(':')[0] ?? outcome} by [${routes}] to [${to}]`;
  });
}
