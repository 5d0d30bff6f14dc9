import { defineRoutes } from 'sns-router';

export default defineRoutes({
  headers: {
    type: { type: 'string', values: ['order.placed', 'order.canceled', 'order.shipped', 'system.ping'] },
    amount: 'number',
    customer: 'string',
  },
  routes: [
    { name: 'audit', when: { type: { prefix: 'order.' } }, to: 'audit', tap: true },
    { name: 'large', when: { type: 'order.placed', amount: { gte: 10_000 } }, to: 'review' },
    { name: 'trial', when: { type: 'order.placed', customer: { regex: '^trial-[0-9]+$' } }, to: 'sandbox' },
    { name: 'placed', when: { type: 'order.placed' }, to: 'fulfilment' },
    { name: 'canceled', when: { type: 'order.canceled' }, to: ['refunds', 'ledger'] },
    { name: 'shipped', when: { type: 'order.shipped' }, to: 'ledger' },
    { name: 'pings', when: { type: 'system.ping' }, drop: true },
  ],
  examples: [
    { headers: { type: 'order.placed', amount: 25_000 }, to: ['audit', 'review'] },
    { headers: { type: 'order.placed', amount: 40, customer: 'trial-7' }, to: ['audit', 'sandbox'] },
    { headers: { type: 'system.ping' }, to: [] },
  ],
});
