// The counts, turned round: for each receiver, its types.

import type { Traffic } from '../../../operations/traffic/traffic';
import { append } from '../../../util/collections';
import { sum } from '../data/format';

export type ReceiverRow = Traffic['receivers'][number] & {
  /** `undefined` where the router cannot count them. */
  readonly messages: number | undefined;
  /** Busiest first. */
  readonly types: readonly (readonly [type: string | null, messages: number])[];
};

/** Busiest first. */
export function receiverRows({ receivers, types, uncounted }: Traffic): ReceiverRow[] {
  const typesOf = new Map<string, [string | null, number][]>();
  for (const { type, to } of types)
    for (const [name, messages] of Object.entries(to)) append(typesOf, name, [type, messages]);
  const byName = new Intl.Collator('en', { numeric: true }).compare;
  return receivers
    .map((receiver) => {
      const own = (typesOf.get(receiver.name) ?? []).sort(([, a], [, b]) => b - a);
      const messages =
        own.length === 0 && uncounted.includes(receiver.name) ? undefined : sum(own.map(([, times]) => times));
      return { ...receiver, messages, types: own };
    })
    .sort((a, b) => (b.messages ?? -1) - (a.messages ?? -1) || byName(a.name, b.name));
}
