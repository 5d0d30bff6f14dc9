// For each route: whether SNS or the router Lambda handles it, why, and what would make it native.

import { FILTER_LIMITS } from '../filter/limits';
import { inLine, quote } from '../util/text';
import type { Axis } from './axis';
import type { Compilation } from './compilation';
import { ALL, type MessageSet, NONE } from './diagram';
import type { Reach } from './reach';
import { reachesByRoute } from './route-reaches';

export interface RoutePath {
  readonly route: string;
  /** A `dead` route can never match. */
  readonly path: 'native' | 'partly-native' | 'function' | 'dead';
  readonly why: string;
  /** What would make it native, where something would. */
  readonly fix?: string;
}

type Cause = Pick<RoutePath, 'why' | 'fix'>;

const STEPS_PER_ROUTE = 200_000;
const STEPS_PER_TABLE = 10_000_000;
const TOO_COMPLEX: Cause = {
  why: 'Its conditions, with those of the routes before it, are too complex to compile.',
  fix: 'Test fewer headers, move it up, or split the table across routers.',
};

const found = new WeakMap<Compilation, RoutePath[]>();

/** Worked out once, however many plans are made of a compilation: each time would have a budget of its own. */
export function routePaths(compiled: Compilation): RoutePath[] {
  const paths = found.get(compiled) ?? findPaths(compiled);
  found.set(compiled, paths);
  return paths;
}

function findPaths(compiled: Compilation): RoutePath[] {
  const { budget } = compiled.space;
  const pathOf = (reach: Reach): RoutePath => {
    const unknown = { path: 'function', ...TOO_COMPLEX } as const;
    const path =
      pathWithoutPolicy(reach) ?? budget.attempt(STEPS_PER_ROUTE, () => deliveryPath(compiled, reach)) ?? unknown;
    return { route: reach.rule.name, ...path };
  };
  return budget.share(STEPS_PER_TABLE, () =>
    reachesByRoute(compiled.reaches).map((own) =>
      own[0].rule.slip ? slipPath(own.slice(0, -1).map(pathOf)) : pathOf(own[0]),
    ),
  );
}

/** From the paths of its stops. Parking an unknown stop is the router Lambda's work, as for any unmatched message. */
function slipPath(stops: readonly RoutePath[]): RoutePath {
  const live = stops.filter(({ path }) => path !== 'dead');
  const slow = live.find(({ path }) => path !== 'native');
  if (!slow) return (live[0] ?? stops[0]) as RoutePath;
  return { ...slow, path: live.every(({ path }) => path === 'function') ? 'function' : 'partly-native' };
}

/** Why a route can never match, if it cannot. */
function whyDead({ when, possible, shadowedBy }: Reach): string | undefined {
  if (possible !== NONE) return undefined;
  if (when === NONE) return 'Its conditions contradict each other. Correct them, or remove it.';
  const names = inLine([...new Set(shadowedBy.map(({ name }) => quote(name)))]);
  return `Every message that it matches is taken first by ${names}. Move it up, or remove it.`;
}

function pathWithoutPolicy(reach: Reach): Omit<RoutePath, 'route'> | undefined {
  const dead = whyDead(reach);
  if (dead) return { path: 'dead', why: dead };
  const fix = 'Have the producer set a header for it.';
  if (reach.rule.test) return { path: 'function', why: 'Only the router Lambda can run its test.', fix };
  if (reach.rule.split) return { path: 'function', why: 'The router Lambda splits it, and SNS routes the parts.' };
  if (reach.rule.outcome === 'dropped') return { path: 'function', why: 'The router Lambda counts what is dropped.' };
  if (reach.rule.outcome === 'parked') return { path: 'function', why: 'The router Lambda parks it.' };
  if (reach.rule.outcome === 'external')
    return { path: 'native', why: 'A subscription outside this router handles it.' };
  return undefined;
}

function deliveryPath(compiled: Compilation, reach: Reach): Omit<RoutePath, 'route'> {
  const { diagrams } = compiled.space;
  const covered = (name: string): MessageSet => compiled.destinations.get(name)?.messages ?? NONE;
  const short = reach.rule.to.find((name) => !diagrams.covers(covered(name), reach.possible));
  if (short === undefined) return { path: 'native', why: 'A filter policy matches all of its messages.' };
  const some = reach.rule.to.some((name) => diagrams.intersects(covered(name), reach.possible));
  return { path: some ? 'partly-native' : 'function', ...causeOf(compiled, reach, short) };
}

