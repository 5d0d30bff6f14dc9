import { rawRefusal } from '../../aws/envelope';
import { tableMatcher } from '../../routes/match';
import type { Rule, Table } from '../../routes/table';
import type { Recipient } from '../action';
import type { Registry } from '../registrations';
import type { Claim } from './read';

/** Gives a message to the first claim that matches. The others that match stand by, should its queue deny it. */
export function claimRegistry(table: Table, claims: readonly Claim[]): Registry {
  const recipients = new Map<string, Recipient>();
  const rules = claims.map(({ name, clauses, queueUrl: url, rawMessageDelivery: raw }): Rule => {
    // No destination of a table has a colon in its name.
    recipients.set(name, { destination: `claim:${name}`, queue: { url, raw, fifo: url.endsWith('.fifo') } });
    return { name, clauses, outcome: 'routed', to: [], continues: true, tap: false, exclusive: false };
  });
  const match = tableMatcher({ ...table, rules });

  return (message, { values, attributeCount }) => {
    const [first, ...others] = match(values).routes.map((name) => recipients.get(name) as Recipient);
    if (!first) return undefined;
    const refusal = rawRefusal(message.envelope, attributeCount);
    if (refusal && first.queue.raw) return [{ kind: 'park', message, reason: refusal }];
    const standbys = refusal ? others.filter(({ queue }) => !queue.raw) : others;
    return [{ kind: 'deliver', message, ...first, standbys }];
  };
}
