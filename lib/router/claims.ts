import { rawRefusal } from '../aws/envelope';
import type { RouterState } from '../aws/state-table';
import { type Claims, clausesOf } from '../formats/claim';
import { tableMatcher } from '../routes/match';
import { mayMatchTest } from '../routes/may-match';
import type { Rule } from '../routes/table';
import type { Recipient } from './action';
import type { RouterDescription } from './description';
import { type ClaimRegistry, UNKNOWN_CLAIMS } from './registrations';

/** Claims that were read longer ago are not used: a team may have withdrawn one. A check is late by then. */
const FRESH_MILLIS = 150_000;

/** For the router Lambda: the claims in its cached state, compiled once for each version. */
export function claimsReader(router: RouterDescription): (state: RouterState) => ClaimRegistry {
  const registries = new WeakMap<Claims, ClaimRegistry>();
  return ({ claims }) => {
    if (!claims || Date.now() - claims.mark.checkedAt > FRESH_MILLIS) return UNKNOWN_CLAIMS;
    const registry = registries.get(claims.body) ?? claimRegistry(router, claims.body.active);
    registries.set(claims.body, registry);
    return registry;
  };
}

/** Gives a message to the first claim that matches. The others that match stand by, should its queue deny it. */
export function claimRegistry({ table, routes }: RouterDescription, claims: Claims['active']): ClaimRegistry {
  const recipients = new Map<string, Recipient>();
  const rules = claims.flatMap(({ name, when, queueUrl: url, rawMessageDelivery: raw }): Rule | [] => {
    recipients.set(name, { destination: claimLabel(name), queue: { url, raw, fifo: url.endsWith('.fifo') } });
    try {
      const clauses = clausesOf(routes.definition.headers, when);
      return { name, clauses, outcome: 'routed', to: [], continues: true, tap: false, exclusive: false };
    } catch {
      // A deploy has changed the headers. The next check will list the claim as ignored.
      return [];
    }
  });
  const match = tableMatcher({ ...table, rules });

  return {
    mayWant: mayMatchTest(
      table.headers,
      rules.flatMap(({ clauses }) => clauses),
    ),
    claim(message, { values, attributeCount }) {
      const [first, ...others] = match(values).routes.map((name) => recipients.get(name) as Recipient);
      if (!first) return undefined;
      const refusal = rawRefusal(message.envelope, attributeCount);
      if (refusal && first.queue.raw) return [{ kind: 'park', message, reason: refusal }];
      const standbys = refusal ? others.filter(({ queue }) => !queue.raw) : others;
      return [{ kind: 'deliver', message, ...first, standbys }];
    },
  };
}

/** No destination of a table has a colon in its name. */
export function claimLabel(name: string): string {
  return `claim:${name}`;
}
