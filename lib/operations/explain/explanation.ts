// What a router does with one message, and why. The decision is the router Lambda's own, made with the compiled policies.

import {
  type Failure,
  failuresOf,
  type Given,
  type NearRoute,
  nearestRoutes,
} from '../../analysis/explain/near-routes';
import { ListLimiter } from '../../analysis/list-limiter';
import { type Envelope, fromEnvelopeAttributes, rawRefusal } from '../../aws/envelope';
import type { SnsMessage } from '../../aws/message';
import { filterTest, passesFilter } from '../../filter/subscription';
import { destinationsIn, parkReason, partsIn } from '../../router/action';
import { decider } from '../../router/decide';
import { expectedHistory } from '../../router/history';
import { toEnvelopeAttributes } from '../../routes/attributes';
import type { Visibility } from '../../routes/read-message';
import { LATER_STOPS, MAX_STOPS, NEXT_STOP, routesOf, slipAttributes, splitStops } from '../../routes/slip';
import { type Rule, readsOnlyAttributes } from '../../routes/table';
import type { Headers, Match } from '../../routes/types';
import { messageWith } from '../../routes/write-message';
import { isReason } from '../reasons';
import type { ReceiverKind } from '../traffic/receivers';
import type { ExplainedRouter } from './router';

export interface Step {
  readonly route: string;
  readonly result: 'matched' | 'continued' | 'tapped' | 'failed' | 'test-failed';
  /** The conditions that did not hold. Of several alternatives, those of the closest. */
  readonly failed: readonly Failure[];
}

export interface Receiver {
  readonly name: string;
  readonly kind: ReceiverKind;
  readonly by: 'sns' | 'function';
}

export interface Explanation {
  /** Who gets the message itself. Those of its parts are under `parts`. */
  readonly receivers: readonly Receiver[];
  readonly headers: Given;
  readonly match: Match;
  /** The routes up to the one that ended the search. */
  readonly steps: readonly Step[];
  readonly path: {
    /** The destinations whose policy matches. For a malformed message, the table may not name them. */
    readonly sns: readonly string[];
    readonly function: readonly string[];
    /** Why the router Lambda puts it in the unmatched queue, or `null`. */
    readonly parked: string | null;
    /** A route drops it, and no subscriber takes it. */
    readonly dropped: boolean;
    /** Whether SNS's filters are certain to see the message. */
    readonly visible: boolean;
    /** Where it is `unknown`, `sns` is what SNS does if it takes a labelled attribute for absent. */
    readonly visibility: Visibility;
    /** Whether that matters: it does not where every filter is on the body. */
    readonly filtersAttributes: boolean;
    /** The destinations whose body policy may match: no recording settles it. */
    readonly unverified: readonly string[];
    /** Given a stack that discovers them, the other subscriptions to which SNS delivers it. */
    readonly subscribers?: readonly string[] | undefined;
    /** Whether, with `safetyNet: false`, the router Lambda may never see a message that it has to send or park. */
    readonly lostWithoutNet: boolean;
  };
  /** Only where the message is split. */
  readonly parts?: ExplainedParts | undefined;
  readonly nearest: readonly NearRoute[];
  readonly omitted: Readonly<Record<string, number>>;
}

type Fate = Pick<Explanation, 'match' | 'path' | 'parts'>;

export interface ExplainedParts {
  readonly count: number;
  /** How many are parked, counting parts of parts. */
  readonly parked: number;
  /** Where the list is cut, those that are parked stay. */
  readonly listed: readonly (Fate & { readonly index: number })[];
}

export interface Stop extends Pick<Explanation, 'match' | 'path'> {
  readonly stop: string;
  /** Whether the table sends the message there. */
  readonly reached: boolean;
}

export interface SlipExplanation {
  /** Up to the first one that the message does not reach. */
  readonly stops: readonly Stop[];
  readonly unvisited: readonly string[];
  /** The slip is over the limit, so `forward` refuses it at the first stop. */
  readonly tooLong: boolean;
}

export type Explained = Explanation & { readonly slip: SlipExplanation | undefined };

