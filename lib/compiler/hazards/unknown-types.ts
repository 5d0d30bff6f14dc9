// A message whose type is new, misspelt or missing should be parked. These routes take it instead.

import { fieldTest } from '../../routes/condition';
import { type Clause, type Field, leavesOf, type Rule, type Table, type Value } from '../../routes/table';
import { quote } from '../../util/text';
import type { Axis } from '../axis';
import type { Compilation } from '../compilation';
import { type MessageSet, NONE } from '../diagram';

export interface BlanketDrop {
  readonly route: string;
  /** What happens, and the fix. */
  readonly warning: string;
}

export interface SoleMatch extends BlanketDrop {
  readonly messages: MessageSet;
}

const STEPS_PER_LIST = 10_000_000;
/** No table names it, or a part of it. */
const UNHEARD_OF = '\uf8f0\uf8f1';

/** Routes with `continue` that match types which nobody listed, and which no route that stops takes. */
export function soleMatchesOf({ space, table, reaches }: Compilation): SoleMatch[] | undefined {
  const { diagrams, budget } = space;
  const continuing = reaches.filter(({ rule, possible }) => rule.continues && !rule.tap && possible !== NONE);
  if (continuing.length === 0) return [];
  const axis = space.axes.find(({ header }) => header.name === table.typeHeader) as Axis;
  return budget.attempt(STEPS_PER_LIST, () => {
    const unlisted = diagrams.minus(axis.present, axis.only([...axis.header.known, ...typesNamedBy(table)]));
    const stopped = diagrams.union(reaches.flatMap(({ rule, when }) => (rule.continues || rule.test ? [] : when)));
    const open = diagrams.minus(unlisted, stopped);
    return continuing.flatMap(({ rule, possible }) => {
      const messages = diagrams.and(possible, open);
      return messages === NONE ? [] : { route: rule.name, warning: soleMatchWarning(rule, table), messages };
    });
  });
}

/** Drops that take a message for no other reason than that its type is unknown, or missing. */
export function blanketDropsOf({ headers, rules, typeHeader }: Table): BlanketDrop[] {
  if (!rules.some(({ outcome }) => outcome === 'dropped')) return [];
  const fields = new Map(headers.map((field) => [field.name, field]));
  const dropOf = (type: string | undefined): Rule | undefined => {
    const holds = (clause: Clause): boolean =>
      [...clause].every(([name, condition]) =>
        fieldTest(fields.get(name) as Field, condition)(name === typeHeader ? type : undefined),
      );
    // A drop that asks only for another header to be absent names its messages by that.
    const isBlanket = (clause: Clause): boolean => clause.size === 0 || clause.has(typeHeader);
    const takesAll = (clause: Clause): boolean => [...clause.keys()].every((name) => name === typeHeader);
    const taker = rules.find(
      ({ continues, test, outcome, clauses }) =>
        !continues && !test && clauses.filter(outcome === 'dropped' ? isBlanket : takesAll).some(holds),
    );
    return taker?.outcome === 'dropped' ? taker : undefined;
  };
  const [unknown, missing] = [dropOf(UNHEARD_OF), dropOf(undefined)];
  return [...new Set([unknown, missing])].flatMap((rule) => {
    if (!rule) return [];
    const which = rule === unknown ? `whose ${typeHeader} is new or misspelt` : `that has no ${typeHeader}`;
    const warning = `${quote(rule.name)} drops a message ${which}, so a broken producer loses its messages with no alarm. Name what it should drop, and let the rest be parked.`;
    return { route: rule.name, warning };
  });
}

function typesNamedBy({ rules, typeHeader }: Table): Value[] {
  return rules
    .flatMap(({ clauses }) => clauses.flatMap((clause) => clause.get(typeHeader) ?? []))
    .flatMap(leavesOf)
    .flatMap((leaf) => (leaf.op === 'in' ? leaf.values : []));
}

function soleMatchWarning({ name, outcome }: Rule, { typeHeader }: Table): string {
  const fix = outcome === 'external' ? 'remove the route' : 'use tap: true in place of continue';
  return `${quote(name)} is the only match for values of ${typeHeader} that nobody listed, so a renamed one raises no alarm. If it only keeps a copy, ${fix}.`;
}
