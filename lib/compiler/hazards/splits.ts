// Where the parts of a split are sure to go wrong, whatever the body holds.

import { pathText, SPLIT_LIMITS } from '../../routes/split';
import { type Clause, hasSplit, type Split, type Table } from '../../routes/table';
import { quote } from '../../util/text';
import { ALL, type MessageSet, NONE } from '../diagram';
import { type Reach, reachOf } from '../reach';
import { Space } from '../space';

export interface SplitWarning {
  readonly route: string;
  readonly kind: 'splits-again' | 'parts-unmatched' | 'set-from-list';
  /** What happens, and the fix. */
  readonly warning: string;
  /** Every part matches the route again, so none is ever delivered. */
  readonly certain: boolean;
}

const STEPS_PER_TABLE = 10_000_000;
/** The router gives a part its own. */
const OWN_ATTRIBUTES = /^sns-router\.(id|part|splits)$/;

/** `undefined` if the table is too complex to tell. */
export function splitWarningsOf(table: Table): SplitWarning[] | undefined {
  if (!hasSplit(table)) return [];
  const { headers, typeHeader, rules } = table;
  const literals = new Map(rules.flatMap(({ split }) => (split ? [[split, literalsOf(split)] as const] : [])));
  const space = new Space(headers, typeHeader, [...rules.flatMap(({ clauses }) => clauses), ...literals.values()]);
  const { diagrams } = space;
  const reaches = reachOf(space, rules);

  function warningsFor({ rule, possible, certain }: Reach, taken: MessageSet): SplitWarning[] {
    const { name: route, split } = rule;
    if (!split || possible === NONE) return [];
    const settings = new Map(split.set.map((setting) => [setting.name, setting]));
    const changed = space.axes.filter(
      ({ header }) => header.source.kind === 'body' || settings.has(header.name) || OWN_ATTRIBUTES.test(header.name),
    );
    const fixed = literals.get(split) as Clause;
    const unknown = changed.filter(({ header }) => !fixed.has(header.name));
    const inherited = diagrams.minus(ALL, space.regardlessOf(diagrams.minus(ALL, possible), changed));
    const parts = diagrams.and(inherited, space.matching([fixed]));

    const again = space.regardlessOf(certain, unknown);
    if (diagrams.intersects(parts, again)) {
      const warning = `Parts of ${quote(route)} match it again, and are split up to ${SPLIT_LIMITS.depth} times before they are parked. Use set to give them another value for a header that it tests.`;
      return [{ route, kind: 'splits-again', warning, certain: diagrams.covers(again, parts) }];
    }
    if (diagrams.intersects(parts, taken)) return [];
    const warning = `No route takes the parts of ${quote(route)}, so they are parked unless a claim or a discovered subscription takes them. Add a route for them, or correct set.`;
    return [{ route, kind: 'parts-unmatched', warning, certain: false }];
  }

  return space.budget.attempt(STEPS_PER_TABLE, () =>
    reaches.flatMap((reach) => {
      if (!reach.rule.split) return [];
      // A route that only splits its own parts again delivers none of them.
      const others = reaches.filter((each) => each !== reach && !each.rule.tap);
      const taken = diagrams.union(others.map(({ possible }) => possible));
      return [...warningsFor(reach, taken), ...settingsFromList(reach.rule.name, reach.rule.split)];
    }),
  );
}

/** `from` reads the parent, so a path through the list gives every part the values of all. A list may be meant to. */
function settingsFromList(route: string, { path, set }: Split): SplitWarning[] {
  return set.flatMap((setting): SplitWarning | [] => {
    if (!('from' in setting) || setting.field?.list || !path.every((key, at) => setting.from[at] === key)) return [];
    if (setting.from.length === path.length) return [];
    const inPart = quote(pathText(setting.from.slice(path.length)));
    const warning = `${quote(route)} sets ${quote(setting.name)} from the parent, so each part gets the values of all. To route on a part's own, declare the header with from: ${inPart}, and take it out of set.`;
    return { route, kind: 'set-from-list', warning, certain: false };
  });
}

/** What `set` fixes of the declared headers. A condition cannot say that a list holds no more, so lists are left out. */
function literalsOf({ set }: Split): Clause {
  return new Map(
    set.flatMap((setting) =>
      'value' in setting && typeof setting.value !== 'object' && setting.field?.list === false
        ? [[setting.name, { op: 'in', values: [setting.value] }] as const]
        : [],
    ),
  );
}
