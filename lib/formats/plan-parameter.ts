// The value of the plan parameter: which subscriptions a deploy asked for. It is a stored format (docs/formats.md),
// as a function reads the values that earlier releases wrote.

import type { FilterPolicy } from '../filter/match';
import { asciiJson, isObject } from '../util/json';
import type { DestinationSettings, Subscription } from './settings';

export type PlanEntry = { readonly target: string; readonly policy: FilterPolicy } | { readonly digest: string };

export interface PlanVersion {
  readonly version: number;
  readonly since: number;
  readonly value: string;
}

/** The fallback subscription is listed among the destinations, none of whose names has brackets. */
export const FALLBACK = '(fallback)';
export const PARAMETER_BYTES = 8192;

/** Where the policies outgrow the parameter, the largest give way to their digests. */
export function writePlan(destinations: readonly DestinationSettings[]): string {
  const subscribed = destinations.flatMap(({ name, subscription }) => (subscription ? { name, ...subscription } : []));
  const entries = new Map<string, PlanEntry>(
    subscribed.map(({ name, target, policy, digest }) => [name, name === FALLBACK ? { digest } : { target, policy }]),
  );
  // Parameter Store reads "{{" as the start of a reference. Outside a string, JSON has no two braces in a row.
  const text = (): string =>
    asciiJson({ v: 1, destinations: Object.fromEntries(entries) }).replace(/\{(?=\{)/g, '\\u007b');
  const largestFirst = subscribed.toSorted((a, b) => asciiJson(b.policy).length - asciiJson(a.policy).length);
  for (const { name, digest } of largestFirst) {
    if (text().length <= PARAMETER_BYTES) break;
    entries.set(name, { digest });
  }
  return text();
}

/** A value that this release cannot read, such as a later one's after a rollback, vouches for no destination. */
export function readPlan(text: string): ReadonlyMap<string, PlanEntry> {
  try {
    const { v, destinations } = JSON.parse(text);
    return new Map(v === 1 && isObject(destinations) ? Object.entries(destinations as Record<string, PlanEntry>) : []);
  } catch {
    return new Map();
  }
}

/** What an entry says of a destination's subscription. Only the deploy that wrote a digest knows what it stands for. */
export function resolveEntry(
  entry: PlanEntry,
  own: Subscription | undefined,
): Omit<Subscription, 'digest'> | undefined {
  if (!('digest' in entry)) return entry;
  return own?.digest === entry.digest ? own : undefined;
}
