import type { MessageAttributeValue } from '@aws-sdk/client-sns';

/** One kind of message that the demo publishes, and where it must end. */
export interface Kind {
  readonly label: string;
  readonly router: 'orders' | 'tracking';
  readonly headers: Readonly<Record<string, string | number>>;
  readonly count: number;
  /** Destinations, or `unmatched`. */
  readonly expected: readonly string[];
}

const orders = (label: string, count: number, headers: Kind['headers'], ...expected: string[]): Kind => ({
  label,
  router: 'orders',
  headers,
  count,
  expected,
});
const tracking = (...kind: Parameters<typeof orders>): Kind => ({ ...orders(...kind), router: 'tracking' });

export const TRAFFIC: readonly Kind[] = [
  orders('an order', 40, { type: 'order.placed', amount: 80, customer: 'c-1' }, 'audit', 'fulfilment'),
  orders('a large order', 5, { type: 'order.placed', amount: 25_000, customer: 'c-2' }, 'audit', 'review'),
  orders('a trial order (regex)', 3, { type: 'order.placed', amount: 9, customer: 'trial-7' }, 'audit', 'sandbox'),
  orders('a cancellation', 6, { type: 'order.canceled' }, 'audit', 'ledger', 'refunds'),
  orders('a ping (dropped)', 10, { type: 'system.ping' }),
  orders('a quote in a header', 2, { type: 'order.shipped', note: 'say "hi"' }, 'audit', 'ledger'),
  orders('an unknown type', 4, { type: 'invoice.issued' }, 'unmatched'),
  orders('a renamed type', 3, { type: 'order.created' }, 'audit', 'unmatched'),
  orders('a number for a type', 1, { type: 7 }, 'unmatched'),
  orders('no headers at all', 2, {}, 'unmatched'),
  tracking('a scan', 50, { type: 'parcel.scanned', hoursLate: 0 }, 'timeline'),
  tracking('a late scan', 5, { type: 'parcel.scanned', hoursLate: 30 }, 'support'),
  tracking('an unknown scan', 3, { type: 'parcel.weighed' }, 'unmatched'),
];

export function attributesOf(headers: Kind['headers']): Record<string, MessageAttributeValue> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [
      name,
      { DataType: typeof value === 'number' ? 'Number' : 'String', StringValue: String(value) },
    ]),
  );
}
