// A table that does what one topic's subscriptions do. Invariant: for a well-formed message, a subscription's route
// matches exactly when its filter does, unless the subscription is listed in `omitted` or `inexact`.

import { TABLE_LIMITS } from '../../routes/table';
import type { Route, RouteDefinition } from '../../routes/types';
import { inLine, quote } from '../../util/text';
import { endpointConflicts } from '../audit/audit';
import { type DeclaredSubscription, PROTOCOLS, type Skipped, type Subscriptions } from '../audit/subscriptions';
import { type Branches, readBranches } from './branches';
import { chooseTypeHeader, type HeaderType, type ImportedHeader, inferHeaders } from './headers';
import { destinationNames, UniqueNames } from './names';
import { translate } from './when';

export interface ImportOptions {
  /** Types that policies cannot show, by attribute name or `body.` path. */
  readonly headers?: ReadonlyMap<string, HeaderType> | undefined;
  /** Leave queues to their own subscriptions too. */
  readonly external?: boolean | undefined;
}

export interface ImportedTable {
  readonly definition: RouteDefinition;
  /** The subscription that each destination stands for. */
  readonly destinations: ReadonlyMap<string, DeclaredSubscription>;
  /** These have no route. */
  readonly omitted: readonly Skipped[];
  /** These have a route that differs from their filter. */
  readonly inexact: readonly Skipped[];
  readonly notes: readonly string[];
}

/** One is kept for the type header. */
const MAX_HEADERS = TABLE_LIMITS.headers - 1;

export function importSubscriptions(source: Subscriptions, options: ImportOptions = {}): ImportedTable {
  const { headers: declared = new Map<string, HeaderType>(), external = false } = options;
  const [omitted, inexact]: [Skipped[], Skipped[]] = [source.unread.map(({ name, why }) => ({ name, why })), []];
  const filters = readFilters(source.subscriptions, omitted);
  const keys = [...filters.values()].flat(2);
  const labels = new Set(keys.map(({ label }) => label));
  for (const label of declared.keys()) {
    if (!labels.has(label))
      throw new Error(
        `No policy that can be imported has the key ${quote(label)}. The keys are: ${inLine([...labels])}.`,
      );
  }
  const headers = inferHeaders(keys, declared);
  const names = destinationNames([...filters.keys()]);
  const routeCounts = new Map<ImportedHeader, number>();
  const destinations = new Map<string, DeclaredSubscription>();
  const [taps, routes, notes]: [Route[], Route[], string[]] = [[], [], []];

  for (const [subscription, branches] of filters) {
    const { name: origin, protocol } = subscription;
    const stays = external || protocol !== 'sqs';
    const unfiltered = branches[0]?.length === 0;
    if (stays && unfiltered) {
      notes.push(`${origin} keeps its subscription and needs no route. One would hide every unmatched message.`);
      continue;
    }
    const translation = translate(branches, headers);
    if (typeof translation === 'string') {
      omitted.push({ name: origin, why: translation });
      continue;
    }
    const headerCount = new Set([...routeCounts.keys(), ...translation.headers]).size;
    if (headerCount > MAX_HEADERS || taps.length + routes.length === TABLE_LIMITS.routes) {
      const why = `The table is full: it holds ${TABLE_LIMITS.headers} headers and ${TABLE_LIMITS.routes} routes.`;
      omitted.push({ name: origin, why });
      continue;
    }
    for (const header of translation.headers) routeCounts.set(header, (routeCounts.get(header) ?? 0) + 1);
    for (const why of translation.differences) inexact.push({ name: origin, why });
    const name = names.get(subscription) as string;
    const description = [originOf(subscription), ...translation.differences].join(' ');
    const route = { name, description: description.slice(0, TABLE_LIMITS.descriptionLength), when: translation.when };
    if (!stays) destinations.set(name, subscription);
    if (unfiltered) taps.push({ ...route, to: name, tap: true });
    else routes.push({ ...route, ...(stays ? { external: true } : { to: name }), continue: true });
  }

  const declarations = [...routeCounts.keys()].map(({ name, declaration }) => [name, declaration] as const);
  for (const { label } of [...routeCounts.keys()].filter(({ assumed }) => assumed)) {
    notes.push(`No policy shows the type of ${quote(label)}. It is declared "string": give another with --header.`);
  }
  const scalars = [...routeCounts.keys()].flatMap(({ label }) => (declared.has(label) ? [] : quote(label)));
  if (scalars.length > 0) {
    notes.push(
      `A policy does not show whether producers send an array. If they do for ${inLine(scalars)}, the router parks those messages. Declare a list of strings with --header KEY=string[].`,
    );
  }
  let typeHeader = chooseTypeHeader(routeCounts)?.name;
  if (typeHeader === undefined) {
    typeHeader = new UniqueNames([...labels, ...declarations.map(([name]) => name)]).take('type');
    declarations.push([typeHeader, 'string']);
    notes.push(`No route reads a string header, so ${quote(typeHeader)} is declared to label unmatched messages.`);
  }
  const definition = { headers: Object.fromEntries(declarations), typeHeader, routes: [...taps, ...routes] };
  return { definition, destinations, omitted, inexact, notes };
}

/** Subscribing an endpoint again with the same settings changes nothing in SNS, so a repeat is passed over. */
function readFilters(all: readonly DeclaredSubscription[], omitted: Skipped[]): Map<DeclaredSubscription, Branches> {
  const filters = new Map<DeclaredSubscription, Branches>();
  const endpoints = new Map<string, DeclaredSubscription>();
  for (const subscription of all) {
    const { name, protocol, endpoint } = subscription;
    const isRepeat = endpoints.has(`${protocol} ${endpoint}`);
    const branches = readBranches(subscription);
    const why =
      typeof branches === 'string'
        ? branches
        : !PROTOCOLS.includes(protocol ?? '') || !endpoint
          ? `It needs an endpoint, and one of the protocols ${PROTOCOLS.join(', ')}, written out.`
          : endpointConflicts(subscription, endpoints)[0];
    if (why) omitted.push({ name, why });
    else if (!isRepeat) filters.set(subscription, branches as Branches);
  }
  return filters;
}

function originOf({ name, protocol, live }: DeclaredSubscription): string {
  return live
    ? `From ${protocol} subscription ${live.arn} of account ${live.owner}, to ${name}.`
    : `From ${protocol} subscription ${name}.`;
}