export function explainer(
  { router, plan, registrations, takers, audience }: ExplainedRouter,
  limit: number,
): (envelope: Envelope) => Explained {
  const { routes, table, read, destinations } = router;
  const written = routesOf(table.rules);
  const [decide, history] = [decider(router), expectedHistory(destinations)];

  const filters = [...plan.destinations].flatMap(([name, { policy, scope }]) =>
    policy ? { name, policy, scope } : [],
  );
  const onBody = filters.filter(({ scope }) => scope === 'MessageBody');
  const filtersAttributes =
    readsOnlyAttributes(table) ||
    filters.some(({ policy, scope }) => scope !== 'MessageBody' && Object.keys(policy).length > 0);
  const { policy: fallback } = plan.fallback;

  /** For a part, `steps` and `nearest` are left empty. */
  const explain = (envelope: Envelope, isPart: boolean): Explanation => {
    const reading = read(envelope);
    const { values: headers, malformed, visibility, attributeCount } = reading;
    const visible = visibility === 'yes';
    const attributes = fromEnvelopeAttributes(envelope.MessageAttributes);
    const unverified = onBody.filter((filter) => filterTest(filter)(reading) === 'maybe').map(({ name }) => name);
    const match: Match = malformed
      ? { outcome: 'unmatched', routes: [], to: [], reason: malformed }
      : routes.match(headers);
    const selected = filters
      .filter((filter) => passesFilter(filter, { attributes, body: envelope.Message }))
      .map(({ name }) => name);
    const message = { envelope: { ...envelope, Timestamp: new Date().toISOString() } };
    const job = decide(message, history, registrations);
    const [send, park] = [destinationsIn(job), parkReason(job)];
    const refused = (name: string): boolean =>
      Boolean(destinations.get(name)?.raw && rawRefusal(envelope, attributeCount));
    const needed = send.length > 0 || match.outcome === 'split' || park !== undefined;

    const limiter = new ListLimiter(limit);
    const parts = partsIn(job);
    const steps = malformed || isPart ? [] : stepsOf(written, headers, match, limiter);
    const sns = selected.filter((name) => !refused(name) && !unverified.includes(name));
    return {
      receivers: [
        ...sns.map((name): Receiver => ({ name, kind: 'destination', by: 'sns' })),
        ...send
          .filter((name) => !sns.includes(name))
          .map((name): Receiver => ({ name, kind: destinations.has(name) ? 'destination' : 'claim', by: 'function' })),
        ...(audience?.(message) ?? []).map((name): Receiver => ({ name, kind: 'subscriber', by: 'sns' })),
      ],
      headers,
      match,
      steps,
      path: {
        sns,
        function: send,
        parked: park ?? null,
        dropped: job.actions.some(({ kind }) => kind === 'drop'),
        visible,
        visibility,
        filtersAttributes,
        unverified,
        subscribers: takers?.(message),
        lostWithoutNet: needed && !(fallback && filterTest({ policy: fallback })(reading) === 'yes'),
      },
      ...(parts.length > 0 && { parts: explainParts(parts, (part) => explain(part, true), limiter) }),
      nearest:
        match.outcome === 'unmatched' && !isPart && !isReason(match.reason, 'parked-by-route')
          ? nearestRoutes(table, headers, (each) => routes.match(each as Headers))
          : [],
      omitted: limiter.omitted,
    };
  };
  const explainWhole = (envelope: Envelope): Explanation => explain(envelope, false);
  return (envelope) => ({ ...explainWhole(envelope), slip: explainSlip(envelope, explainWhole) });
}

function stepsOf(rules: readonly Rule[], headers: Given, match: Match, limiter: ListLimiter): Step[] {
  // The reason names the route at which matching stopped, and nothing is known of those around it.
  if (isReason(match.reason, 'test-threw', 'too-many-steps')) return [];
  const matched = new Set(match.routes);
  const last = rules.findIndex(({ name, continues }) => matched.has(name) && !continues);
  const tried = last < 0 ? rules : rules.slice(0, last + 1);
  return limiter
    .takeBy('steps', tried, ({ name }) => Number(!matched.has(name)))
    .map((rule): Step => {
      if (matched.has(rule.name))
        return { route: rule.name, result: rule.tap ? 'tapped' : rule.continues ? 'continued' : 'matched', failed: [] };
      const failed = failuresOf(rule, headers);
      return { route: rule.name, result: failed.length > 0 ? 'failed' : 'test-failed', failed };
    });
}

function explainParts(
  parts: readonly SnsMessage[],
  explain: (envelope: Envelope) => Fate,
  limiter: ListLimiter,
): ExplainedParts {
  const all = parts.map(({ envelope }, index) => {
    const { match, path, parts } = explain(envelope);
    return { index, match, path, parts };
  });
  return {
    count: all.length,
    parked: all.reduce((sum, part) => sum + parkedIn(part), 0),
    listed: limiter.takeBy('parts', all, (part) => Number(parkedIn(part) === 0)),
  };
}

/** Of a message and its parts. */
export function parkedIn({ path, parts }: Fate): number {
  return Number(path.parked !== null) + (parts?.parked ?? 0);
}

/** Follows a message along its routing slip, if it has one, as if each step forwarded it unchanged. */
function explainSlip(envelope: Envelope, explain: (hop: Envelope) => Explanation): SlipExplanation | undefined {
  const { [NEXT_STOP]: next, [LATER_STOPS]: later, ...others } = envelope.MessageAttributes ?? {};
  if (!next) return undefined;
  const names = [next.Value, ...splitStops(later?.Value ?? '')];
  const tooLong = names.length > MAX_STOPS;
  const stops: Stop[] = [];
  for (const [at, stop] of names.entries()) {
    const ahead = toEnvelopeAttributes(messageWith([], slipAttributes(names.slice(at))).attributes ?? {});
    const { match, path } = explain(at === 0 ? envelope : { ...envelope, MessageAttributes: { ...others, ...ahead } });
    const reached = match.to.includes(stop) && path.parked === null;
    stops.push({ stop, reached, match, path });
    if (!reached || tooLong) break;
  }
  return { stops, unvisited: names.slice(stops.length), tooLong };
}
