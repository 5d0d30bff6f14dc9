// The two tables, the messages, and where each belongs. The expectations are written out by hand, so that they owe
// nothing to the matcher or the compiler.

import type { RouteDefinition } from '../../lib';
import type { SendableAttribute } from '../../lib/aws/envelope';
import { seeded, times } from '../measure';

export const UNMATCHED = '(unmatched)';
export const DESTINATIONS = ['audit', 'fulfilment', 'ledger', 'refunds', 'review', 'sandbox'];
/** It takes envelopes, and the others raw messages. */
export const ENVELOPED = 'ledger';

export interface Sent {
  readonly id: string;
  readonly body: string;
  readonly attributes: Readonly<Record<string, SendableAttribute>>;
  /** The queues that each table names for it. */
  readonly old: readonly string[];
  readonly new: readonly string[];
  /** SNS may deliver one with a header of the wrong type to any queue. */
  readonly wellFormed: boolean;
}

/** The new table moves a threshold, repoints a route, adds one, and hands one from SNS to the function. */
export function tableFor(version: 'old' | 'new'): RouteDefinition {
  const old = version === 'old';
  return {
    headers: { type: 'string', amount: 'number', customer: 'string' },
    routes: [
      { name: 'audit', when: { type: { prefix: 'order.' } }, to: 'audit', continue: true },
      { name: 'large', when: { type: 'order.placed', amount: { gte: old ? 8000 : 5000 } }, to: 'review' },
      { name: 'trial', when: { type: 'signup', customer: { regex: '^trial-[0-9]+$' } }, to: 'sandbox' },
      { name: 'placed', when: { type: ['order.placed', 'signup'] }, to: 'fulfilment' },
      { name: 'canceled', when: { type: old ? 'order.canceled' : { regex: 'canceled$' } }, to: ['refunds', 'ledger'] },
      { name: 'shipped', when: { type: 'order.shipped' }, to: old ? 'ledger' : 'fulfilment' },
      { name: 'pings', when: { type: 'ping' }, drop: true },
      { name: 'untyped', when: { type: { exists: false } }, to: 'sandbox' },
      ...(old ? [] : [{ name: 'refunded', when: { type: 'refunded' }, to: 'refunds' }]),
    ],
  };
}

type Kind = [headers: Record<string, string | number>, old: string[], changed?: string[]];

export function traffic(count: number, seed: number): Sent[] {
  const random = seeded(seed);
  const pick = <T>(items: readonly T[]): T => items[random(items.length)] as T;

  const ordinary = (): Kind => {
    const amount = pick([random(10_000), random(10_000), 4999.5, 5000, 8000]);
    const placed = (limit: number): string[] => ['audit', amount >= limit ? 'review' : 'fulfilment'];
    return pick<Kind>([
      ...times(3, (): Kind => [{ type: 'order.placed', amount }, placed(8000), placed(5000)]),
      [{ type: 'order.canceled' }, ['audit', 'refunds', 'ledger']],
      [{ type: 'order.shipped' }, ['audit', 'ledger'], ['audit', 'fulfilment']],
      [{ type: 'signup', customer: `trial-${random(100)}` }, ['sandbox']],
      [{ type: 'signup', customer: 'acme' }, ['fulfilment']],
      [{ type: 'ping' }, []],
    ]);
  };
  const eleven = Object.fromEntries(times(10, (at) => [`extra${at}`, at]));
  const odd = (): Kind =>
    pick<Kind>([
      [{ type: `unknown.${random(80)}` }, [UNMATCHED]],
      [{ type: 'refunded' }, [UNMATCHED], ['refunds']],
      [{ type: 'order.placed', amount: '9000' }, [UNMATCHED]],
      [{ type: 'order.canceled', ...eleven }, ['ledger', UNMATCHED]],
      [{ type: 'order.canceled', note: '{"hides":"it"}' }, ['audit', 'refunds', 'ledger']],
      [{}, ['sandbox']],
    ]);

  return times(count, (at) => {
    const [headers, old, changed = old] = random(100) < 5 ? odd() : ordinary();
    const attributes = Object.entries(headers).map(([name, value]) => [
      name,
      { DataType: typeof value === 'number' ? 'Number' : 'String', StringValue: String(value) },
    ]);
    // In the body, as some have no attributes.
    const id = String(at);
    const body = `${id} "é" ${'x'.repeat(random(200))}`;
    const wellFormed = typeof headers.amount !== 'string';
    return { id, body, attributes: Object.fromEntries(attributes), old, new: changed, wellFormed };
  });
}