function causeOf(compiled: Compilation, reach: Reach, destination: string): Cause {
  if (!reach.exact) return TOO_COMPLEX;
  if (reach.certain !== reach.possible) {
    return {
      why: 'The test of an earlier route runs on its messages first.',
      fix: "Move it above that route, or narrow that route's when.",
    };
  }
  const inexpressible = (messages: MessageSet): Axis | undefined =>
    compiled.space
      .boxes(messages, 16)
      .flatMap((box) =>
        compiled.space.axes.filter((axis, at) => {
          const set = box[at] ?? ALL;
          return compiled.scopes.every((terms) => terms.within(axis, set, Number.POSITIVE_INFINITY).messages !== set);
        }),
      )
      .at(0);
  const axis = inexpressible(reach.possible);
  if (axis) return headerCause(axis, inexpressible(reach.when) === axis ? undefined : reach);
  const ofScope = scopeCause(compiled, reach, destination);
  if (ofScope) return ofScope;
  if (compiled.destinations.get(destination)?.lambdaOnly) {
    return {
      why: `SNS cannot deliver all that goes to ${quote(destination)}, and a FIFO queue needs a single sender to keep its order.`,
      fix: `Make every route to ${quote(destination)} native.`,
    };
  }
  return {
    why: `The policy of ${quote(destination)} has no room for it: SNS allows ${FILTER_LIMITS.policyKeys} keys, ${FILTER_LIMITS.policyCombinations} combinations and ${FILTER_LIMITS.wildcardPoints} wildcard points.`,
    fix: 'Test fewer headers in it and in the routes before it, or give it a destination of its own.',
  };
}

function scopeCause(
  { space, scopes, bodyFilters, destinations }: Compilation,
  { possible }: Reach,
  destination: string,
): Cause | undefined {
  if (scopes.length === 1) return undefined;
  const fitting = scopes.filter(
    (terms) =>
      space.regardlessOf(
        possible,
        space.axes.filter((axis) => !terms.canTest(axis)),
      ) === possible,
  );
  if (fitting.length === 0) {
    return {
      why: 'With the routes before it, it tests both attributes and the body, and a filter policy can test only one of them.',
      fix: 'Read all of those headers from the same place.',
    };
  }
  const { policy, scope } = destinations.get(destination) ?? {};
  if (!bodyFilters && !policy) return { why: 'bodyFilters is false, which leaves body headers to the router Lambda.' };
  if (!policy || fitting.some((terms) => terms.scope === scope)) return undefined;
  return {
    why: `The policy of ${quote(destination)} tests ${scope === 'MessageBody' ? 'the body' : 'attributes'} for its other routes, and has only one scope.`,
    fix: 'Give it a destination of its own.',
  };
}

function headerCause({ header }: Axis, shadowed: Reach | undefined): Cause {
  const name = quote(header.name);
  const earlier = shadowed?.shadowedBy.filter(({ clauses }) => clauses.some((clause) => clause.has(header.name)));
  const routes = earlier && [...new Set(earlier.map((rule) => `route ${quote(rule.name)}`))].slice(0, 3);
  const problem = routes
    ? `SNS cannot filter on ${name} to exclude the messages that ${routes.join(' or ') || 'an earlier route'} matches`
    : `SNS cannot express its condition on ${name}`;
  if (header.source.kind === 'subject')
    return { why: `${problem}: filters cannot see the subject.`, fix: 'Test an attribute or the body.' };
  if (header.list) {
    const can = header.source.kind === 'body' ? 'meets one value or pattern' : 'equals a value';
    return {
      why: `${problem}: of a list it can ask only whether some element ${can}.`,
      fix: 'Use tap or continue on the earlier route, or ask only that.',
    };
  }
  if (header.source.kind === 'body' && (header.type !== 'string' || header.known.length === 0)) {
    const why = `${problem}: on the body it cannot be trusted with "any other value", or with a missing nested key.`;
    return { why, fix: `Test ${name} in this route too, for the values that it wants.` };
  }
  if (header.type === 'number') return { why: `${problem}.`, fix: 'Keep the bounds below 2^53.' };
  if (header.known.length > 0) {
    return {
      why: `${problem}, except by listing known values.`,
      fix: `Keep the values of ${name} complete, and free of quotes, backslashes and IP addresses.`,
    };
  }
  return {
    why: `${problem}.`,
    fix: `List the known values of ${name} in headers, or use literals and prefixes that do not overlap.`,
  };
}
