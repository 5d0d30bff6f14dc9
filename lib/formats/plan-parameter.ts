// The value of the plan parameter: which subscriptions a deploy asked for (ARCHITECTURE.md). Its history tells the drift
// check of the policies that SNS may have applied between two readings.

import type { Filter } from '../filter/subscription';
import { digest } from '../util/digest';
import { asciiJson, isObject } from '../util/json';
import type { DestinationSettings, Subscription } from './settings';

export type PlanEntry = (Filter & { readonly target: string }) | { readonly digest: string };

export interface PlanVersion {
  readonly since: number;
  readonly value: string;
}

/** The fallback subscription is listed among the destinations, none of whose names has brackets. */
export const FALLBACK = '(fallback)';
export const PARAMETER_BYTES = 8192;

const DIGEST_LENGTH = digest('').length;

/** Where the policies outgrow the parameter, the largest give way to their digests, and at last the names do. */
export function writePlan(destinations: readonly DestinationSettings[]): string {
  const subscribed = destinations.flatMap(({ name, subscription }) => (subscription ? { name, ...subscription } : []));
  const entries = new Map<string, PlanEntry>(
    subscribed.map((each) => [each.name, each.name === FALLBACK ? { digest: each.digest } : entryOf(each)]),
  );
  const text = (): string => parameterJson({ v: 1, destinations: Object.fromEntries(entries) });
  let excess = text().length - PARAMETER_BYTES;
  const sized = subscribed.map((each) => ({ ...each, size: asciiJson(each.policy).length }));
  for (const { name, digest } of sized.sort((a, b) => b.size - a.size)) {
    if (excess <= 0) break;
    excess -= parameterJson(entries.get(name)).length - parameterJson({ digest }).length;
    entries.set(name, { digest });
  }
  if (excess <= 0) return text();
  return parameterJson({ v: 2, digests: subscribed.map((each) => digest(each.name) + each.digest) });
}

/** Parameter Store reads "{{" as the start of a reference. Outside a string, JSON has no two braces in a row. */
function parameterJson(value: unknown): string {
  return asciiJson(value).replace(/\{(?=\{)/g, '\\u007b');
}

function entryOf({ target, policy, scope }: Subscription): PlanEntry {
  return { target, policy, scope };
}

export function subscriptionOf(target: string, { policy, scope }: Filter): Subscription {
  if (scope !== 'MessageBody') return { policy, target, digest: digest([target, policy]) };
  return { policy, scope, target, digest: digest([target, policy, scope]) };
}

/**
 * A value that this release cannot read, such as a later one's after a rollback, vouches for no destination.
 * Where it holds only the digest of a name that is not among `names`, that digest, after a `#`, stands for the name.
 */
export function readPlan(text: string, names: Iterable<string> = []): ReadonlyMap<string, PlanEntry> {
  try {
    const { v, destinations, digests } = JSON.parse(text);
    if (v === 2) return readDigests(digests, names);
    return new Map(v === 1 && isObject(destinations) ? Object.entries(destinations as Record<string, PlanEntry>) : []);
  } catch {
    return new Map();
  }
}

function readDigests(pairs: readonly string[], names: Iterable<string>): Map<string, PlanEntry> {
  const known = new Map([...names, FALLBACK].map((name) => [digest(name), name]));
  return new Map(
    pairs.map((pair) => {
      const key = pair.slice(0, DIGEST_LENGTH);
      return [known.get(key) ?? `#${key}`, { digest: pair.slice(DIGEST_LENGTH) }];
    }),
  );
}

/** What an entry says of a destination's subscription. Only the deploy that wrote a digest knows what it stands for. */
export function resolveEntry(
  entry: PlanEntry,
  own: Subscription | undefined,
): Omit<Subscription, 'digest'> | undefined {
  if (!('digest' in entry)) return entry;
  return own?.digest === entry.digest ? own : undefined;
}
